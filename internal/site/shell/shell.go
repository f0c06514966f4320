// Package shell runs a project's own commands, such as its setup and check,
// within a bound, and leaves no process of theirs behind. It also quotes for sh.
package shell

import (
	"context"
	"errors"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/charmbracelet/x/ansi"

	"muster/internal/base/environ"
	"muster/panes/process"
)

// TailSize is how much of a command's output is kept, in bytes.
const TailSize = 8 << 10

// outputGrace is how long a command's leftover children may keep its output open.
const outputGrace = 200 * time.Millisecond

// Command is a line for sh.
type Command struct {
	Line  string
	Dir   string
	Env   environ.Env
	Bound time.Duration
	// Launcher, if set, is put before sh in the arguments. It must exec them, keeping its pid.
	Launcher []string
	// KeepDaemons spares what the command starts in another session, such as a browser.
	KeepDaemons bool
}

// Result is how a command ended.
type Result struct {
	// Exit is -1 if the command gave no status of its own: it ran out of time,
	// was killed, or could not start.
	Exit int
	// Output is the end of what it printed, as plain text, with the values of Env masked.
	Output string
}

// Conclusive reports whether the status is the command's own answer, and not a
// sign that it never ran or was killed.
func (r Result) Conclusive() bool {
	const cannotExecute, notFound, killed = 126, 127, 128 + int(syscall.SIGKILL)
	return r.Exit >= 0 && r.Exit != cannotExecute && r.Exit != notFound && r.Exit != killed
}

// Run runs the command. The error is ctx's, if that ended first.
func (c Command) Run(ctx context.Context) (Result, error) {
	bounded, cancel := context.WithTimeout(ctx, c.Bound)
	defer cancel()
	var output tail
	argv := slices.Concat(c.Launcher, []string{"/bin/sh", "-c", c.Line})
	cmd := exec.CommandContext(bounded, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = c.Dir, c.Env, &output, &output
	cmd.WaitDelay = outputGrace
	// With no terminal, a command that would ask for a password fails at once.
	run := process.RunTree
	if c.KeepDaemons {
		run = process.RunSession
	}
	err := run(cmd)
	result := Result{Exit: cmd.ProcessState.ExitCode(), Output: output.text(c.Env)}
	switch {
	case ctx.Err() != nil:
		return result, context.Cause(ctx)
	case errors.Is(bounded.Err(), context.DeadlineExceeded):
		result.Exit, result.Output = -1, result.Output+"\n[stopped after "+c.Bound.String()+"]"
	case result.Exit < 0:
		result.Output += "\n[" + err.Error() + "]"
	}
	result.Output = strings.TrimSpace(result.Output)
	return result, nil
}

// tail keeps the last TailSize bytes written to it.
type tail struct {
	kept []byte
}

func (t *tail) Write(p []byte) (int, error) {
	if t.kept = append(t.kept, p...); len(t.kept) > 2*TailSize {
		t.kept = append(t.kept[:0], t.kept[len(t.kept)-TailSize:]...)
	}
	return len(p), nil
}

func (t *tail) text(env environ.Env) string {
	last, mask := t.kept[max(0, len(t.kept)-TailSize):], env.Mask
	if len(last) == TailSize {
		mask = env.MaskTail
	}
	// Again once it is plain, as colour can split a value.
	return env.Mask(ansi.Strip(strings.ToValidUTF8(mask(string(last)), "")))
}
