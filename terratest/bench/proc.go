package main

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"

	"portolan.dev/portolan/terratest/lab/process"
)

// tick is USER_HZ, which is 100 on every platform that Go runs Linux on.
const tick = 10 * time.Millisecond

// cpuTime adds up the user and system time of all threads of the processes.
func cpuTime(processes ...*process.Process) (total time.Duration, err error) {
	for _, p := range processes {
		pid := p.PID()
		if pid == 0 {
			return 0, fmt.Errorf("a process has exited:\n%s", p.LogTail(15))
		}
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		if err != nil {
			return 0, err
		}
		// The name, the second field, may hold spaces. utime and stime are the 14th and 15th.
		fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
		for _, field := range fields[11:13] {
			ticks, err := strconv.ParseInt(field, 10, 64)
			if err != nil {
				return 0, err
			}
			total += time.Duration(ticks) * tick
		}
	}
	return total, nil
}

// usage is the CPU time of all sites.
type usage struct{ controlPlanes, system time.Duration }

func (u usage) since(earlier usage) usage {
	return usage{u.controlPlanes - earlier.controlPlanes, u.system - earlier.system}
}

func (u usage) total() time.Duration { return u.controlPlanes + u.system }

func (r *run) labCPU() (used usage, err error) {
	var controlPlanes, system []*process.Process
	for _, s := range r.sites {
		controlPlanes, system = append(controlPlanes, s.Etcd, s.APIServer), append(system, s.nameserver.Process, s.controller.Process)
	}
	if used.controlPlanes, err = cpuTime(controlPlanes...); err != nil {
		return used, err
	}
	used.system, err = cpuTime(system...)
	return used, err
}

// procField returns the first value of that name in a file of "name: value" lines, or "unknown".
func procField(file, name string) string {
	text, _ := os.ReadFile(file)
	for line := range strings.Lines(string(text)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return "unknown"
}

// procMebibytes reads a field that is given in kB.
func procMebibytes(file, name string) string {
	kibibytes, err := strconv.ParseFloat(strings.TrimSuffix(procField(file, name), " kB"), 64)
	if err != nil {
		return "unknown"
	}
	return fmt.Sprintf("%.0f MiB", kibibytes/1024)
}

// conditions is the line below the table.
func conditions(o options) string {
	command := "make bench"
	if len(os.Args) > 1 {
		command += " BENCHFLAGS='" + strings.Join(os.Args[1:], " ") + "'"
	}
	return fmt.Sprintf("Measured with `%s` on %d cores (%s, %s) and %s of memory, built with %s. Runs for each median: %d, and %d for queries.",
		command, runtime.NumCPU(), procField("/proc/cpuinfo", "model name"), runtime.GOARCH,
		procMebibytes("/proc/meminfo", "MemTotal"), runtime.Version(), o.repeats, o.repeats*turns)
}
