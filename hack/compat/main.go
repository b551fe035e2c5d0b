// Command compat fails if something that a release published is gone or has changed.
//
//	compat RELEASED_TREE PRESENT_TREE [CHECK...]
package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"slices"
)

// A check lists what the present tree has broken.
type check func(released, present tree) ([]string, error)

var checks = map[string]check{
	"api":         checkGoAPI,
	"crds":        checkCRDs,
	"data":        checkEventData,
	"environment": checkEnvironment,
	"events":      checkEvents,
	"flags":       checkFlags,
}

func main() {
	log.SetFlags(0)
	names := slices.Sorted(maps.Keys(checks))
	if len(os.Args) < 3 {
		log.Fatalf("usage: compat RELEASED_TREE PRESENT_TREE [CHECK...], where the checks are %v", names)
	}
	chosen := os.Args[3:]
	if len(chosen) == 0 {
		chosen = names
	}
	failed := false
	for _, name := range chosen {
		if checks[name] == nil {
			log.Fatalf("there is no check %q; choose from %v", name, names)
		}
		breaks, err := checks[name](tree(os.Args[1]), tree(os.Args[2]))
		if err != nil {
			log.Fatalf("%s: %v", name, err)
		}
		slices.Sort(breaks)
		for _, line := range slices.Compact(breaks) {
			fmt.Printf("%s: %s\n", name, line)
		}
		if len(breaks) == 0 {
			fmt.Printf("%s: ok\n", name)
		}
		failed = failed || len(breaks) > 0
	}
	if failed {
		log.Fatal("What is released must keep working. See Compatibility in CONTRIBUTING.md.")
	}
}

// tree is the root folder of a checkout.
type tree string

// run returns what a program prints on its standard output and error.
func (t tree) run(program string, args ...string) (stdout, stderr []byte, err error) {
	var out, errOut bytes.Buffer
	cmd := exec.CommandContext(context.Background(), program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = string(t), &out, &errOut
	if err := cmd.Run(); err != nil {
		return nil, nil, fmt.Errorf("%s %v in %s: %w\n%s", program, args, t, err, &errOut)
	}
	return out.Bytes(), errOut.Bytes(), nil
}

// build builds a program where the tests keep theirs, so that it is linked once for both.
func (t tree) build(program string) (string, error) {
	path := string(t) + "/.tools/bin/" + program
	_, _, err := t.run("go", "build", "-ldflags=-s -w", "-o", path, "./cmd/"+program)
	return path, err
}

// surface maps each thing that users can rely on to what it is.
type surface map[string]string

// compare reads the same surface from both trees, and lists what is gone or changed.
func compare(released, present tree, read func(tree) (surface, error)) ([]string, error) {
	before, err := read(released)
	if err != nil {
		return nil, err
	}
	if len(before) == 0 {
		return nil, errors.New("found nothing to check in the release")
	}
	after, err := read(present)
	if err != nil {
		return nil, err
	}
	return before.lostIn(after), nil
}

func (s surface) lostIn(after surface) []string {
	var breaks []string
	for name, was := range s {
		if is, found := after[name]; !found {
			breaks = append(breaks, name+" is gone")
		} else if is != was {
			breaks = append(breaks, fmt.Sprintf("%s was %q and is %q", name, was, is))
		}
	}
	return breaks
}
