package testkit

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// Released returns a folder that holds the released commit, with these programs built into its bin/.
func Released(tb testing.TB, programs ...string) string {
	tb.Helper()
	cmd := exec.CommandContext(tb.Context(), Path("hack", "released.sh"), programs...)
	cmd.Stderr = os.Stderr
	folder, err := cmd.Output()
	Check(tb, err)
	return strings.TrimSpace(string(folder))
}
