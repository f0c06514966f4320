package sidebar

import (
	"context"
	"fmt"
	"time"

	tea "charm.land/bubbletea/v2"

	"muster/detect"
	"muster/internal/api"
	"muster/internal/ui/tui/listing"
	"muster/internal/ui/tui/ui"
)

// sizeInterval is the least time between two readings of a change whose agent keeps printing.
const sizeInterval = 4 * time.Second

// sizes knows how large each task's change is. It reads one when its work moves
// on, and while its agent works and prints. An agent that is silent costs nothing.
type sizes struct {
	host    *ui.Host
	ofTask  map[string]size
	reading bool
	// readings counts them, so that the change that has waited longest is read next.
	readings  int
	followers map[string]*follower // by pane
}

// size is a task's change, as of a state of its work.
type size struct {
	asOf    string
	reading int
	files   []api.FileStat
}

// follower counts the intervals in which a pane printed.
type follower struct {
	stop   context.CancelFunc
	prints int
}

func newSizes(h *ui.Host) *sizes {
	return &sizes{host: h, ofTask: map[string]size{}, followers: map[string]*follower{}}
}

func (s *sizes) update() {
	working := map[string]bool{}
	for _, e := range s.host.Entries {
		if e.Run.ID != "" && e.Agent.Status == detect.Working {
			working[e.Agent.PaneID] = true
		}
	}
	for pane, f := range s.followers {
		if !working[pane] {
			f.stop()
			delete(s.followers, pane)
		}
	}
	for pane := range working {
		if s.followers[pane] == nil {
			ctx, stop := context.WithCancel(s.host.Context)
			s.followers[pane] = &follower{stop: stop}
			s.follow(ctx, api.PictureRequest{Pane: pane})
		}
	}
	s.read()
}

// follow waits for a pane to print, lets the interval pass, and has its change read.
func (s *sizes) follow(ctx context.Context, seen api.PictureRequest) {
	client := s.host.Client
	s.host.Do(func() tea.Msg {
		picture, err := api.PaneWatch.Call(ctx, client, seen)
		if err == nil {
			select {
			case <-time.After(sizeInterval):
			case <-ctx.Done():
			}
		}
		return ui.Then(func() {
			// After an error the size still follows the agent's state.
			if err == nil && ctx.Err() == nil {
				s.followers[seen.Pane].prints++
				s.read()
				s.follow(ctx, api.PictureRequest{Pane: seen.Pane, Revision: picture.Revision})
			}
		})
	})
}

func (s *sizes) stateOf(e listing.Entry) string {
	prints := 0
	if f := s.followers[e.Agent.PaneID]; f != nil {
		prints = f.prints
	}
	return fmt.Sprintln(e.Run.Commit, e.Run.Turn, e.Work.Status, e.Work.Phase, e.Agent.Status, prints)
}

// read asks for the sizes that are out of date, one at a time.
func (s *sizes) read() {
	var task, asOf string
	for _, e := range s.host.Entries {
		known, now := s.ofTask[e.Work.Task], s.stateOf(e)
		if e.Run.ID != "" && known.asOf != now && (task == "" || known.reading < s.ofTask[task].reading) {
			task, asOf = e.Work.Task, now
		}
	}
	if s.reading || task == "" {
		return
	}
	s.reading = true
	// A change that cannot be read is shown with no size; its review says why.
	ui.Try(s.host, api.WorkDiff, api.DiffRequest{ID: task, StatOnly: true}, func(diff api.Diff, _ error) {
		s.readings++
		s.ofTask[task], s.reading = size{asOf, s.readings, diff.Files}, false
		s.read()
	})
}
