// Package scripted is a terminal agent that uses no model, for the demo and
// for tests. It meets a terminal as the real agents do: a composer that takes
// bracketed paste, OSC 7501 status reports, Esc to interrupt, a repaint on resize.
//
// On a prompt that names a briefing it follows the script in the briefing, as
// the role in MUSTER_ROLE. On any other it follows the script in the prompt, or
// just answers. Package [muster/internal/setup/demo/scripted/script] describes the
// language. A prompt sent during a turn runs after it, with no done between.
// Its commits are under its own name, so it needs no git identity.
package scripted

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"
	"unicode/utf8"

	"golang.org/x/term"
)

// Agent is the program on the process's terminal. The zero value is ready to
// run. Its fields let a test agent misbehave; they and the methods belong to
// the goroutine that calls Run, which is also where the callbacks run.
type Agent struct {
	Input     io.Reader           // in place of standard input
	Hint      string              // faint text in the empty composer
	Footer    []string            // in place of the status line
	Overlay   []string            // in place of the whole screen
	Intercept func(Input) bool    // true swallows the input
	Submitted func(prompt string) // called before a prompt is run or queued
	Withhold  func(Status) bool   // true leaves the report unsent
	Think     time.Duration       // spent working at the start of each turn

	calls      chan func()
	status     Status
	draft      string
	transcript []entry
	queue      []string
	turn       *turn
	deliveries map[string]int
	exitCode   *int
}

// Main runs the agent, with args as its first prompt, and returns its exit status.
func Main(args []string) int {
	return new(Agent).Run(strings.Join(args, " "))
}

// Run takes over the terminal until the agent quits, and returns its exit status.
func (a *Agent) Run(prompt string) int {
	saved, err := term.MakeRaw(syscall.Stdin)
	if err != nil {
		fmt.Fprintln(os.Stderr, "the scripted agent needs a terminal:", err)
		return 1
	}
	defer term.Restore(syscall.Stdin, saved) //nolint:errcheck // the terminal may be gone
	fmt.Print("\x1b[?1049h\x1b[?2004h\x1b]2;scripted agent\x1b\\")
	defer fmt.Print("\x1b[?2004l\x1b[?1049l\x1b[?25h")
	defer a.Report(Status{State: Cleared})

	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGWINCH, syscall.SIGHUP, syscall.SIGTERM)
	defer signal.Stop(signals)
	if a.Input == nil {
		a.Input = os.Stdin
	}
	a.calls, a.deliveries = make(chan func()), map[string]int{}
	inputs := readInput(a.Input)

	a.paint()
	a.Report(Status{State: Idle})
	a.submit(prompt)
	for a.exitCode == nil {
		if len(inputs) == 0 {
			a.paint()
		}
		select {
		case in, ok := <-inputs:
			if !ok {
				a.exit(0)
			} else if a.Intercept == nil || !a.Intercept(in) {
				a.handle(in)
			}
		case call := <-a.calls:
			call()
		case sig := <-signals:
			if sig != syscall.SIGWINCH {
				a.exit(0)
			}
		}
	}
	a.stopTurn()
	return *a.exitCode
}

// Report tells the terminal the agent's status.
func (a *Agent) Report(s Status) {
	if s.ID == "" {
		a.status = s
	}
	if a.Withhold == nil || !a.Withhold(s) {
		a.paint() // whoever acts on the report finds the screen that goes with it
		fmt.Print(s.sequence())
	}
}

// After calls f on the agent's goroutine once d has passed.
func (a *Agent) After(d time.Duration, f func()) {
	time.AfterFunc(d, func() { a.calls <- f })
}

func (a *Agent) exit(code int) { a.exitCode = &code }

func (a *Agent) handle(in Input) {
	if a.turn != nil && a.status.Kind == kindPermission {
		// As with the real agents, Enter at a dialog approves.
		if in.Key == Enter || in == (Input{Typed, "y"}) {
			a.answer("Allowed")
		} else if in.Key == Escape || in == (Input{Typed, "n"}) {
			a.interrupt()
		}
		return
	}
	switch in.Key {
	case Typed, Paste:
		a.draft += in.Text
	case Backspace:
		_, size := utf8.DecodeLastRuneInString(a.draft)
		a.draft = a.draft[:len(a.draft)-size]
	case Clear:
		a.draft = ""
	case Quit:
		if a.draft == "" {
			a.exit(0)
		}
	case Escape:
		a.interrupt()
	case Enter:
		text := a.draft
		a.draft = ""
		a.submit(text)
	}
}

func (a *Agent) submit(text string) {
	if strings.TrimSpace(text) == "" {
		return
	}
	if a.Submitted != nil {
		a.Submitted(text)
	}
	switch {
	case a.turn == nil:
		a.begin(text)
	case a.status.Kind == kindQuestion:
		a.answer(text)
	default:
		a.queue = append(a.queue, text)
	}
}

func (a *Agent) answer(text string) {
	a.show(prompted, text)
	a.Report(Status{State: Working})
	a.turn.answered <- struct{}{}
}

func (a *Agent) begin(prompt string) {
	a.show(prompted, prompt)
	a.Report(Status{State: Working})
	ctx, cancel := context.WithCancel(context.Background())
	a.turn = &turn{agent: a, ctx: ctx, cancel: cancel, answered: make(chan struct{}, 1), stopped: make(chan struct{})}
	go a.turn.run(a.plan(prompt))
}

// end closes the turn with the given status, or goes straight on to a queued prompt.
func (a *Agent) end(s Status) {
	a.turn = nil
	if len(a.queue) == 0 {
		a.Report(s)
		return
	}
	next := a.queue[0]
	a.queue = a.queue[1:]
	a.begin(next)
}

func (a *Agent) interrupt() {
	if a.turn != nil {
		a.stopTurn()
		a.show(failed, "Interrupted")
		a.end(Status{State: Idle})
	}
}

// stopTurn returns once the turn's command, if any, is dead.
func (a *Agent) stopTurn() {
	if a.turn == nil {
		return
	}
	a.turn.cancel()
	<-a.turn.stopped
	if a.turn.inBackground {
		a.Report(Status{State: Cleared, ID: backgroundID})
	}
}
