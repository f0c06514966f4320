package proc

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sys/unix"
)

const zombie = 5 // SZOMB in <sys/proc.h>

func describe(row *unix.KinfoProc) Info {
	pid := int(row.Proc.P_pid)
	session, _ := unix.Getsid(pid)
	return Info{
		ID:     ID{PID: pid, Start: uint64(row.Proc.P_starttime.Nano())},
		Parent: int(row.Eproc.Ppid), Group: int(row.Eproc.Pgid), Session: session,
		Name:   unix.ByteSliceToString(row.Proc.P_comm[:]),
		Zombie: row.Proc.P_stat == zombie,
	}
}

// Stat describes one process.
func Stat(pid int) (Info, error) {
	row, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return Info{}, err
	}
	return describe(row), nil
}

func list(name string, value int) (table []Info) {
	rows, _ := unix.SysctlKinfoProcSlice(name, value)
	for i := range rows {
		if info := describe(&rows[i]); !info.Zombie {
			table = append(table, info)
		}
	}
	slices.SortFunc(table, func(a, b Info) int { return cmp.Compare(a.Start, b.Start) })
	return table
}

func all() []Info { return list("kern.proc.uid", os.Geteuid()) }

// Group lists a process group in the session that leader leads, parents first.
func Group(leader, group int) []Info {
	return slices.DeleteFunc(list("kern.proc.pgrp", group), func(p Info) bool { return p.Session != leader })
}

// launch reads kern.procargs2: a count, the executable's path, padding, the
// arguments and then the environment.
func launch(pid int) (argv, env []string) {
	block, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil || len(block) < 4 {
		return nil, nil
	}
	_, rest, _ := bytes.Cut(block[4:], []byte{0})
	words := splitNUL(bytes.TrimLeft(rest, "\x00"))
	count := min(int(binary.NativeEndian.Uint32(block)), len(words))
	return words[:count], words[count:]
}

// Argv returns a process's arguments, or nil if they cannot be read.
func Argv(pid int) []string {
	argv, _ := launch(pid)
	return argv
}

func environ(pid int) []string {
	_, env := launch(pid)
	return env
}

// Cwd returns a process's working directory.
func Cwd(pid int) (string, error) { return (&process.Process{Pid: int32(pid)}).Cwd() }

// notified waits as Wait does, and reports false if the kernel would not let it.
func (id ID) notified(deadline time.Time) bool {
	queue, err := unix.Kqueue()
	if err != nil {
		return false
	}
	defer unix.Close(queue)
	events := []unix.Kevent_t{{Ident: uint64(id.PID), Filter: unix.EVFILT_PROC, Flags: unix.EV_ADD, Fflags: unix.NOTE_EXIT}}
	if _, err := unix.Kevent(queue, events, nil, nil); err != nil || !id.Alive() {
		return false
	}
	for {
		var timeout *unix.Timespec
		if !deadline.IsZero() {
			timeout = new(unix.NsecToTimespec(max(0, time.Until(deadline).Nanoseconds())))
		}
		if _, err := unix.Kevent(queue, nil, events, timeout); !errors.Is(err, unix.EINTR) {
			return err == nil
		}
	}
}

// The requests that read and write a terminal's settings.
const (
	GetTermios = unix.TIOCGETA
	SetTermios = unix.TIOCSETA
)
