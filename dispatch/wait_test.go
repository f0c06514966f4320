package dispatch

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"muster/detect"
	"muster/fault"
	"muster/internal/testkit"
	"muster/panes/screen"
)

func TestReadyNamesWhyNot(t *testing.T) {
	t.Parallel()
	r := run(t, bare, "sh", "-c", "echo Please log in first; exit 1")
	err := r.Ready(r.ctx)
	if wantCode(t, err, NotRunning); !strings.Contains(err.Error(), "Please log in first") {
		t.Errorf("the screen is missing from %q", err)
	}

	r = launch(t, bare, "-no-status")
	ctx, cancel := context.WithTimeout(r.ctx, echoTime)
	defer cancel()
	wantCode(t, r.Ready(ctx), fault.Timeout)
}

func TestDriftedScreenDoesNotEndATurn(t *testing.T) {
	t.Parallel()
	t.Run("reports", func(t *testing.T) {
		t.Parallel()
		r := ready(t, ruled, "-drift")
		r.staysOpen(r.send(Prompt{Text: "[[sleep 1h]]"}), 2*time.Second)
	})
	t.Run("hooks", func(t *testing.T) {
		t.Parallel()
		r := ready(t, ruled, "-drift", "-no-status")
		turn := r.sendWithHook("[[sleep 1h]]")
		r.staysOpen(turn, 2*time.Second)
		r.Hook(detect.Hook{Event: "Stop", Message: "All done", SessionID: "s1"})
		if s := r.settles(turn, detect.Finished); s.Message != "All done" || s.SessionID != "s1" {
			t.Errorf("got %+v", s)
		}
	})
}

// sendWithHook plays the submit hook for a fake that has none.
func (r *rig) sendWithHook(text string) Turn {
	go func() {
		if testkit.Poll(testkit.Patience, func() bool { return len(r.fake.Prompts()) > 0 }) {
			r.Hook(detect.Hook{Event: "Submit", Prompt: r.fake.Prompts()[0]})
		}
	}()
	return r.send(Prompt{Text: text})
}

func TestEscapeInterrupts(t *testing.T) {
	eachKind(t, func(t *testing.T, kind detect.Kind) {
		r := ready(t, kind)
		turn := r.send(Prompt{Text: "[[sleep 1h]]"})
		r.press("\x1b")
		r.settles(turn, detect.Interrupted)
		r.settles(r.send(Prompt{Text: "again"}), detect.Finished)
	})
}

func TestEscapeInterruptsWithNoReportAndNoStopHook(t *testing.T) {
	t.Parallel()
	r := ready(t, ruled, "-no-status")
	turn := r.sendWithHook("[[sleep 1h]]")
	r.press("\x1b")
	r.settles(turn, detect.Interrupted)
}

func TestBackgroundWorkKeepsATurnOpen(t *testing.T) {
	t.Parallel()
	r := ready(t, bare)
	busy, open := r.gate()
	turn := r.send(Prompt{Text: "[[background 100ms]] " + busy})
	testkit.Eventually(t, "background work", func() bool { return r.Snapshot().State.Reason == detect.Background })
	r.staysOpen(turn, echoTime)
	open()
	r.settles(turn, detect.Finished)
}

func TestKillingTheAgentEndsEveryWait(t *testing.T) {
	t.Parallel()
	r := ready(t, bare)
	turns := []Turn{r.send(Prompt{Text: "[[sleep 1h]]"}), r.send(Prompt{Text: "never", Queue: true})}
	go r.pane.Close()
	for _, turn := range turns {
		r.settles(turn, detect.Failed)
	}
	_, err := r.Wait(r.ctx, Until{Statuses: []detect.Status{detect.Blocked}})
	wantCode(t, err, NotRunning)
	r.refused("late", NotRunning)
}

func TestFocusChangesNothing(t *testing.T) {
	t.Parallel()
	r := ready(t, ruled)
	for _, focus := range []string{"", "\x1b[I", "\x1b[O"} {
		before := r.Snapshot()
		r.pane.SetFocused(focus == "\x1b[I")
		r.press(focus)
		if r.Explain(); r.Snapshot() != before {
			t.Errorf("%q changed %+v to %+v", focus, before, r.Snapshot())
		}
		r.settles(r.send(Prompt{Text: "hello"}), detect.Finished)
	}
}

func TestAPersonsTurnIsAnnouncedInOrder(t *testing.T) {
	t.Parallel()
	r := ready(t, bare)
	r.Close()
	changes := make(chan Snapshot, 100)
	r.Agent = Follow(r.pane, Options{Kind: bare, OnChange: func(s Snapshot) { changes <- s }})
	defer r.Close()
	r.press("hello\r")
	var statuses []detect.Status
	for s := (Snapshot{}); s.LastTurn.Outcome != detect.Finished; {
		select {
		case s = <-changes:
			statuses = append(statuses, s.State.Status)
		case <-r.ctx.Done():
			t.Fatalf("saw only %v", statuses)
		}
	}
	if want := []detect.Status{detect.Idle, detect.Working, detect.Idle}; !slices.Equal(slices.Compact(statuses), want) {
		t.Errorf("saw %v, want %v", statuses, want)
	}
}

func TestIdleAgentArmsNoTimer(t *testing.T) {
	eachKind(t, func(t *testing.T, kind detect.Kind) {
		r := ready(t, kind)
		r.press("x\x15")
		r.settles(r.send(Prompt{Text: "hello"}), detect.Finished)
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.nextDeadline() != nil {
			t.Error("a timer is armed")
		}
	})
}

// BenchmarkWake measures from the parsing of a report to the return of a Wait.
func BenchmarkWake(b *testing.B) {
	r := ready(b, ruled)
	parsed := make(chan time.Time, 1)
	defer r.pane.Observe(func(_ *screen.Screen, events []screen.Event) {
		if slices.ContainsFunc(events, func(e screen.Event) bool { return e.Status.State == screen.StateDone }) {
			parsed <- time.Now()
		}
	})()
	var delays []time.Duration
	for b.Loop() {
		r.settles(r.send(Prompt{Text: "[[sleep 20ms]]"}), detect.Finished)
		delays = append(delays, time.Since(<-parsed))
	}
	slices.Sort(delays)
	b.ReportMetric(delays[len(delays)/2].Seconds()*1000, "p50-ms")
	b.ReportMetric(0, "ns/op")
}
