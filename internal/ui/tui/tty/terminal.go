// Package tty is the person's own terminal: its modes, its input as events,
// and a painter that writes only what changed.
package tty

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"

	"github.com/charmbracelet/colorprofile"
	"golang.org/x/term"

	"muster/fault"
	"muster/internal/base/environ"
)

// NoTerminal means that standard input or output is something else.
const NoTerminal fault.Code = "no_terminal"

const (
	// Save the title; the alternate screen; no wrapping; bracketed paste, focus,
	// graphemes and colour scheme reports; both ways to tell Shift+Enter from Enter.
	enter      = "\x1b[22;0t\x1b[?1049h\x1b[?7l\x1b[?2004h\x1b[?1004h\x1b[?2027s\x1b[?2027h\x1b[?2031h\x1b[>4;2m\x1b[>5u"
	enterMouse = "\x1b[?1002h\x1b[?1006h"
	leave      = "\x1b[?2026l\x1b[<u\x1b[>4m\x1b[?1003l\x1b[?1002l\x1b[?1006l\x1b[?2031l\x1b[?2027r\x1b[?1004l\x1b[?2004l" +
		"\x1b[?7h\x1b[m\x1b[0 q\x1b[?25h\x1b[?1049l\x1b[23;0t"

	// AskColours makes a terminal report its foreground and background.
	AskColours = "\x1b]10;?\x1b\\\x1b]11;?\x1b\\"
)

// Terminal is standard input and output.
type Terminal struct {
	io.Writer
	// Profile is the colours that it can show, whatever NO_COLOR says.
	Profile colorprofile.Profile

	in, out *os.File
	env     environ.Env
	mouse   bool

	mu    sync.Mutex
	saved *term.State
}

// Open checks that there is a terminal, and changes nothing.
func Open(in, out *os.File, env environ.Env, mouse bool) (*Terminal, error) {
	if !term.IsTerminal(int(in.Fd())) || !term.IsTerminal(int(out.Fd())) || env.Get("TERM") == "dumb" {
		return nil, fault.New(NoTerminal, "the full-screen session needs a terminal").
			WithHint("without one, use `muster run`, or `muster agent read NAME`; see `muster --help`")
	}
	// NO_COLOR is for the session's own drawing. Programs in panes get it, and decide for themselves.
	profile := colorprofile.Env(slices.DeleteFunc(slices.Clone(env), func(entry string) bool { return strings.HasPrefix(entry, "NO_COLOR=") }))
	if env.Get("TMUX") != "" && profile == colorprofile.ANSI256 {
		profile = colorprofile.TrueColor // tmux converts colours for the terminal that it has
	}
	profile = max(profile, colorprofile.ASCII)
	return &Terminal{Writer: &colorprofile.Writer{Forward: out, Profile: profile}, Profile: profile, in: in, out: out, env: env, mouse: mouse}, nil
}

// Size is the terminal's columns and rows.
func (t *Terminal) Size() (width, height int) {
	width, height, err := term.GetSize(int(t.out.Fd()))
	if err != nil || width == 0 || height == 0 {
		return 80, 24 // as on a serial line, which has no size
	}
	return width, height
}

// Enter takes the whole screen.
func (t *Terminal) Enter() (err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	saved, err := term.MakeRaw(int(t.in.Fd()))
	if err != nil {
		return err
	}
	if t.saved == nil {
		t.saved = saved
	}
	modes := enter + AskColours
	if t.mouse {
		modes += enterMouse
	}
	_, err = io.WriteString(t.out, modes)
	return err
}

// Leave puts the terminal back as it was. It may be repeated, from any goroutine.
func (t *Terminal) Leave() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.saved != nil {
		// Both fail only if the terminal is gone.
		_, _ = io.WriteString(t.out, leave)
		_ = term.Restore(int(t.in.Fd()), t.saved)
		t.saved = nil
	}
}

// Edit lends the terminal to the person's editor, and returns what they made of the text.
func (t *Terminal) Edit(text string) (string, error) {
	file, err := os.CreateTemp("", "muster-*.md")
	if err != nil {
		return "", err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(text)
	if err := errors.Join(err, file.Close()); err != nil {
		return "", err
	}
	editor := exec.Command("/bin/sh", "-c", `eval "${VISUAL:-${EDITOR:-vi}}" '"$1"'`, "sh", file.Name())
	editor.Stdin, editor.Stdout, editor.Stderr, editor.Env = t.in, t.out, t.out, t.env
	t.Leave()
	if err := errors.Join(editor.Run(), t.Enter()); err != nil {
		return "", fault.New(fault.Usage, "the editor failed: %w", err).WithHint("set $EDITOR")
	}
	edited, err := os.ReadFile(file.Name())
	return string(edited), err
}
