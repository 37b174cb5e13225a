// Package process runs programs that cannot outlive the process that started them.
package process

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// gracePeriod is what a kubelet gives a container by default.
const gracePeriod = 30 * time.Second

// Command is a program with its arguments and its whole environment.
type Command struct {
	Path string
	Args []string
	Env  []string
}

// Process is a long-running program that can be stopped and started again.
type Process struct {
	// LogFile collects the output of every run.
	LogFile string

	mu      sync.Mutex
	command Command
	current *os.Process
	exited  <-chan struct{}
}

// New returns a process that is not running yet.
func New(logFile string, command Command) *Process {
	return &Process{LogFile: logFile, command: command}
}

// SetCommand takes effect at the next Start.
func (p *Process) SetCommand(command Command) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.command = command
}

// Start does nothing if the process is running.
func (p *Process) Start() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.running() {
		return nil
	}
	log, err := os.OpenFile(p.LogFile, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	fmt.Fprintf(log, "lab: %s starting %s %s\n", time.Now().UTC().Format(time.RFC3339Nano), p.command.Path, strings.Join(p.command.Args, " "))

	cmd := exec.Command(p.command.Path, p.command.Args...)
	// A nil environment would inherit ours, and with it the user's KUBECONFIG and proxies.
	cmd.Env = append([]string{}, p.command.Env...)
	cmd.Stdout, cmd.Stderr = log, log
	exited, err := start(cmd)
	if err != nil {
		return err
	}
	p.current, p.exited = cmd.Process, exited
	return nil
}

// Running says whether the process has started and not exited.
func (p *Process) Running() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.running()
}

func (p *Process) running() bool {
	if p.current == nil {
		return false
	}
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// Stop ends the process as a kubelet does: SIGTERM, and SIGKILL after 30 seconds.
func (p *Process) Stop() { p.end(syscall.SIGTERM) }

// Kill ends the process at once, as a power cut does.
func (p *Process) Kill() { p.end(syscall.SIGKILL) }

func (p *Process) end(signal syscall.Signal) {
	p.mu.Lock()
	current, exited := p.current, p.exited
	p.mu.Unlock()
	if current == nil {
		return
	}
	_ = current.Signal(signal) // It may have exited by itself.
	select {
	case <-exited:
	case <-time.After(gracePeriod):
		_ = current.Kill()
		<-exited
	}
}

// PID is 0 unless the process is running.
func (p *Process) PID() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.running() {
		return 0
	}
	return p.current.Pid
}

// Memory returns the resident bytes that the process allocated, without the pages of its binary.
func (p *Process) Memory() (int64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID()))
	if err != nil {
		return 0, err
	}
	for line := range strings.Lines(string(status)) {
		if fields := strings.Fields(line); len(fields) == 3 && fields[0] == "RssAnon:" {
			kibibytes, err := strconv.ParseInt(fields[1], 10, 64)
			return kibibytes << 10, err
		}
	}
	return 0, fmt.Errorf("no RssAnon in the status of process %d", p.PID())
}

// LogTail returns the last lines of the log.
func (p *Process) LogTail(lines int) string {
	log, err := os.ReadFile(p.LogFile)
	if err != nil {
		return err.Error()
	}
	all := strings.Split(strings.TrimSpace(string(log)), "\n")
	return strings.Join(all[max(0, len(all)-lines):], "\n")
}

// Output runs a short-lived command and returns its standard output. An error holds its standard error.
func Output(ctx context.Context, command Command, stdin string) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, command.Path, command.Args...)
	cmd.Env = append([]string{}, command.Env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	cmd.WaitDelay = time.Second
	exited, err := start(cmd)
	if err != nil {
		return "", err
	}
	<-exited
	if !cmd.ProcessState.Success() {
		return stdout.String(), fmt.Errorf("%s %s: %s: %s", filepath.Base(command.Path), strings.Join(command.Args, " "),
			cmd.ProcessState, bytes.TrimSpace(stderr.Bytes()))
	}
	return stdout.String(), nil
}

// start returns a channel that is closed once cmd has exited.
func start(cmd *exec.Cmd) (<-chan struct{}, error) {
	cmd.SysProcAttr = dieWithParent()
	started, exited := make(chan error), make(chan struct{})
	go func() {
		// The kernel sends the parent-death signal when the thread that forked ends, so keep that thread.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(exited)
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait() // The result is in cmd.ProcessState.
		}
	}()
	return exited, <-started
}
