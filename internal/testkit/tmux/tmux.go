// Package tmux drives a program in a real terminal: a tmux server of the
// test's own, on a private socket, with no settings but the test's.
package tmux

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"muster/internal/testkit"
	"muster/internal/testkit/sandbox"
)

const settings = `set -g status off
set -g prefix None
set -g escape-time 0
set -g default-shell /bin/sh
set -g default-terminal tmux-256color
set -g set-clipboard on
set -g remain-on-exit on
`

// Terminal is one tmux pane, running a shell.
type Terminal struct {
	tb      testing.TB
	sandbox *sandbox.Sandbox
	program string
	socket  string
}

// Start opens a terminal in the sandbox, and types a command there. A failed test logs its screen.
func Start(tb testing.TB, s *sandbox.Sandbox, cols, rows int, command string) *Terminal {
	tb.Helper()
	t := &Terminal{tb: tb, sandbox: s, program: testkit.RequireProgram(tb, "tmux")}
	// Not the test's own folder, whose path may be too long for a socket.
	dir, err := os.MkdirTemp("", "tmux")
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "conf"), []byte(settings), 0o600)
	}
	if err != nil {
		tb.Fatal(err)
	}
	t.socket = filepath.Join(dir, "socket")
	t.Run("-f", filepath.Join(dir, "conf"), "new-session", "-d", "-x", strconv.Itoa(cols), "-y", strconv.Itoa(rows), "PS1='outer> ' exec sh")
	tb.Cleanup(func() {
		if tb.Failed() {
			tb.Logf("the terminal:\n%s", t.Screen())
		}
		_ = t.command("kill-server").Run() // the test may have ended it
		_ = os.RemoveAll(dir)
	})
	t.Await("outer>")
	t.Line(command)
	return t
}

func (t *Terminal) command(args ...string) *exec.Cmd {
	cmd := t.sandbox.Cmd("sh")
	cmd.Path, cmd.Args = t.program, append([]string{"tmux", "-u", "-S", t.socket}, args...)
	return cmd
}

// Run runs a tmux command, and returns what it printed.
func (t *Terminal) Run(args ...string) string {
	t.tb.Helper()
	out, err := t.command(args...).CombinedOutput()
	if err != nil {
		t.tb.Fatalf("tmux %q: %v: %s", args, err, out)
	}
	return strings.TrimSuffix(string(out), "\n")
}

// Press presses keys by tmux's names for them.
func (t *Terminal) Press(keys ...string) {
	t.tb.Helper()
	t.Run(append([]string{"send-keys", "--"}, keys...)...)
}

// Type sends bytes as they are.
func (t *Terminal) Type(input string) {
	t.tb.Helper()
	args := []string{"send-keys", "-H"}
	for _, b := range []byte(input) {
		args = append(args, fmt.Sprintf("%x", b))
	}
	t.Run(args...)
}

// Line types text, and presses Enter.
func (t *Terminal) Line(text string) {
	t.tb.Helper()
	t.Run("send-keys", "-l", "--", text, ";", "send-keys", "Enter")
}

// Paste pastes text, in brackets if the program asked for them.
func (t *Terminal) Paste(text string) {
	t.tb.Helper()
	t.Run("set-buffer", "--", text, ";", "paste-buffer", "-p", "-d")
}

// Resize changes the terminal's size.
func (t *Terminal) Resize(cols, rows int) {
	t.tb.Helper()
	t.Run("resize-window", "-x", strconv.Itoa(cols), "-y", strconv.Itoa(rows))
}

// Show expands one of tmux's formats, such as #{cursor_x}.
func (t *Terminal) Show(format string) string {
	t.tb.Helper()
	return t.Run("display-message", "-p", format)
}

// Screen is the text that a person would see.
func (t *Terminal) Screen() string {
	t.tb.Helper()
	return t.Run("capture-pane", "-p")
}

// Await waits until one screen matches every pattern, and returns it. ^ and $ match at each line.
func (t *Terminal) Await(patterns ...string) (screen string) {
	t.tb.Helper()
	testkit.Eventually(t.tb, fmt.Sprintf("the screen to show %q", patterns), func() bool {
		screen = t.Screen()
		for _, pattern := range patterns {
			if !regexp.MustCompile("(?m)" + pattern).MatchString(screen) {
				return false
			}
		}
		return true
	})
	return screen
}

// AwaitGone waits until the screen does not match a pattern.
func (t *Terminal) AwaitGone(pattern string) {
	t.tb.Helper()
	testkit.Eventually(t.tb, "the screen to lose "+pattern, func() bool { return !regexp.MustCompile("(?m)" + pattern).MatchString(t.Screen()) })
}
