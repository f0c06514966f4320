package keeper

import (
	"crypto/rand"
	"errors"
	"maps"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"muster/fault"
	"muster/panes/internal/journal"
	"muster/panes/internal/proc"
)

// Grace is how long a closed pane's processes have between SIGHUP and SIGKILL.
const Grace = time.Second

// table is everything that a keeper holds. Its methods are called from the
// keeper's one loop.
type table struct {
	panes   []*Pane        // oldest first
	closing map[*Pane]bool // out of panes, with an exit still to report
	values  map[Slot][]byte
	orphans chan *Pane // exits of panes that are not our children
	ending  sync.WaitGroup
}

func (t *table) find(id string) *Pane {
	if i := slices.IndexFunc(t.panes, func(p *Pane) bool { return p.ID == id }); i >= 0 {
		return t.panes[i]
	}
	return nil
}

func (t *table) start(id string, command Command, size Size) (*Pane, error) {
	if t.find(id) != nil {
		return nil, fault.New(StartFailed, "pane %s already exists", id)
	}
	pane := &Pane{ID: id, Env: command.Env}
	var tty *os.File
	var err error
	if pane.Journal, err = journal.Create(); err == nil {
		pane.Master, tty, err = openPty(size)
	}
	if err != nil {
		pane.Release()
		return nil, fault.New(StartFailed, "cannot open a terminal: %w", err).
			WithHint("close some panes, or raise the system's limit on ptys or open files")
	}
	defer tty.Close()
	mark, fd := rand.Text(), tty.Fd()
	// The child inherits the stamp, which could come too late from outside. Only this loop forks.
	proc.Stamp(os.Getpid(), mark)
	pid, err := syscall.ForkExec(command.Path, command.Argv, &syscall.ProcAttr{
		Dir:   command.Dir,
		Env:   proc.Marked(command.Env, mark),
		Files: []uintptr{fd, fd, fd},
		Sys:   &syscall.SysProcAttr{Setsid: true, Setctty: true},
	})
	proc.Unstamp(os.Getpid())
	if err != nil {
		pane.Release()
		return nil, fault.New(StartFailed, "cannot run %s in %s: %w", command.Path, command.Dir, err).
			WithHint("check that it runs from a shell there; a script needs a #! line that names an installed program")
	}
	info, _ := proc.Stat(pid) // not reaped yet, so it is there
	pane.Tree = proc.Tree{Root: proc.ID{PID: pid, Start: info.Start}, Mark: mark}
	t.panes = append(t.panes, pane)
	return pane, nil
}

func openPty(size Size) (master, tty *os.File, err error) {
	blocking, tty, err := pty.Open()
	if err != nil {
		return nil, nil, err
	}
	defer blocking.Close()
	// An os.File stays non-blocking only if it was so when it was made.
	fd, err := unix.FcntlInt(blocking.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		_ = tty.Close()
		return nil, nil, err
	}
	err = errors.Join(unix.SetNonblock(fd, true), size.Apply(int(tty.Fd())), setUTF8(int(tty.Fd())))
	master = os.NewFile(uintptr(fd), "pty")
	if err != nil {
		return nil, nil, errors.Join(err, master.Close(), tty.Close())
	}
	return master, tty, nil
}

// Apply sets the size of the terminal open on fd.
func (s Size) Apply(fd int) error {
	return unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Col: uint16(s.Cols), Row: uint16(s.Rows)})
}

// setUTF8 makes the kernel's line editor erase whole characters.
func setUTF8(fd int) error {
	settings, err := unix.IoctlGetTermios(fd, proc.GetTermios)
	if err != nil {
		return err
	}
	settings.Iflag |= unix.IUTF8
	return unix.IoctlSetTermios(fd, proc.SetTermios, settings)
}

// adopt takes over a pane that an earlier keeper started.
func (t *table) adopt(pane *Pane) {
	if t.find(pane.ID) != nil {
		pane.Release()
		return
	}
	t.panes = append(t.panes, pane)
	if pane.Exit == nil {
		go func() {
			pane.Tree.Root.Wait(time.Time{})
			t.orphans <- pane
		}()
	}
}

func (t *table) store(slot Slot, value []byte) {
	switch {
	case len(value) == 0:
		delete(t.values, slot)
	case slot.Pane == "" || t.find(slot.Pane) != nil:
		t.values[slot] = value
	}
}

// close ends some panes' processes in the background, and then calls ended. The
// panes are forgotten at once, so that no later server adopts them.
func (t *table) close(ended func(), panes ...*Pane) {
	var trees []proc.Tree
	for _, pane := range panes {
		trees = append(trees, pane.Tree)
		if pane.Exit == nil {
			t.closing[pane] = true
		}
		maps.DeleteFunc(t.values, func(slot Slot, _ []byte) bool { return slot.Pane == pane.ID })
	}
	t.panes = slices.DeleteFunc(slices.Clone(t.panes), func(p *Pane) bool { return slices.Contains(panes, p) })
	t.ending.Go(func() {
		proc.End(Grace, trees...)
		for _, pane := range panes {
			pane.Release()
		}
		ended()
	})
}

// running returns the pane, open or closing, whose live process has the given pid.
func (t *table) running(pid int) *Pane {
	for _, pane := range slices.AppendSeq(slices.Clone(t.panes), maps.Keys(t.closing)) {
		if pane.Tree.Root.PID == pid && pane.Exit == nil {
			return pane
		}
	}
	return nil
}

// reap collects every child that has exited.
func reap(exited func(pid int, exit Exit)) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		switch {
		case errors.Is(err, syscall.EINTR):
		case pid <= 0:
			return
		case status.Signaled():
			exited(pid, Exit{Code: 128 + int(status.Signal()), Signal: status.Signal()})
		default:
			exited(pid, Exit{Code: status.ExitStatus()})
		}
	}
}
