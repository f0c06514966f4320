package viewer

import (
	"bytes"
	"io"

	"muster/internal/api"
	"muster/panes/screen"
)

// sent is what the client has.
type sent struct {
	scene  []byte
	cursor screen.Cursor
	motion bool
	group  int // the focused pane's foreground job
}

// paint sends frames until the client is gone. It holds no lock while it writes.
func (v *Viewer) paint(client io.Writer) {
	var out []byte
	for {
		whole, err := v.pacer.wait(v.ctx)
		if err != nil {
			return
		}
		var frames []api.Frame
		v.locked(func() { frames = v.render(whole) })
		out = out[:0]
		for _, frame := range append(v.outbox.take(), frames...) {
			out = frame.Append(out)
			v.pacer.spend(len(frame.Body))
		}
		if len(out) == 0 {
			continue
		}
		if _, err := client.Write(out); err != nil {
			return
		}
		v.locked(v.noticeNewJob)
	}
}

// noticeNewJob renames the focused pane when its shell starts or ends a program.
func (v *Viewer) noticeNewJob() {
	if v.focus == nil {
		return
	}
	if group := v.focus.ForegroundGroup(); group != v.sent.group {
		v.sent.group = group
		v.restage()
	}
}

func (v *Viewer) render(whole bool) (frames []api.Frame) {
	if v.stale.Swap(false) {
		v.look()
		if frame := api.JSONFrame(api.SceneFrame, v.scene()); !bytes.Equal(frame.Body, v.sent.scene) {
			frames, v.sent.scene, whole = append(frames, frame), frame.Body, true
		}
	}
	paint := api.Paint{Cursor: v.sent.cursor, Motion: v.sent.motion}
	if v.focus == nil {
		paint = api.Paint{}
	}
	for slot, w := range v.windows {
		focused := w.id == v.spot.Pane
		if !whole && !focused || !w.dirty.Swap(false) {
			continue
		}
		emit := func(y int, text string) { paint.Rows = append(paint.Rows, api.Row{Pane: slot, Y: y, Text: text}) }
		if w.term == nil {
			w.blank(emit)
			continue
		}
		w.term.View(func(s *screen.Screen) {
			switch {
			case focused && v.copy != nil:
				paint.Cursor, paint.Motion = v.copy.draw(s, w, emit), false
			case w.holdsBack(s):
				w.dirty.Store(true)
				v.pacer.soon()
			case focused:
				paint.Cursor, paint.Motion = w.draw(s, emit), s.Modes().Mouse == screen.MouseMotion
			default:
				w.draw(s, emit)
			}
		})
	}
	if len(paint.Rows) > 0 || paint.Cursor != v.sent.cursor || paint.Motion != v.sent.motion {
		frames, v.sent.cursor, v.sent.motion = append(frames, paint.Frame()), paint.Cursor, paint.Motion
	}
	return frames
}
