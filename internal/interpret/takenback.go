package interpret

import "knative.dev/eventing-cassandra/internal/model"

// When an edit is undone half way, operators end the work as if it had succeeded.

// takenBack reports whether what is asked for now is what the open job set out to leave.
func takenBack(at site, job *Job, work *Work) bool {
	switch {
	case !at.answered:
		return false
	case job.Type == model.ScaleUp:
		return job.ToNodes > job.FromNodes && at.asked <= job.FromNodes
	case job.Type == model.ScaleDown:
		return job.ToNodes < job.FromNodes && at.asked >= job.FromNodes
	default:
		return job.FromVersion != "" && job.ToVersion != "" && work.ToVersion == job.FromVersion
	}
}

// askedAgain reports whether a job that was taken back is wanted once more, while the status still shows it.
func askedAgain(at site, job *Job, work *Work) bool {
	wasTakenBack := job.Silent && (job.ToNodes != job.FromNodes || job.ToVersion != job.FromVersion)
	return wasTakenBack && at.answered && work.Phase == Running && !takenBack(at, job, work) && !work.Shared
}

// retarget follows further edits while the job runs.
func (j *Job) retarget(at site, work *Work) {
	switch {
	case j.FromNodes == 0 && j.ToNodes == 0 && at.size > 0:
		// Where it started from is not known.
	case j.Type == model.ScaleUp:
		j.ToNodes = max(j.ToNodes, at.asked)
	case j.Type == model.ScaleDown:
		j.ToNodes = min(j.ToNodes, at.asked)
	}
	if work.ToVersion != "" && work.ToVersion != j.FromVersion {
		j.ToVersion = work.ToVersion
	}
}
