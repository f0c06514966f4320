package tui

import (
	"context"
	"encoding/json"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
	"github.com/dustin/go-humanize/english"

	"muster/detect"
	"muster/internal/api"
	"muster/internal/ui/tui/composer"
	"muster/internal/ui/tui/dialog"
	"muster/internal/ui/tui/sidebar"
	"muster/internal/ui/tui/tty"
	"muster/internal/ui/tui/ui"
	"muster/panes/layout"
)

const detached = "Detached. Everything keeps running; `muster` brings you back."

// session is the model: the parts of the screen, and which of them gets an event.
type session struct {
	ui.Host
	keys      keymap
	colours   colours
	attention attention
	stage     stage
	status    status
	sidebar   *sidebar.Sidebar
	drafts    composer.Drafts
	alarm     alarm
	catchUp   catchUp
	clientAt  func(dir string) *api.Client

	width, height int
	// sidebarFlipped shows the sidebar where it would be hidden, and the other way round.
	sidebarFlipped bool
	useMouse       bool
	offline        bool
	blurred        bool
	// told is what the server last heard of this client.
	told struct {
		area    layout.Rect
		covered bool
		present bool
	}

	// The chrome is drawn again only when something but a pane's rows has changed.
	stale        bool
	under, above []tty.Box
	boxes        []tty.Box
	drawn        []ui.View
	top          placed
	repaint      bool
}

func newSession(ctx context.Context, client *api.Client, options Options, profile colorprofile.Profile) (*session, error) {
	keys, err := newKeymap(options.Settings, options.Keys)
	if err != nil {
		return nil, err
	}
	s := &session{keys: keys, colours: newColours(options, profile), attention: newAttention(options), useMouse: options.Settings.UsesMouse(), clientAt: options.ClientAt, stale: true}
	s.Host = ui.Host{Context: ctx, Client: client, Theme: s.colours.theme(), Now: time.Now, KeyFor: keys.chord}
	s.sidebar, s.status.greeting = sidebar.New(&s.Host, &s.drafts), options.Greeting
	return s, nil
}

func (s *session) request() api.AttachRequest {
	area := s.area()
	return api.AttachRequest{Width: area.Width, Height: area.Height}
}

// resumption asks a new server for what the last one gave.
func (s *session) resumption() api.AttachRequest {
	request := s.request()
	request.Target, request.Take, request.Watch, request.Again = s.Scene.Focus, s.Scene.Holding, s.Scene.Watching, true
	return request
}

func (s *session) connecting(client *api.Client) {
	if client != s.Client {
		s.Views, s.Entries, s.Scene, s.stage = nil, nil, api.Scene{}, stage{}
		s.sidebar.Update(ui.Changed{}) // with no entries, it stops following panes
		s.sidebar = sidebar.New(&s.Host, &s.drafts)
		s.attention.forget()
	}
	s.Client, s.offline, s.stale = client, true, true
}

func (s *session) attached(project api.Attached) {
	s.Project, s.offline, s.stale = project, false, true
	s.told.area, s.told.present = layout.Rect{}, true
	s.Raw += ansi.SetWindowTitle(ui.Harmless(project.Project) + " — muster")
	s.colours.report(&s.Host)
}

func (s *session) resize(width, height int) { s.width, s.height, s.stale = width, height, true }

// receive takes a frame from the server.
func (s *session) receive(frame api.Frame) error {
	if frame.Kind == api.PaintFrame {
		paint, err := api.DecodePaint(frame.Body)
		s.stage.paint(paint)
		return err
	}
	s.stale = true
	switch frame.Kind {
	case api.SceneFrame:
		return decoded(frame, s.setScene)
	case api.OverviewFrame:
		return decoded(frame, s.setOverview)
	case api.SignalFrame:
		return decoded(frame, s.signal)
	}
	return nil // a later server may say more
}

func decoded[T any](frame api.Frame, use func(T)) error {
	var value T
	err := json.Unmarshal(frame.Body, &value)
	if err == nil {
		use(value)
	}
	return err
}

func (s *session) setScene(scene api.Scene) {
	// As in tmux, leaving the last shell ends the session, unless there is work to come back to.
	if _, wasAgent := s.attention.panes[s.Scene.Focus]; scene.Focus == "" && s.Scene.Focus != "" && !wasAgent && len(s.Entries) == 0 {
		s.Quit = "The last pane has closed."
	}
	s.Scene = scene
	s.stage.arrange(scene)
	s.caughtUp(scene.Synced)
}

func (s *session) setOverview(overview api.Overview) {
	before, _ := s.InPane(s.Scene.Focus)
	s.attention.update(&s.Host, overview, s.inSight)
	// Whoever answers an agent's first dialog, such as that of trust, wants its run to begin.
	if now, _ := s.InPane(s.Scene.Focus); s.Scene.Holding && before.Agent.Status == detect.Blocked && now.Agent.Status != detect.Blocked && now.Unbriefed() {
		s.Send(api.Command{Verb: api.HandBack})
	}
	s.sidebar.Update(ui.Changed{})
	for _, view := range s.Views {
		view.Update(ui.Changed{})
	}
}

// inSight reports whether the person can see a pane.
func (s *session) inSight(pane string) bool {
	for _, shown := range s.Scene.Panes {
		if shown.ID == pane {
			return !s.blurred && !s.told.covered
		}
	}
	return false
}

func (s *session) signal(signal api.Signal) {
	switch {
	case signal.End != "":
		s.Quit = signal.End
	case signal.Error != nil:
		s.Fail(signal.Error)
	case signal.Bell:
		s.Raw += "\a"
	case signal.Clipboard != "":
		s.Raw += ansi.SetSystemClipboard(signal.Clipboard)
		s.Say("Copied " + english.Plural(len([]rune(signal.Clipboard)), "character", "") + ".")
	case signal.Then != nil:
		dialog.Confirm(&s.Host, "Close", signal.Question, func() { s.Send(*signal.Then) })
	default:
		s.Say(signal.Notice)
	}
}

// deliver takes the message of a command that has ended.
func (s *session) deliver(msg tea.Msg) {
	s.stale = true
	if then, ok := msg.(ui.Then); ok {
		then()
	} else if view := s.topView(); view != nil {
		view.Update(msg)
	}
}

func (s *session) topView() ui.View {
	if len(s.Views) == 0 {
		return nil
	}
	return s.Views[len(s.Views)-1]
}

// alarm has the chrome drawn again at the earliest time asked for. With nothing asked, no timer runs.
type alarm struct{ due time.Time }

func (a *alarm) within(h *ui.Host, wait time.Duration) {
	due := h.Now().Add(wait)
	if wait <= 0 || !a.due.IsZero() && due.After(a.due.Add(-50*time.Millisecond)) {
		return
	}
	a.due = due
	h.Do(tea.Tick(wait, func(time.Time) tea.Msg {
		return ui.Then(func() {
			if a.due.Equal(due) {
				a.due = time.Time{}
			}
		})
	}))
}
