package proc

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

func path(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

// Stat describes one process.
func Stat(pid int) (Info, error) {
	line, err := os.ReadFile(path(pid, "stat"))
	if err != nil {
		return Info{}, err
	}
	// The name may itself hold spaces and parentheses.
	left, right := bytes.IndexByte(line, '('), bytes.LastIndexByte(line, ')')
	fields := strings.Fields(string(line[right+1:]))
	if left < 0 || right < left || len(fields) < 20 {
		return Info{}, fmt.Errorf("process %d has an unreadable stat line", pid)
	}
	field := func(n int) int { // numbered as in proc_pid_stat(5)
		value, _ := strconv.Atoi(fields[n-3])
		return value
	}
	return Info{
		ID:     ID{PID: pid, Start: uint64(field(22))},
		Parent: field(4), Group: field(5), Session: field(6),
		Name: string(line[left+1 : right]),
		// A main thread that has exited shows as a zombie while other threads run.
		Zombie: fields[0] == "X" || fields[0] == "Z" && field(20) <= 1,
	}, nil
}

func numberedEntries(dir string) []int {
	file, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer file.Close()
	names, _ := file.Readdirnames(-1)
	return numbers(names)
}

func numbers(words []string) (found []int) {
	for _, word := range words {
		if n, err := strconv.Atoi(word); err == nil {
			found = append(found, n)
		}
	}
	return found
}

func all() (table []Info) {
	for _, pid := range numberedEntries("/proc") {
		if info, err := Stat(pid); err == nil && !info.Zombie {
			table = append(table, info)
		}
	}
	return table
}

// Group lists a process group in the session that leader leads, parents first.
// It visits only the leader's descendants.
func Group(leader, group int) (members []Info) {
	for queue := []int{leader}; len(queue) > 0; queue = queue[1:] {
		info, err := Stat(queue[0])
		if err != nil || info.Zombie || info.Session != leader {
			continue
		}
		if info.Group == group {
			members = append(members, info)
		}
		for _, thread := range numberedEntries(path(info.PID, "task")) {
			children, _ := os.ReadFile(path(info.PID, "task/"+strconv.Itoa(thread)+"/children"))
			queue = append(queue, numbers(strings.Fields(string(children)))...)
		}
	}
	if len(members) == 0 { // orphaned, or a kernel without CONFIG_PROC_CHILDREN
		if info, err := Stat(group); err == nil && !info.Zombie {
			return []Info{info}
		}
	}
	return members
}

// Argv returns a process's arguments, or nil if they cannot be read.
func Argv(pid int) []string {
	block, _ := os.ReadFile(path(pid, "cmdline"))
	return splitNUL(block)
}

func environ(pid int) []string {
	block, _ := os.ReadFile(path(pid, "environ"))
	return splitNUL(block)
}

// Cwd returns a process's working directory.
func Cwd(pid int) (string, error) { return os.Readlink(path(pid, "cwd")) }

// notified waits as Wait does, and reports false if the kernel would not let it.
func (id ID) notified(deadline time.Time) bool {
	fd, err := unix.PidfdOpen(id.PID, 0)
	if err != nil {
		return false
	}
	_ = unix.SetNonblock(fd, true) // on failure, SetReadDeadline fails too
	file := os.NewFile(uintptr(fd), "pidfd")
	defer file.Close()
	raw, err := file.SyscallConn()
	if err != nil || file.SetReadDeadline(deadline) != nil {
		return false
	}
	err = raw.Read(func(uintptr) bool { return !id.Alive() })
	return err == nil || errors.Is(err, os.ErrDeadlineExceeded)
}

// The requests that read and write a terminal's settings.
const (
	GetTermios = unix.TCGETS
	SetTermios = unix.TCSETS
)
