package detect

import (
	"slices"
	"strings"
	"testing"
	"time"

	"muster/internal/testkit/recording"
	"muster/panes/screen"
)

// replay plays a recording to a Tracker on the recording's own clock.
type replay struct {
	*Tracker
	screen   *screen.Screen
	state    State
	begun    int
	outcomes []Outcome
}

func newReplay(kind Kind, width, height int) *replay {
	return &replay{Tracker: NewTracker(kind, Memory{}, at(0)), screen: screen.New(screen.Options{Cols: width, Rows: height}), state: State{Status: Starting}}
}

func at(d time.Duration) time.Time { return time.Unix(0, 0).Add(d) }

func (r *replay) update(now time.Time) {
	var edges []Edge
	r.state, edges = r.Update(now)
	for _, edge := range edges {
		if edge.Outcome == "" {
			r.begun++
		} else {
			r.outcomes = append(r.outcomes, edge.Outcome)
		}
	}
}

// advance fires the deadlines up to now, and no more: a Tracker that forgets to
// ask for one stays stale.
func (r *replay) advance(now time.Time) {
	for due := r.Deadline(); !due.IsZero() && !due.After(now); due = r.Deadline() {
		r.update(due)
	}
}

func (r *replay) write(output string, withReports bool, now time.Time) {
	r.advance(now)
	_, _ = r.screen.Write([]byte(output))
	for _, event := range r.screen.TakeEvents() {
		if event.Kind == screen.EventStatus && withReports {
			r.Report(event.Status, now)
		}
	}
	if r.NeedsScreen() {
		r.See(Capture(r.screen), now)
	}
	r.update(now)
}

func expectedState(name, marker string) State {
	status, _, _ := strings.Cut(marker, " ")
	want := State{Status: Status(status)}
	switch {
	case want.Status == Error && strings.HasSuffix(name, "429"):
		want.Reason = RateLimit
	case want.Status == Error && strings.HasSuffix(name, "401"):
		want.Reason = Auth
	case marker == "blocked (permission)":
		want.Reason = Permission
	case marker == "blocked (question)":
		want.Reason = Question
	case want.Status == Blocked:
		want.Reason = Dialog
	}
	return want
}

func expectedOutcomes(name string) []Outcome {
	_, scenario, _ := strings.Cut(name, "-")
	return map[string][]Outcome{
		"turn":            {Finished, Finished, Finished},
		"interrupt":       {Interrupted, Interrupted},
		"permission":      {Finished, Interrupted},
		"background-task": {Finished},
		"error-retry":     {Finished},
		"error-401":       {Failed},
		"error-429":       {Failed},
		"error-final":     {Failed},
	}[scenario]
}

func TestRecordingsWithReports(t *testing.T) { replayAll(t, true) }

func TestRecordingsFromTheScreenAlone(t *testing.T) { replayAll(t, false) }

func replayAll(t *testing.T, withReports bool) {
	for _, name := range recording.Names() {
		t.Run(name, func(t *testing.T) {
			cast, err := recording.Load(name)
			if err != nil {
				t.Fatal(err)
			}
			cli, _, _ := strings.Cut(name, "-")
			kind := Builtin()[strings.TrimRight(cli, "01")]
			if !withReports || cli == "pi0" {
				kind.Composer.WarmupMS = 0 // the recordings begin to type sooner
			}
			r := newReplay(kind, cast.Width, cast.Height)
			for i, e := range cast.Events {
				switch e.Kind {
				case recording.Output:
					r.write(e.Data, withReports, at(e.At))
				case recording.Input:
					if e.Data == "\x1b" {
						r.Escape(at(e.At))
					}
				case recording.Marker:
					r.advance(at(e.At))
					checkMarker(t, r, name, e, cast.Events[i:])
				}
			}
			r.advance(at(time.Hour))
			if want := expectedOutcomes(name); want != nil && !slices.Equal(r.outcomes, want) {
				t.Errorf("turns ended %v, want %v", r.outcomes, want)
			}
		})
	}
}

func checkMarker(t *testing.T, r *replay, name string, marker recording.Event, rest []recording.Event) {
	t.Helper()
	want, got := expectedState(name, marker.Data), r.state
	reported := len(r.records) > 0
	if !reported && got.Status != want.Status && (got.Status == Working || want.Status == Working) {
		// A screen trails the truth: a spinner is painted late, and an ending needs
		// stillness. Play a copy on a little, with no further input.
		ahead := *r
		tracker := *r.Tracker
		ahead.Tracker, ahead.outcomes = &tracker, nil
		ahead.screen, _ = screen.Restore(r.screen.Snapshot(false))
		lag := stillTime
		if want.Status == Working {
			lag = repaintTime
		}
		for _, e := range rest {
			if e.Kind == recording.Input || e.At > marker.At+repaintTime {
				break
			}
			if e.Kind == recording.Output {
				ahead.write(e.Data, false, at(e.At))
			}
		}
		ahead.advance(at(marker.At + lag))
		got = ahead.state
	}
	if name == "claude-error-401" && reported && want.Status == Error {
		want.Status = Blocked // claude waits for a login
	}
	if got.Status != want.Status || want.Status != Working && got.Reason != want.Reason {
		t.Errorf("at %v, %q: got %v\n%s%s", marker.At, marker.Data, got, r.Explain(), r.screen.Visible())
	}
	// Only claude's Esc before the first token leaves text behind; its hints are not text.
	if draft := r.Reading().Draft; (want.Status == Idle || want.Status == Error) && draft != "" && (name != "claude-interrupt" || draft != "MOCK:hang 20") {
		t.Errorf("at %v: draft %q", marker.At, draft)
	}
}

func TestRecordedPastesShowAsDrafts(t *testing.T) {
	for _, name := range []string{"claude-turn", "codex-turn", "pi0-turn", "pi1-turn"} {
		cast, err := recording.Load(name)
		if err != nil {
			t.Fatal(err)
		}
		r := newReplay(Builtin()[strings.TrimRight(strings.TrimSuffix(name, "-turn"), "01")], cast.Width, cast.Height)
		var drafts []string
		for _, e := range cast.Events {
			if e.Kind == recording.Output {
				r.write(e.Data, true, at(e.At))
			} else if e.Data == "\r" {
				drafts = append(drafts, r.Reading().Draft)
			}
		}
		if want := []string{"MOCK:hang 3", "MOCK:slow 4", "MOCK:sh{sleep 3}"}; !slices.Equal(drafts, want) {
			t.Errorf("%s: drafts %q, want %q", name, drafts, want)
		}
	}
}
