package cli

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/spf13/cobra"

	"knative.dev/eventing-cassandra/pkg/manifest"
	"knative.dev/eventing-cassandra/pkg/topology"
)

func newTree(notes *notes) *cobra.Command {
	var kubeFlags kubeFlags
	var paths []string
	cmd := &cobra.Command{
		Use:   "tree [CLUSTER]...",
		Short: "Draw each cluster's datacenters and racks with their state",
		Long: `Draw each cluster's datacenters and racks with their size, state and running work,
as they are now in Kubernetes or, with -f, at the end of files that replay reads.`,
		Example: `  # Draw the clusters of all namespaces
  cassandra-topology tree -A

  # Draw one cluster
  cassandra-topology tree -n db demo

  # Draw the clusters in a file
  cassandra-topology tree -f clusters.yaml`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, names []string) error {
			selection, err := kubeFlags.selection(names)
			if err != nil {
				return err
			}
			h := newHistory(&source{}, notes, func(event.Event) error { return nil })
			if len(paths) > 0 {
				err = h.readFiles(paths, cmd.InOrStdin())
			} else {
				err = h.readLive(cmd, &kubeFlags, selection)
			}
			if err != nil {
				return err
			}
			return h.draw(cmd.OutOrStdout(), selection)
		},
	}
	kubeFlags.register(cmd)
	cmd.Flags().StringArrayVarP(&paths, "filename", "f", nil, "read this `file`, or - for standard input, instead of asking Kubernetes")
	cmd.MarkFlagsMutuallyExclusive("filename", "kubeconfig")
	cmd.MarkFlagsMutuallyExclusive("filename", "context")
	return cmd
}

// readLive adds all that Kubernetes holds as one moment.
func (h *history) readLive(cmd *cobra.Command, flags *kubeFlags, selection *selection) error {
	config, err := flags.connect(selection)
	if err != nil {
		return err
	}
	lister, err := newLister(config, selection, h.notes)
	if err != nil {
		return err
	}
	err = lister.list(cmd.Context(), func(name string, list io.Reader) error {
		for document, err := range manifest.Read(name, list) {
			if err == nil {
				err = h.add(manifest.Document{Resources: document.Resources, Continues: true})
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return h.endMoment()
}

func (h *history) draw(out io.Writer, selection *selection) error {
	rows := [][]string{{"NAME", "OPERATOR", "NODES", "STATE", "WORK"}}
	missing := slices.Clone(selection.names)
	for _, key := range h.inventory.Keys() {
		cluster := h.inventory.Cluster(key)
		if cluster == nil || cluster.ReportedElsewhere || !selection.has(cluster) {
			continue
		}
		missing = slices.DeleteFunc(missing, func(name string) bool { return name == key.Name })
		if cluster.Problem != nil {
			rows = append(rows, []string{key.Namespace + "/" + key.Name, key.Operator, "-", "Unreadable"})
		} else {
			rows = append(rows, clusterRows(h.clusters[key].Checkpoint.Cluster, cluster.Observation)...)
		}
	}
	if len(rows) > 1 {
		var table columns
		var text strings.Builder
		for _, row := range rows {
			table.fit(row)
		}
		for _, row := range rows {
			text.WriteString(table.line(row...))
		}
		if _, err := io.WriteString(out, text.String()); err != nil {
			return err
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("found no cluster named %q %s", missing[0], selection.scope())
	}
	if len(rows) == 1 {
		h.notes.warnf("found no cluster %s", selection.scope())
	}
	return h.verdict()
}

func clusterRows(cluster *topology.Cluster, seen *topology.Observation) [][]string {
	var work string
	if seen.Terminating {
		work = "being deleted"
	}
	key := cluster.Key
	rows := [][]string{{key.Namespace + "/" + key.Name, key.Operator, strconv.Itoa(cluster.Nodes()), string(cluster.State()), work}}
	for i := range cluster.Datacenters {
		dc := &cluster.Datacenters[i]
		branch, trunk := branches(i == len(cluster.Datacenters)-1)
		var rackRows [][]string
		var rackStates []topology.State
		total := 0
		for j := range dc.Racks {
			rack := &dc.Racks[j]
			twig, _ := branches(j == len(dc.Racks)-1)
			state := rackState(dc, rack)
			total, rackStates = total+rack.Nodes, append(rackStates, state)
			rackRows = append(rackRows, []string{trunk + twig + rack.Name, "", nodes(rack.Nodes, askedFor(seen, dc.Name, rack)), string(state), running(rack.Jobs)})
		}
		rows = append(rows, []string{branch + dc.Name, "", strconv.Itoa(total), string(datacenterState(dc, rackStates)), running(dc.Jobs)})
		rows = append(rows, rackRows...)
	}
	return rows
}

func branches(last bool) (branch, trunk string) {
	if last {
		return "└── ", "    "
	}
	return "├── ", "│   "
}

func nodes(present, asked int) string {
	if present == asked {
		return strconv.Itoa(present)
	}
	return fmt.Sprintf("%d -> %d", present, asked)
}

func askedFor(seen *topology.Observation, datacenter string, rack *topology.Rack) int {
	for _, dc := range seen.Datacenters {
		for _, view := range dc.Racks {
			if dc.Name == datacenter && !dc.Leaving && view.Name == rack.Name {
				return view.Nodes
			}
		}
	}
	return rack.Nodes
}

func rackState(dc *topology.Datacenter, rack *topology.Rack) topology.State {
	switch {
	case dc.Stopped:
		return topology.StateStopped
	case !rack.Ready:
		return topology.StateInitializing
	case rack.Missing:
		return topology.StateDegraded
	case rack.Working || dc.Leaving:
		return topology.StateChanging
	default:
		return topology.StateReady
	}
}

func datacenterState(dc *topology.Datacenter, racks []topology.State) topology.State {
	switch {
	case dc.Stopped:
		return topology.StateStopped
	case !dc.Ready:
		return topology.StateInitializing
	case slices.Contains(racks, topology.StateDegraded):
		return topology.StateDegraded
	case dc.Leaving || slices.Contains(racks, topology.StateChanging) || slices.Contains(racks, topology.StateInitializing):
		return topology.StateChanging
	default:
		return topology.StateReady
	}
}

func running(jobs []topology.Job) string {
	var types []string
	for _, job := range jobs {
		if job.Running && !job.Silent {
			types = append(types, string(job.Type))
		}
	}
	return strings.Join(types, ", ")
}
