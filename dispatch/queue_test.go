package dispatch

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"muster/detect"
	"muster/fault"
	"muster/internal/testkit"
)

func TestQueuedPromptsArriveOnceAndInOrder(t *testing.T) {
	eachKind(t, func(t *testing.T, kind detect.Kind) {
		r := ready(t, kind)
		busy, open := r.gate()
		r.send(Prompt{Text: busy})
		r.refused("pushy", Busy)
		want, turns := []string{busy}, []Turn{}
		for i := range 5 {
			want = append(want, fmt.Sprint("prompt ", i))
			turns = append(turns, r.send(Prompt{Text: want[i+1], ID: fmt.Sprint(i), Queue: true}))
		}
		if again := r.send(Prompt{Text: "prompt 2", ID: "2", Queue: true}); again != turns[2] || !again.Queued {
			t.Errorf("the repeat got %+v, want %+v", again, turns[2])
		}
		open()
		s, err := r.Wait(r.ctx, Until{})
		if must(t, err); s.LastTurn != (Turn{ID: turns[4].ID, Outcome: detect.Finished}) {
			t.Errorf("the wait ended at %+v", s)
		}
		if again := r.send(Prompt{Text: "prompt 2", ID: "2"}); again.ID != turns[2].ID {
			t.Errorf("the late repeat got %+v", again)
		}
		r.submitted(want...)
		if keys := strings.NewReplacer(pasteStart, "", pasteEnd, "").Replace(r.fake.Received()); strings.ContainsAny(keys, "\x03\x1b") {
			t.Errorf("Ctrl-C or Escape in %q", keys)
		}
	})
}

func TestKilledCallerRetriesWithItsID(t *testing.T) {
	t.Parallel()
	r := ready(t, bare, "-ignore-enter", "2s")
	ctx, kill := context.WithCancel(r.ctx)
	go func() {
		testkit.Poll(testkit.Patience, func() bool { return r.fake.Received() != "" })
		kill()
	}()
	first, err := r.Prompt(ctx, Prompt{Text: "once", ID: "key"})
	wantCode(t, err, fault.Cancelled)
	r.send(Prompt{Text: "once", ID: "key"})
	r.settles(first, detect.Finished)
	r.submitted("once")
}

func TestRacingCallersEachGetOneTurn(t *testing.T) {
	t.Parallel()
	r := ready(t, ruled)
	var callers sync.WaitGroup
	for i := range 40 {
		callers.Go(func() {
			text := fmt.Sprint(i / 2)
			turn, err := r.Prompt(r.ctx, Prompt{Text: text, ID: text, Queue: true})
			if err == nil {
				_, err = r.Wait(r.ctx, Until{Turn: turn.ID})
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	callers.Wait()
	if got := r.fake.Prompts(); len(got) != 20 {
		t.Errorf("the agent took %q", got)
	}
}

func TestWaitIsTiedToItsTurn(t *testing.T) {
	t.Parallel()
	r := ready(t, bare)
	stepA, openA := r.gate()
	stepB, openB := r.gate()
	a, b := r.send(Prompt{Text: stepA}), r.send(Prompt{Text: stepB, Queue: true})
	openA()
	r.settles(a, detect.Finished)
	r.staysOpen(b, echoTime)
	r.settles(a, detect.Finished)
	openB()
	r.settles(b, detect.Finished)
	_, err := r.Wait(r.ctx, Until{Turn: "nosuch"})
	wantCode(t, err, TurnNotFound)
}

func TestRateLimitHoldsTheQueue(t *testing.T) {
	t.Parallel()
	r := ready(t, bare)
	const words = "[[sh echo API Error: 429 rate limit reached]]"
	if s := r.settles(r.send(Prompt{Text: words}), detect.Finished); s.State != (detect.State{Status: detect.Idle}) {
		t.Errorf("words in a tool's output gave %v", s.State)
	}
	rejected := r.send(Prompt{Text: "[[error rate_limit]]"})
	held := r.send(Prompt{Text: "held", Queue: true})
	if s := r.settles(rejected, detect.Failed); s.State.Status != detect.Error || s.State.Reason != detect.RateLimit {
		t.Errorf("a rejected turn gave %v", s.State)
	}
	r.staysOpen(held, echoTime)
	r.send(Prompt{Text: "try again"})
	r.settles(held, detect.Finished)
	r.submitted(words, "[[error rate_limit]]", "try again", "held")
}

func TestNewServerCarriesOn(t *testing.T) {
	eachKind(t, func(t *testing.T, kind detect.Kind) {
		r := ready(t, kind)
		busy, open := r.gate()
		a, b := r.send(Prompt{Text: busy, ID: "a"}), r.send(Prompt{Text: "b", Queue: true})
		saves := r.saves() // all that a crash would leave
		r.Close()
		r.resume(saves[len(saves)-1])
		if again := r.send(Prompt{Text: busy, ID: "a"}); again.ID != a.ID {
			t.Errorf("the repeat got %+v, want %+v", again, a)
		}
		open()
		r.settles(a, detect.Finished)
		r.settles(b, detect.Finished)
		r.submitted(busy, "b")
	})
}

func TestResumedProcessKeepsTheQueueButNotTheTurn(t *testing.T) {
	t.Parallel()
	old := ready(t, bare)
	a, b := old.send(Prompt{Text: "[[sleep 1h]]"}), old.send(Prompt{Text: "b", Queue: true})
	old.Close()
	saves := old.saves()

	r := launch(t, bare)
	r.Close()
	r.resume(saves[len(saves)-1])
	r.settles(a, detect.Interrupted)
	r.settles(b, detect.Finished)
	r.submitted("b")
}

func TestLedgerForgetsOnlyOldFinishedTurns(t *testing.T) {
	var l ledger
	waiting, receipt := l.add(&record{Phase: queued}), l.add(&record{Phase: settled, Key: "k"})
	for range 3 * keptTurns {
		l.add(&record{Phase: settled})
	}
	if l.first(queued) != waiting || l.byKey("k") != receipt || len(l.Records) > keptTurns+3 {
		t.Errorf("kept %d records, starting %+v", len(l.Records), l.Records[0])
	}
}
