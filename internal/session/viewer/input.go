package viewer

import (
	"context"
	"time"

	uv "github.com/charmbracelet/ultraviolet"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/session/agents"
	"muster/panes/keys"
	"muster/panes/screen"
)

// ReadOnly means that a client which only watches tried to change something.
const ReadOnly fault.Code = "read_only"

const wakeBound = time.Minute

// jobLooks are when to look at what Enter has started, in case that prints nothing.
// The kernel tells no one when a shell hands over its terminal, which a busy one does late.
var jobLooks = [...]time.Duration{300 * time.Millisecond, 2 * time.Second, 10 * time.Second}

func errWatching() error { return fault.New(ReadOnly, "you are only watching") }

// hold is a person's claim on an agent.
type hold struct {
	member  *agents.Member
	release func()
}

func (v *Viewer) key(key keys.Key) error {
	if v.copy != nil && v.copyKey(key) {
		return nil
	}
	if key.Code == uv.KeyEnter {
		for _, delay := range jobLooks {
			time.AfterFunc(delay, v.restage)
		}
	}
	return v.send(func(modes screen.Modes) []byte { return keys.Encode(key, modes) })
}

func (v *Viewer) paste(text string) error {
	if v.copy != nil && v.copy.typing {
		v.inCopy(func(*screen.Screen, *window) { v.copy.draft += keys.Clean(text) })
		return nil
	}
	v.endCopy()
	return v.send(func(modes screen.Modes) []byte { return keys.Paste(text, modes) })
}

// send types into the focused pane, which takes its agent over.
func (v *Viewer) send(encode func(screen.Modes) []byte) error {
	if v.watching {
		return errWatching()
	}
	v.lead()
	if waking := v.take(); waking || v.focus == nil {
		return nil
	}
	return v.write(encode(modesOf(v.focus)))
}

func (v *Viewer) write(input []byte) error {
	v.typedAt.Store(time.Now().UnixNano())
	v.pacer.expectEcho()
	v.hub.Typed(v.focus.ID())
	return v.hub.Roster.Type(v.focus, input)
}

// take holds the focused pane's agent, if it has one, and reports whether that has to be woken first.
func (v *Viewer) take() (waking bool) {
	m := v.hub.Roster.InPane(v.spot.Pane)
	if m != v.hold.member {
		v.handBack()
	}
	if m == nil {
		return false
	}
	asleep := m.Profile().Asleep
	if v.hold.member == nil {
		v.hold = hold{m, m.Hold()}
		v.restage()
		if asleep {
			fault.Go("waking an agent", func() { v.wake(m) })
		}
	}
	return asleep
}

// wake goes on if the client leaves, as an agent that is half started is of use to nobody.
func (v *Viewer) wake(m *agents.Member) {
	v.notice("Waking %s…", m.Profile().Name)
	ctx, cancel := context.WithTimeout(context.Background(), wakeBound)
	defer cancel()
	if _, err := m.Rouse(ctx); err != nil {
		v.signal(api.Signal{Error: fault.From(err)})
		v.locked(func() {
			if v.hold.member == m && m.Profile().Asleep {
				v.handBack() // so that the next key tries again
			}
		})
	}
}

func (v *Viewer) handBack() {
	if v.hold.release != nil {
		v.hold.release()
		v.hold = hold{}
		v.restage()
	}
}

func (v *Viewer) toggleHold() {
	if v.hold.member != nil {
		v.notice("Handed %s back.", v.hold.member.Profile().Name)
		v.handBack()
		return
	}
	watched := v.watching
	v.setWatching(false)
	if v.take(); v.hold.member == nil && !watched {
		v.notice("This pane has no agent: it is always yours.")
	}
}

func (v *Viewer) setWatching(watching bool) {
	if v.watching = watching; watching {
		v.handBack()
		v.hub.latest.CompareAndSwap(v, nil)
	}
	_, v.summons = v.hub.Mux.Summons()
	v.lead()
	v.refresh()
}

func (v *Viewer) setPresent(present bool) {
	if present != v.absent {
		return
	}
	v.absent = false
	v.reportFocus(present)
	v.absent = !present
}
