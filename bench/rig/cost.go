package rig

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sys/unix"
)

// own returns the stage's processes that run Program: clients, servers and the
// keeper. The scripted agent is in the same binary, but is what a pane runs.
func (s *Stage) own() []*process.Process {
	return slices.DeleteFunc(s.Processes(), func(p *process.Process) bool {
		exe, _ := p.Exe() // one that has ended is left out
		args, _ := p.CmdlineSlice()
		return exe != s.Program || slices.Contains(args, "scripted-agent")
	})
}

// Clock reads the CPU time of a set of processes, to the nanosecond.
type Clock []int32

// Clock covers Program's processes that are running now.
func (s *Stage) Clock() (c Clock) {
	for _, p := range s.own() {
		c = append(c, p.Pid)
	}
	return c
}

// Start returns a function that gives the CPU time used since. It fails if a process has ended.
func (c Clock) Start() func() (time.Duration, error) {
	before, failed := c.read()
	return func() (time.Duration, error) {
		if failed != nil {
			return 0, failed
		}
		after, err := c.read()
		return after - before, err
	}
}

func (c Clock) read() (total time.Duration, _ error) {
	for _, pid := range c {
		var used unix.Timespec
		// This is the id that clock_getcpuclockid(3) computes. /proc counts in ticks of 10 ms.
		if err := unix.ClockGettime(^pid<<3|2, &used); err != nil {
			return 0, fmt.Errorf("the CPU time of process %d: %w", pid, err)
		}
		total += time.Duration(used.Nano())
	}
	return total, nil
}

// ChildrenCPU is the CPU time of all the commands that have been waited for.
func ChildrenCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage) // fails only on a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// Memory sums Program's processes, in MB. RSS counts a page once for each
// process that has it, and PSS divides it among them.
func (s *Stage) Memory() (rss, pss float64, _ error) {
	for _, p := range s.own() {
		rss1, pss1, err := memoryOf(p)
		if err != nil {
			return 0, 0, err
		}
		rss, pss = rss+rss1, pss+pss1
	}
	if rss == 0 {
		return 0, 0, fmt.Errorf("no process of %s is running", s.Program)
	}
	return rss, pss, nil
}

func memoryOf(p *process.Process) (rss, pss float64, _ error) {
	rollup, err := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", p.Pid))
	if err != nil {
		return 0, 0, err
	}
	_, fields, _ := strings.Cut(string(rollup), "\n")
	_, err = fmt.Sscanf(fields, "Rss: %f kB\nPss: %f kB", &rss, &pss)
	return rss * 1024 / 1e6, pss * 1024 / 1e6, err
}
