package main

import (
	"errors"
	"fmt"
	"regexp"

	"muster/bench/rig"
	"muster/panes/screen"
)

const (
	cols, rows = 160, 45

	prefix = "\x02"
	// escape is in the form of the kitty protocol, as a lone byte makes any program wait for more.
	escape = "\x1b[27u"
)

// session is the full-screen session, on an emulated terminal.
type session struct {
	*rig.Terminal
	screen *screen.Screen
}

// Show implements rig.Display.
func (t *session) Show(output []byte) []byte {
	_, _ = t.screen.Write(output) // it takes anything
	t.screen.TakeEvents()
	return t.screen.TakeReplies()
}

// sight is a condition on the screen's text.
type sight struct {
	pattern *regexp.Regexp
	absent  bool
}

func shows(pattern string) sight { return sight{pattern: regexp.MustCompile(pattern)} }

func (s sight) gone() sight { return sight{s.pattern, true} }

// has is false while a frame is half drawn.
func (t *session) has(s sight) bool {
	return !t.screen.Modes().Synchronized && s.pattern.MatchString(t.screen.Visible()) != s.absent
}

func (t *session) until(s sight, act func() error) error {
	_, err := t.Time(act, func() bool { return t.has(s) })
	return t.explain(s, err)
}

func (t *session) explain(s sight, err error) error {
	if err != nil {
		t.Inspect(func() { err = fmt.Errorf("%s (absent: %v): %w\n%s", s.pattern, s.absent, err, t.screen.Visible()) })
	}
	return err
}

// attach is the first of the session's features: it times the start, until there is something to see.
func (s *stage) attach(ready sight) feature {
	return feature{through: "session", name: "Attach", once: true, run: func() (err error) {
		s.session = &session{screen: screen.New(screen.Options{Cols: cols, Rows: rows, Scrollback: -1})}
		if s.session.Terminal, err = s.Attach(s.Cmd("attach"), cols, rows, s.session); err != nil {
			return err
		}
		return s.session.until(ready, func() error { return nil })
	}}
}

func statusLine() sight { return shows(`\? keys`) }

// cause does something, and waits for an effect that must not be there before.
func (s *stage) cause(effect sight, act func() error) func() error {
	return func() error {
		var early bool
		if s.session.Inspect(func() { early = s.session.has(effect) }); early {
			return s.session.explain(effect, errors.New("it is so already"))
		}
		return s.session.until(effect, act)
	}
}

func (s *stage) press(keys string, effect sight) func() error {
	return s.cause(effect, func() error { return s.session.Type(keys) })
}

// view returns the steps that open something by its key, and close it.
func (s *stage) view(key, pattern string) (open, leave func() error) {
	return s.press(prefix+key, shows(pattern)), s.press(escape, shows(pattern).gone())
}

func inSession(name string, before, run, after func() error) feature {
	return feature{through: "session", name: name, before: before, run: run, after: after}
}
