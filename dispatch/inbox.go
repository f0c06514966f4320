package dispatch

import (
	"slices"
	"sync/atomic"

	"muster/panes/screen"
)

// maxReports bounds the reports that wait for a refresh.
const maxReports = 4096

// inbox is the part of an Agent that runs on the pane's output path. It only
// collects and signals, so it cannot slow a pane down.
type inbox struct {
	reported chan struct{} // a report is waiting
	painted  chan struct{} // the screen changed while wanted
	wanted   atomic.Bool
	stop     func()

	// Guarded by the pane's lock.
	reports []screen.Status
}

func listen(pane Pane) *inbox {
	in := &inbox{reported: make(chan struct{}, 1), painted: make(chan struct{}, 1)}
	in.stop = pane.Observe(func(_ *screen.Screen, events []screen.Event) {
		for _, event := range events {
			if event.Kind != screen.EventStatus {
				continue
			}
			if len(in.reports) == maxReports {
				in.reports = in.reports[1:]
			}
			in.reports = append(in.reports, event.Status)
			signal(in.reported)
		}
		if in.wanted.Load() {
			signal(in.painted)
		}
	})
	return in
}

// take returns the new reports or, for a tracker that has had none, those that stand.
func (in *inbox) take(s *screen.Screen, standing bool) []screen.Status {
	reports := in.reports
	in.reports = nil
	if standing {
		// The program's own goes last, as its meaning depends on the others.
		reports = slices.SortedStableFunc(slices.Values(s.Statuses()), func(a, b screen.Status) int { return len(b.ID) - len(a.ID) })
	}
	return reports
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
