package testkit

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

const stopGrace = 30 * time.Second

// Command says what to run.
type Command struct {
	Path string
	Args []string
	// Env is added to this process's environment, as NAME=value.
	Env []string
}

// Process is a running child. On Linux it dies with this process.
type Process struct {
	name    string
	process *os.Process
	log     logBuffer
	done    chan struct{}
	state   *os.ProcessState
	err     error
}

// Start runs the command and captures its output.
func Start(command Command) (*Process, error) {
	p := &Process{name: filepath.Base(command.Path), done: make(chan struct{})}
	cmd := exec.CommandContext(context.Background(), command.Path, command.Args...)
	cmd.Env = append(os.Environ(), command.Env...)
	cmd.Stdout, cmd.Stderr = &p.log, &p.log
	cmd.SysProcAttr = childAttributes()
	started := make(chan error)
	go func() {
		// The parent-death signal follows the thread that forked, so that thread must outlive the child.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			p.err = cmd.Wait()
			p.state = cmd.ProcessState
			close(p.done)
		}
	}()
	if err := <-started; err != nil {
		return nil, fmt.Errorf("starting %s: %w", p.name, err)
	}
	p.process = cmd.Process
	return p, nil
}

// Run starts the command, kills it after the test, and shows the end of its output if the test failed.
func Run(tb testing.TB, command Command) *Process {
	tb.Helper()
	p, err := Start(command)
	Check(tb, err)
	p.killAfter(tb)
	return p
}

func (p *Process) killAfter(tb testing.TB) {
	tb.Helper()
	tb.Cleanup(func() {
		p.Kill()
		if tb.Failed() {
			tb.Logf("the last output of %s (pid %d):\n%s", p.name, p.PID(), p.Tail())
		}
	})
}

// PID is the process's id.
func (p *Process) PID() int { return p.process.Pid }

// Signal sends a signal, such as SIGSTOP or SIGCONT.
func (p *Process) Signal(signal os.Signal) error { return p.process.Signal(signal) }

// Done is closed once the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait waits for the process to end, and returns nil if its exit status was 0.
func (p *Process) Wait() error {
	<-p.done
	return p.err
}

// Kill sends SIGKILL and waits. It does nothing to a process that has ended.
func (p *Process) Kill() {
	_ = p.process.Kill()
	<-p.done
}

// Stop sends SIGTERM and waits. It returns nil if the process then exited with status 0.
func (p *Process) Stop() error {
	_ = p.Signal(syscall.SIGTERM)
	select {
	case <-p.done:
		return p.err
	case <-time.After(stopGrace):
		p.Kill()
		return fmt.Errorf("%s still ran %s after SIGTERM", p.name, stopGrace)
	}
}

// Log is all that the process has written to its standard output and error.
func (p *Process) Log() string { return p.log.String() }

// Tail is the last lines of Log.
func (p *Process) Tail() string {
	lines := strings.SplitAfter(p.Log(), "\n")
	return strings.Join(lines[max(0, len(lines)-40):], "")
}

// Await is the package's Await, but gives up at once if the process ends.
// It waits until the context's deadline or, if that has none, for Patience.
func (p *Process) Await(ctx context.Context, check func() error) error {
	deadline, set := ctx.Deadline()
	if !set {
		deadline = time.Now().Add(Patience)
	}
	ctx, release := context.WithDeadline(ctx, deadline)
	defer release()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case <-p.done:
			cancel(fmt.Errorf("it ended with %s", p.state))
		case <-ctx.Done():
		}
	}()
	if err := Await(ctx, check); err != nil {
		return fmt.Errorf("waiting for %s: %w; its last output:\n%s", p.name, err, p.Tail())
	}
	return nil
}

// WaitForText fails the test unless the process prints the text.
func (p *Process) WaitForText(tb testing.TB, text string) {
	tb.Helper()
	Check(tb, p.Await(tb.Context(), func() error {
		if !strings.Contains(p.Log(), text) {
			return fmt.Errorf("it has not printed %q", text)
		}
		return nil
	}))
}

// AwaitHTTP waits until the process answers a GET of the URL with 200.
func (p *Process) AwaitHTTP(ctx context.Context, url string) error {
	return p.Await(ctx, func() error {
		_, err := Get(ctx, url)
		return err
	})
}

// Get returns the body of a 200 answer. Any other status is an error.
func Get(ctx context.Context, url string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("GET %s: %s: %s", url, response.Status, body)
	}
	return string(body), err
}

type logBuffer struct {
	mutex  sync.Mutex
	buffer bytes.Buffer
}

func (l *logBuffer) Write(data []byte) (int, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.buffer.Write(data)
}

func (l *logBuffer) String() string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.buffer.String()
}
