package server

import (
	"context"
	"fmt"
	"os"

	"muster/internal/api"
	"muster/panes/screen"
)

func (s *server) watchPane(ctx context.Context, _ api.Caller, req api.PictureRequest) (picture api.Picture, _ error) {
	term, err := s.mux.Terminal(s.paneID(req.Pane))
	if err != nil {
		return picture, err
	}
	changed, stop := term.Changed()
	defer stop()
	for {
		term.View(func(shown *screen.Screen) {
			if picture.Revision = fmt.Sprintf("%d.%d.%d", os.Getpid(), term.PID(), shown.Version()); picture.Revision != req.Revision {
				picture.Cols, picture.Lines = spansOf(shown)
			}
		})
		if picture.Revision != req.Revision {
			return picture, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return picture, ctx.Err()
		}
	}
}

func spansOf(shown *screen.Screen) (cols int, lines [][]api.Span) {
	cols, rows := shown.Size()
	used := 0
	for y := range rows {
		cells := shown.Row(y)
		for len(cells) > 0 && isBlank(shown, cells[len(cells)-1]) {
			cells = cells[:len(cells)-1]
		}
		line := []api.Span{}
		for len(cells) > 0 {
			style, text := cells[0].Style, []byte(nil)
			for ; len(cells) > 0 && cells[0].Style == style; cells = cells[1:] {
				text = shown.AppendCellText(text, cells[0])
			}
			line, used = append(line, api.Span{Text: string(text), Fg: style.Fg, Bg: style.Bg, Attrs: style.Attrs}), y+1
		}
		lines = append(lines, line)
	}
	return cols, lines[:used]
}

func isBlank(shown *screen.Screen, cell screen.Cell) bool {
	return cell == screen.Cell{} || cell.Style == screen.Style{} && shown.CellText(cell) == " "
}
