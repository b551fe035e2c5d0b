//go:build cassandra

package cassandra

import (
	"flag"
	"testing"
)

var otherVersions = flag.Bool("other-versions", false, "also run Cassandra 4.1 and 6.0")

func clusterOfVersion(t *testing.T, version string) *cluster {
	t.Helper()
	if !*otherVersions {
		t.Skip("needs -other-versions")
	}
	c := newCluster(t, version)
	c.authReads = "ONE"
	return c
}

// followSeed starts a ring's first node, and a source that has discovered it.
func followSeed(t *testing.T, c *cluster, host int) *source {
	t.Helper()
	seed := c.newNode(host, "dc1")
	seed.start(t)
	seed.createRoles(t)
	seed.replicateRoles(t)
	s := newSource(t, seed.address)
	s.start(t)
	s.expect(t, "cluster.discovered demo")
	return s
}

// joinAndDie takes a second node through what depends on the peers table.
func joinAndDie(t *testing.T, c *cluster, s *source, host int) {
	t.Helper()
	second := c.newNode(host, "dc1")
	second.start(t)
	s.expect(t, "rack.scaled demo/dc1/rack1 1 to 2", second.event("joined"), settled)
	second.Kill()
	s.expect(t, second.event("down"), degraded)
}

func TestVersion4(t *testing.T) {
	c := clusterOfVersion(t, "4.1.10")
	joinAndDie(t, c, followSeed(t, c, 11), 12)
}

func TestUpgradeToVersion6(t *testing.T) {
	c := clusterOfVersion(t, usualVersion)
	s := followSeed(t, c, 11)
	seed := c.seed

	t.Log("the node restarts on 6.0, while the adapter is stopped")
	c.use(t, "6.0-alpha2")
	s.stop(t)
	seed.stop()
	seed.start(t)
	s.start(t)
	s.expect(t)

	t.Log("cms initialize gives it another host id, and no event")
	before := seed.hostID
	if err := c.script(t, "nodetool", seed.address, "cms", "initialize").Wait(); err != nil {
		t.Fatalf("%v; the node logged:\n%s", err, seed.Log())
	}
	if seed.readIdentity(t); seed.hostID == before {
		t.Fatalf("the host id is still %s", before)
	}
	s.awaitNode(t, seed)
	s.expect(t)

	t.Log("a second node joins and dies")
	joinAndDie(t, c, s, 12)
}
