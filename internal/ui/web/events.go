package web

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"time"

	"muster/fault"
	"muster/internal/api"
)

const (
	// maxScreens is how many screens one page follows.
	maxScreens = 64
	// pace is the least time between two events of one source; what happens meanwhile makes one event.
	pace = 150 * time.Millisecond
	// writeBound drops a reader that has stopped reading.
	writeBound = 30 * time.Second
)

type event struct {
	name string
	data []byte
}

// events is a page's one stream, as a browser allows few: "change" says to
// fetch the page again, and "screen" has a picture of one of the panes asked for.
func (s *site) events(w http.ResponseWriter, r *http.Request) {
	panes := r.URL.Query()["screen"]
	if len(panes) > maxScreens {
		s.refuse(w, r, s.Name, fault.New(fault.TooLarge, "%d screens are over the limit of %d", len(panes), maxScreens).WithHint("ask for fewer"))
		return
	}
	var sources sync.WaitGroup
	defer sources.Wait()
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	events := make(chan event)
	sources.Go(func() {
		defer cancel() // the page shows that it is not live, and tries again
		relay(ctx, events, func(revision string) (string, event, error) {
			overview, err := api.Watch.Call(ctx, s.Client, api.WatchRequest{Revision: revision})
			return overview.Revision, event{"change", []byte(overview.Revision)}, err
		})
	})
	for _, pane := range panes {
		// A pane that goes away ends only its own source, and a change tells the page.
		sources.Go(func() {
			relay(ctx, events, func(revision string) (string, event, error) {
				picture, err := api.PaneWatch.Call(ctx, s.Client, api.PictureRequest{Pane: pane, Revision: revision})
				data, _ := json.Marshal(draw(pane, picture)) // it holds only strings and numbers
				return picture.Revision, event{"screen", data}, err
			})
		})
	}

	w.Header().Set("Content-Type", "text/event-stream")
	stream := http.NewResponseController(w)
	for {
		select {
		case e := <-events:
			_ = stream.SetWriteDeadline(time.Now().Add(writeBound))
			fmt.Fprintf(w, "event: %s\ndata: %s\n\n", e.name, e.data)
			if stream.Flush() != nil {
				return
			}
		case <-ctx.Done():
			return
		}
	}
}

// relay passes on the answers of a long poll until it fails.
func relay(ctx context.Context, events chan<- event, poll func(revision string) (string, event, error)) {
	for revision := ""; ; {
		next, e, err := poll(revision)
		if err != nil {
			return
		}
		select {
		case events <- e:
			revision = next
		case <-ctx.Done():
			return
		}
		select {
		case <-time.After(pace):
		case <-ctx.Done():
		}
	}
}
