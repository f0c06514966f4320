package dispatch

import (
	"bytes"
	"context"
	"regexp"
	"sync"
	"time"
	"unicode"

	"muster/detect"
	"muster/fault"
	"muster/panes"
)

// echoTime is how long after a keystroke the screen may not yet show its effect.
const echoTime = 300 * time.Millisecond

// keyboard is what is known of a person's use of the pane.
type keyboard struct {
	held    bool
	echoDue time.Time // zero once the last keystroke has had time to show
	// textDue is the end of the wait for text that was typed into a composer, which is sure to show.
	textDue time.Time

	ownTurn string // our latest turn, until a person presses anything but Esc
	pending []byte // typed during a submit

	// What pastes have shown about a program that has no composer rules.
	echoes, neverEchoes bool
}

func (k *keyboard) unechoed() bool { return !k.echoDue.IsZero() }

// tick is told whether the agent is at rest with an empty composer, as one is that has yet to read its keys.
func (k *keyboard) tick(now time.Time, blank bool) {
	if !blank {
		k.textDue = time.Time{}
	}
	switch {
	case now.Before(k.echoDue):
	case now.Before(k.textDue):
		k.echoDue = now.Add(echoTime)
	default:
		k.echoDue = time.Time{}
	}
}

// keyPatterns match in the legacy, kitty and modifyOtherKeys encodings.
var keyPatterns = sync.OnceValue(func() (p struct{ passive, interrupt, emptying *regexp.Regexp }) {
	const (
		escape = `\x1b|\x1b\[27(?:;1(?::1)?)?u`
		enter  = `\r|\x1b\[13(?:;1(?::1)?)?u`
		ctrlC  = `\x03|\x1b\[99;5(?::1)?u|\x1b\[27;5;99~`
		ctrlU  = `\x15|\x1b\[117;5(?::1)?u|\x1b\[27;5;117~`
	)
	// Focus, the mouse and key releases come from merely looking at a pane.
	p.passive = regexp.MustCompile(`\x1b\[(?:[IO]|<[\d;]+[Mm]|M(?s:...)|[\d;:]+:3(?:;[\d:]+)?[u~A-Z])`)
	p.interrupt = regexp.MustCompile(`\A(?:` + escape + `|` + ctrlC + `)+\z`)
	p.emptying = regexp.MustCompile(`(?:(?:\A|[^\x1b\\])(?:` + enter + `)|` + ctrlC + `|` + ctrlU + `)\z`)
	return p
})

// Type forwards a person's keys. During a submit they wait until it is over, so
// that they cannot mix with the prompt.
func (a *Agent) Type(keys []byte) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.sending == nil {
		return a.forward(keys)
	}
	if len(a.keyboard.pending)+len(keys) > panes.MaxTypeAhead {
		return fault.New(panes.InputFull, "more than %d bytes of input are waiting for a prompt to be sent", panes.MaxTypeAhead).Temporary()
	}
	a.keyboard.pending = append(a.keyboard.pending, keys...)
	return nil
}

func (a *Agent) flushKeys() {
	if keys := a.keyboard.pending; keys != nil {
		a.keyboard.pending = nil
		_ = a.forward(keys) // whoever typed them has moved on, and only an exit can fail it
	}
}

func (a *Agent) forward(keys []byte) error {
	if err := a.pane.Type(keys); err != nil {
		return err
	}
	patterns, now := keyPatterns(), time.Now()
	const tail = 256 // only how the input ends matters, and a paste can be huge
	keys = patterns.passive.ReplaceAll(keys[max(0, len(keys)-tail):], nil)
	if len(keys) == 0 {
		return nil
	}
	interrupt := patterns.interrupt.Match(keys)
	if interrupt {
		a.tracker.Escape(now)
	} else {
		a.keyboard.ownTurn = ""
	}
	a.keyboard.textDue = time.Time{}
	switch hasComposer := a.tracker.HasComposer(); {
	case patterns.emptying.Match(keys):
		a.ledger.setDraft(false)
	case !hasComposer && !interrupt && a.state.Status != detect.Blocked:
		a.ledger.setDraft(true)
	case hasComposer && a.atRest() && len(bytes.TrimSpace(keys)) > 0 && !bytes.ContainsFunc(keys, unicode.IsControl):
		a.keyboard.textDue = now.Add(stepLimit)
	}
	a.keyboard.echoDue = now.Add(echoTime)
	signal(a.inbox.reported) // so that the new deadline is noticed
	return nil
}

// leftover reports whether the composer can only hold our own prompt, which the
// CLI put back when its turn was interrupted.
func (a *Agent) leftover() bool {
	r := a.ledger.byID(a.ledger.Last)
	return a.options.Kind.Composer.Erase != "" && r != nil && r.ID == a.keyboard.ownTurn && r.Outcome == detect.Interrupted
}

// eraseLeftover takes that prompt out, so that the next does not join it.
func (a *Agent) eraseLeftover() {
	for deadline := time.Now().Add(stepLimit); time.Now().Before(deadline) && a.ctx.Err() == nil; {
		draft := a.tracker.Reading().Draft
		if draft == "" || a.obstacle() != nil || a.pane.Type([]byte(a.options.Kind.Composer.Erase)) != nil {
			break
		}
		a.watch(a.ctx, lookInterval, func() bool { return a.tracker.Reading().Draft != draft })
	}
	a.keyboard.ownTurn = "" // whatever remains is refused as a draft
}

// Hold says whether a person has taken the pane over. While they have, prompts
// are refused and the queue waits. A submit under way is finished.
func (a *Agent) Hold(held bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.keyboard.held = held
	a.refresh()
}

// DismissQuestion presses Escape at the agent's question tool, and at nothing
// else. It returns once the question is gone.
func (a *Agent) DismissQuestion(ctx context.Context) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	asking := func() bool { return a.state.Status == detect.Blocked && a.state.Reason == detect.Question }
	a.refresh()
	if a.keyboard.held {
		return a.obstacle()
	}
	if !asking() || a.sending != nil {
		return fault.New(NotReady, "the agent asks no question; it is %s", a.state).WithHint("see `muster agent explain`")
	}
	if err := a.forward([]byte{'\x1b'}); err != nil {
		return err
	}
	if !a.watch(ctx, stepLimit, func() bool { return !asking() }) {
		return a.blocked()
	}
	return nil
}
