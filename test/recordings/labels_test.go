package recordings

import (
	"slices"
	"testing"
	"time"

	"knative.dev/eventing-cassandra/internal/workload"
)

const versionLabel = "app.kubernetes.io/version"

// rewritten is the recording with each line edited as the function says.
func (r *recording) rewritten(t *testing.T, editsOf func(line) []edit) *recording {
	changed := *r
	changed.lines = slices.Clone(r.lines)
	for i, l := range r.lines {
		s := scene{player: &player{t: t, now: l.at}}
		changed.lines[i] = s.edited(l.document, editsOf(l)...)
		changed.lines[i].number, changed.lines[i].deleted = l.number, l.deleted
	}
	return &changed
}

// Charts often put their own version into additionalLabels, and cass-operator then copies it over Cassandra's.
func TestAUsersVersionLabelIsNotCassandrasVersion(t *testing.T) {
	for _, name := range []string{"scale-up", "stop-resume", "resize-storage", "upgrade", "canary-upgrade"} {
		t.Run(name, func(t *testing.T) {
			named(t, name).rewritten(t, func(l line) []edit {
				if l.kind == "CassandraDatacenter" {
					return []edit{set("1.2.3", "spec", "additionalLabels", versionLabel)}
				}
				return []edit{set("1.2.3", "metadata", "labels", versionLabel)}
			}).wantClean(t)
		})
	}
}

// Up to 1.23.1, cass-operator writes the spec's version on every pod, whatever that runs.
func TestACanaryWaitsThoughEveryPodHasTheNewLabel(t *testing.T) {
	s := sceneAt(t, "canary-upgrade", 77)
	// The canary is the whole first rack.
	s.write("r1-sts-0", set(s.version("r1-sts").workload.Set.Revision, "metadata", "labels", workload.RevisionLabel))
	for _, pod := range []string{"r1-sts-0", "r2-sts-0", "r3-sts-0"} {
		s.write(pod, set("4.1.7", "metadata", "labels", versionLabel))
	}
	s.goOn("canary-upgrade", 78, 81)
	s.wait(time.Minute)
	s.expect()
}
