package panes

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sys/unix"

	"muster/fault"
	"muster/panes/internal/proc"
)

const (
	// ShellBound is the longest that WaitShell waits.
	ShellBound = 30 * time.Second
	// promptQuiet is the silence after which a shell that gives no other sign is
	// taken to be at its prompt.
	promptQuiet = 150 * time.Millisecond
	// shellRecheck paces WaitShell between outputs: nothing announces a change of
	// the terminal's mode or foreground group.
	shellRecheck = 25 * time.Millisecond
)

// Process is a running process.
type Process struct {
	PID  int      `json:"pid"`
	Name string   `json:"name"` // the kernel's, cut to about 15 bytes
	Argv []string `json:"argv"`
}

// ForegroundGroup is the id of the terminal's foreground process group, or 0 if
// it has none. It costs one system call.
func (p *Pane) ForegroundGroup() (group int) {
	_ = p.master.Control(func(fd uintptr) {
		if id, err := unix.IoctlGetInt(int(fd), unix.TIOCGPGRP); err == nil {
			group = id
		}
	})
	return group
}

// Foreground lists the foreground process group, parents first. It is empty for
// a moment between one job's end and the shell's return.
func (p *Pane) Foreground() ([]Process, error) {
	if p.exit.Load() != nil {
		return nil, exitedError(p.ID())
	}
	var processes []Process
	for _, member := range proc.Group(p.PID(), p.ForegroundGroup()) {
		processes = append(processes, Process{PID: member.PID, Name: member.Name, Argv: proc.Argv(member.PID)})
	}
	return processes, nil
}

// Cwd is the working directory of the foreground job, or else of the pane's
// program. It is empty once that has exited.
func (p *Pane) Cwd() string {
	if p.exit.Load() != nil {
		return ""
	}
	dir, err := proc.Cwd(p.ForegroundGroup())
	if err != nil {
		dir, _ = proc.Cwd(p.PID())
	}
	return dir
}

// WaitShell returns once the pane's program, which the caller knows to be a shell,
// is at its prompt. The shell must be in the foreground, and either say so (by
// OSC 133 or bracketed paste), or be there alone and have its line editor on or
// have printed something and gone quiet. When ctx or ShellBound runs out, the
// error has the code Busy and names what is running.
func (p *Pane) WaitShell(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, ShellBound)
	defer cancel()
	changed, stop := p.Changed()
	defer stop()
	for lastOutput := time.Now(); !p.atPrompt(time.Since(lastOutput) >= promptQuiet); {
		select {
		case <-changed:
			lastOutput = time.Now()
		case <-time.After(shellRecheck):
		case <-p.done:
			return exitedError(p.ID())
		case <-ctx.Done():
			return p.busy(ctx.Err())
		}
	}
	return nil
}

func (p *Pane) atPrompt(quiet bool) bool {
	if p.exit.Load() != nil || p.ForegroundGroup() != p.PID() {
		return false
	}
	p.mu.Lock()
	announced := p.prompt || p.screen.Modes().BracketedPaste
	// A prompt leaves the cursor after itself; a banner or an echoed command ends its line.
	printed := p.screen.Cursor().X > 0
	p.mu.Unlock()
	// Commands in a shell's startup files run in its own process group.
	return announced || (p.lineEditing() || quiet && printed) && len(proc.Group(p.PID(), p.PID())) == 1
}

// lineEditing reports whether the program has taken over from the kernel's line editor.
func (p *Pane) lineEditing() (raw bool) {
	_ = p.master.Control(func(fd uintptr) {
		settings, err := unix.IoctlGetTermios(int(fd), proc.GetTermios)
		raw = err == nil && settings.Lflag&unix.ICANON == 0
	})
	return raw
}

func (p *Pane) busy(cause error) error {
	if errors.Is(cause, context.Canceled) {
		return cause
	}
	running := "something"
	if processes, _ := p.Foreground(); len(processes) > 0 {
		running = processes[len(processes)-1].Name
	}
	return fault.New(Busy, "pane %s is not at a shell prompt: it is running %q", p.ID(), running).
		WithHint("wait for that to end, or use another pane").Temporary()
}
