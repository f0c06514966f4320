// Package ui is the seam between the session and its views, and what they draw with.
//
// A View is a small Bubble Tea model. It reads its Host and asks things of it,
// and does no I/O: the session carries out what was asked once Update returns.
// To add one, write it in a package of its own and give it a row in the session's table of actions.
package ui

import (
	"context"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/ui/tui/listing"
)

// View is a dialog or a page. The top one gets keys (tea.KeyPressMsg), pastes
// (tea.PasteMsg), Click and Wheel; every open one gets Changed.
type View interface {
	Update(tea.Msg)
	// Render draws the view in at most the given room. A smaller picture is centred.
	Render(width, height int) Picture
	// Hints lists its keys, the most useful first.
	Hints() []Hint
}

// Closer is a view that has something to stop once it is closed, in whatever way.
type Closer interface{ Closed() }

// Picture is a drawn view.
type Picture struct {
	Width  int
	Lines  []string
	Cursor *tea.Cursor
	// Docked puts it at the top left.
	Docked bool
}

// Hint is a key and what it does.
type Hint struct{ Key, Does string }

// Act is a key that a view offers for now.
type Act struct {
	Key, Does string
	Do        func()
}

// HintsOf lists the keys of acts.
func HintsOf(acts []Act) (hints []Hint) {
	for _, a := range acts {
		hints = append(hints, Hint{a.Key, a.Does})
	}
	return hints
}

// Press does what a key stands for, if anything.
func Press(acts []Act, key string) {
	if at := slices.IndexFunc(acts, func(a Act) bool { return a.Key == key }); at >= 0 {
		acts[at].Do()
	}
}

type (
	// Changed says that agents, work or the board may have changed.
	Changed struct{}
	// Click is the left button, at a cell of the view's picture.
	Click struct{ X, Y int }
	// Wheel is a turn of the wheel: -1 up, or 1 down.
	Wheel struct{ By int }
	// Then is the end of a command: a function for the session to call as it would Update.
	Then func()
)

// Notice is a line for the person.
type Notice struct {
	Text   string
	Failed bool
}

// Edit asks for the person's editor.
type Edit struct {
	Text string
	Done func(string)
}

// Switch asks for another project's server. If that cannot be had, the session stays where it was.
type Switch struct {
	Client *api.Client
	// Pane is where to start, if not at the focus.
	Pane    string
	Arrived func()
}

// Effects is what has been asked of the session since it last looked.
type Effects struct {
	Frames   []api.Frame
	Commands []tea.Cmd
	// Raw is for the terminal itself.
	Raw    string
	Edit   *Edit
	Switch *Switch
	// Quit ends the session, with a last line to print.
	Quit string
}

// Host is what views share.
type Host struct {
	Context context.Context
	Client  *api.Client
	Project api.Attached
	Scene   api.Scene
	Entries []listing.Entry
	Theme   Theme
	Now     func() time.Time
	// KeyFor is what to press for one of the session's actions, prefix included.
	KeyFor func(action string) string

	Views  []View
	Notice Notice
	Effects
}

// Open puts a view on top.
func (h *Host) Open(view View) {
	h.Views = append(h.Views, view)
	view.Update(Changed{})
}

// Close removes a view.
func (h *Host) Close(view View) {
	h.Views = slices.DeleteFunc(slices.Clone(h.Views), func(open View) bool { return open == view })
}

// Send gives the server an order, after every key so far.
func (h *Host) Send(command api.Command) {
	h.Frames = append(h.Frames, api.JSONFrame(api.CommandFrame, command))
}

// GoTo closes every view and shows a pane.
func (h *Host) GoTo(pane string) {
	h.Views = nil
	h.Send(api.Command{Verb: api.GoTo, ID: pane})
}

// Do runs a command in the background. Its message goes to the top view, unless it is a Then.
func (h *Host) Do(command tea.Cmd) {
	if command != nil {
		h.Commands = append(h.Commands, command)
	}
}

// Say shows a notice.
func (h *Host) Say(text string) { h.Notice = Notice{Text: text} }

// Fail shows an error and its next step.
func (h *Host) Fail(err error) { h.Notice = Notice{Text: Explain(err), Failed: true} }

// Report is Fail for an error that may be nil.
func (h *Host) Report(err error) {
	if err != nil {
		h.Fail(err)
	}
}

// Explain is an error and its next step.
func Explain(err error) string {
	failure := fault.From(err)
	if failure.Hint == "" {
		return failure.Message
	}
	return failure.Message + " — " + failure.Hint
}

// Find returns the first entry that matches.
func (h *Host) Find(matches func(listing.Entry) bool) (listing.Entry, bool) {
	if at := slices.IndexFunc(h.Entries, matches); at >= 0 {
		return h.Entries[at], true
	}
	return listing.Entry{}, false
}

// InPane returns the entry whose agent is in a pane.
func (h *Host) InPane(pane string) (listing.Entry, bool) {
	return h.Find(func(e listing.Entry) bool { return pane != "" && e.Agent.PaneID == pane })
}

// OfTask returns a task's entry.
func (h *Host) OfTask(id string) (listing.Entry, bool) {
	return h.Find(func(e listing.Entry) bool { return id != "" && e.Work.Task == id })
}

// Try calls the server in the background, and then done. Once the session is in another
// project only a failure is passed on, as the next step of a chain of calls would reach the wrong server.
func Try[Req, Res any](h *Host, op api.Op[Req, Res], req Req, done func(Res, error)) {
	ctx, client := h.Context, h.Client
	h.Do(func() tea.Msg {
		res, err := op.Call(ctx, client, req)
		return Then(func() {
			if h.Client == client || err != nil {
				done(res, err)
			}
		})
	})
}

// Call is Try for a call whose outcome only needs saying.
func Call[Req, Res any](h *Host, op api.Op[Req, Res], req Req, success string) {
	Try(h, op, req, func(_ Res, err error) {
		if err != nil {
			h.Fail(err)
		} else if success != "" {
			h.Say(success)
		}
	})
}

// Reload keeps one call of a kind in flight. However often it is asked meanwhile, one more follows.
type Reload struct {
	busy bool
	next func(done func())
}

// Ask runs load now, or after the one under way. load must call done.
func (r *Reload) Ask(load func(done func())) {
	if r.busy {
		r.next = load
		return
	}
	r.busy = true
	load(func() {
		next := r.next
		if r.busy, r.next = false, nil; next != nil {
			r.Ask(next)
		}
	})
}
