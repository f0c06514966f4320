package tui

import (
	tea "charm.land/bubbletea/v2"
	uv "github.com/charmbracelet/ultraviolet"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/ui/tui/tty"
	"muster/internal/ui/tui/ui"
	"muster/panes/keys"
)

// input takes an event from the terminal.
func (s *session) input(event uv.Event) {
	switch event := event.(type) {
	case uv.KeyPressEvent:
		s.key(event.Key())
	case uv.PasteEvent:
		s.paste(event.Content)
	case tty.PasteTooLarge:
		s.Fail(fault.New(fault.TooLarge, "that paste is over the limit of %d MiB, so none of it was sent", tty.MaxPaste>>20))
		s.stale = true
	case uv.MouseEvent:
		s.mouse(event)
	case uv.FocusEvent, uv.BlurEvent:
		s.blurred, s.stale = event == uv.BlurEvent{}, true
	default:
		s.stale = s.colours.hear(&s.Host, event) || s.stale
	}
}

func (s *session) key(key keys.Key) {
	if s.Notice.Text != "" || s.status.greeting != "" || s.keys.armed {
		s.Notice, s.status.greeting, s.stale = ui.Notice{}, "", true
	}
	armed := s.keys.armed
	action, taken := s.keys.press(key, s.Now())
	switch view := s.topView(); {
	case action != nil:
		s.perform(action)
	case taken && armed && key.String() != "esc":
		s.Say(s.keys.prefixName() + " " + short(key.String()) + " does nothing. " + s.KeyFor("help") + " lists every key.")
	case taken:
	case view != nil:
		view.Update(tea.KeyPressMsg(key))
	case s.Scene.Focus == "" && s.keys.bound[key.String()] != nil:
		s.perform(s.keys.bound[key.String()]) // with no pane to type in, the prefix is not needed
	default:
		s.Frames = append(s.Frames, api.EncodeKey(key))
		return
	}
	s.stale = true
}

func (s *session) perform(a *action) {
	if !a.overlays {
		s.Views = nil
	}
	if !a.local || s.offline {
		a.run(s)
		return
	}
	s.catchUp = catchUp{s.catchUp.count + 1, a, make(chan struct{})}
	s.Send(api.Command{Verb: api.Sync, N: s.catchUp.count})
}

// catchUp holds back an action that depends on the focus until the server has
// dealt with the keys before it. The loop holds back the input after it.
type catchUp struct {
	count  int
	action *action
	done   chan struct{}
}

func (s *session) caughtUp(count int) {
	if waiting := s.catchUp; waiting.action != nil && waiting.count == count {
		s.catchUp, s.stale = catchUp{count: count}, true
		waiting.action.run(s)
		close(waiting.done)
	}
}

func (s *session) paste(text string) {
	if view := s.topView(); view != nil {
		view.Update(tea.PasteMsg{Content: keys.Clean(text)})
		s.stale = true
		return
	}
	s.Frames = append(s.Frames, api.Frame{Kind: api.PasteFrame, Body: []byte(text)})
}

func (s *session) mouse(event uv.MouseEvent) {
	at, area := event.Mouse(), s.area()
	m := keys.MouseFrom(event, area.X, area.Y)
	switch view := s.topView(); {
	case m.Action != keys.Press && view != nil:
		return
	case m.Action != keys.Press, view == nil && area.Contains(at.X, at.Y):
		s.Frames = append(s.Frames, api.JSONFrame(api.MouseFrame, m))
		return
	case view != nil:
		if msg := pointing(at, s.top.X, s.top.Y); msg != nil && s.top.Contains(at.X, at.Y) {
			view.Update(msg)
		}
	case at.Y == s.height-1 && at.Button == uv.MouseLeft:
		s.status.click(&s.Host, at.X)
	case at.X < area.X:
		s.sidebar.Update(pointing(at, 0, 0))
	}
	s.stale = true
}

// pointing is a press as a view with its top left at x, y takes it, or nil.
func pointing(at uv.Mouse, x, y int) tea.Msg {
	switch at.Button {
	case uv.MouseLeft:
		return ui.Click{X: at.X - x, Y: at.Y - y}
	case uv.MouseWheelUp:
		return ui.Wheel{By: -1}
	case uv.MouseWheelDown:
		return ui.Wheel{By: 1}
	}
	return nil
}
