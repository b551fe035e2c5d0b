// Package heap tunes Go's garbage collector for our programs.
package heap

import (
	"os"
	"runtime/debug"
)

// KeepSmall lets garbage grow to half of the memory in use, where Go allows as much again.
// Our programs mostly wait, so memory costs more than the extra collections do. GOGC overrides this.
func KeepSmall() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50)
	}
}
