package grid

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"muster/internal/api"
	"muster/internal/ui/tui/listing"
	"muster/internal/ui/tui/ui"
)

// interval is the least time between two pictures of a pane that keeps printing.
const interval = 250 * time.Millisecond

// screens keeps the text of some panes up to date. A silent one costs nothing.
type screens struct {
	host   *ui.Host
	ofPane map[string]*followed
}

type followed struct {
	stop context.CancelFunc
	rows []string
	// lost is set once the pane cannot be read, as while its agent sleeps.
	lost bool
}

// follow starts on these entries' panes, and stops on all others.
func (s *screens) follow(entries []listing.Entry) {
	others := s.ofPane
	s.ofPane = map[string]*followed{}
	for _, e := range entries {
		pane := e.Agent.PaneID
		f := others[pane]
		if delete(others, pane); f == nil {
			ctx, stop := context.WithCancel(s.host.Context)
			f = &followed{stop: stop}
			s.await(ctx, f, api.PictureRequest{Pane: pane}, 0)
		}
		s.ofPane[pane] = f
	}
	for _, f := range others {
		f.stop()
	}
}

// forgetLost has the next follow try those panes again.
func (s *screens) forgetLost() {
	maps.DeleteFunc(s.ofPane, func(_ string, f *followed) bool { return f.lost })
}

func (s *screens) await(ctx context.Context, f *followed, seen api.PictureRequest, pause time.Duration) {
	client := s.host.Client
	s.host.Do(func() tea.Msg {
		time.Sleep(pause)
		picture, err := api.PaneWatch.Call(ctx, client, seen)
		return ui.Then(func() {
			if f.lost = err != nil; f.lost {
				f.stop()
				return
			}
			if f.rows = wordyRows(picture); seen.Revision != "" {
				pause = interval
			}
			s.await(ctx, f, api.PictureRequest{Pane: seen.Pane, Revision: picture.Revision}, pause)
		})
	})
}

// wordyRows leaves out the rows that are blank or only rules, as a tile has few.
func wordyRows(picture api.Picture) (rows []string) {
	for _, spans := range picture.Lines {
		var row strings.Builder
		for _, span := range spans {
			row.WriteString(span.Text)
		}
		rows = append(rows, strings.TrimRight(row.String(), " "))
	}
	return slices.DeleteFunc(rows, func(row string) bool { return strings.Trim(row, " ─━╌") == "" })
}

// last returns the end of a followed pane's text.
func (s *screens) last(pane string, count int) (lines []ui.Line) {
	rows := s.ofPane[pane].rows
	for _, row := range rows[max(len(rows)-count, 0):] {
		lines = append(lines, ui.Line{s.host.Theme.Plain.Say(row)})
	}
	return lines
}
