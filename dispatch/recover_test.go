package dispatch

import (
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"muster/detect"
	"muster/internal/testkit"
	"muster/panes"
	"muster/panes/screen"
)

// crashWhileSending returns what a server leaves that dies with a prompt in flight.
func (r *rig) crashWhileSending(p Prompt, transcript string) (Turn, []byte) {
	r.Close()
	saves := r.saves()
	left := restore(saves[len(saves)-1], r.pane)
	left.SessionID, left.TranscriptPath = "session", transcript
	return left.add(&record{Phase: sending, Key: p.ID, Text: p.Text, Queue: p.Queue, Before: r.pane.Tally()}).turn(), left.unsavedBlob()
}

func (r *rig) paste(text string, turn Turn) {
	must(r.tb, r.pane.Send(r.ctx, []byte(pasteStart+shape(text, turn.ID)+pasteEnd)))
}

func (r *rig) shows(what string, holds func(*screen.Screen) bool) {
	r.tb.Helper()
	if !testkit.Poll(testkit.Patience, func() (ok bool) {
		r.pane.View(func(s *screen.Screen) { ok = holds(s) })
		return ok
	}) {
		r.tb.Fatalf("never saw %s", what)
	}
}

func TestPromptArrivesOnceWhereverACrashFalls(t *testing.T) {
	reports := func(r *rig, state screen.State) {
		r.shows(string(state), func(s *screen.Screen) bool { return len(s.Statuses()) > 0 && s.Statuses()[0].State == state })
	}
	for reached, name := range []string{"before the paste", "before Enter", "within the turn", "after the turn"} {
		t.Run(name, func(t *testing.T) {
			eachKind(t, func(t *testing.T, kind detect.Kind) {
				r := ready(t, kind)
				r.settles(r.send(Prompt{Text: "first"}), detect.Finished)
				busy, open := r.gate()
				prompt := Prompt{Text: busy, ID: "a"}
				turn, saved := r.crashWhileSending(prompt, "")
				for _, step := range []func(){
					func() { r.paste(busy, turn) },
					func() { must(t, r.pane.Type([]byte("\r"))); reports(r, screen.StateWorking) },
					func() { open(); reports(r, screen.StateDone) },
				}[:reached] {
					step()
				}
				r.resume(saved)
				turn = r.send(prompt)
				open()
				r.settles(turn, detect.Finished)
				r.submitted("first", busy)
			})
		})
	}
}

func TestTranscriptShowsATurnThatNoReportDoes(t *testing.T) {
	t.Parallel()
	r, transcript := ready(t, ruled, "-no-status"), t.TempDir()+"/transcript"
	turn, saved := r.crashWhileSending(Prompt{Text: "[[say Answered]]"}, transcript)
	r.paste("[[say Answered]]", turn)
	must(t, r.pane.Type([]byte("\r")))
	r.shows("the turn's end", func(s *screen.Screen) bool {
		return strings.Count(s.Visible(), "Answered") == 2 && !strings.Contains(s.Visible(), "esc to interrupt")
	})
	must(t, os.WriteFile(transcript, []byte(tag(turn.ID)), 0o600))
	r.resume(saved)
	r.settles(turn, detect.Finished)
	r.submitted("[[say Answered]]")
}

// cutShort is a pane whose last Send never finished.
type cutShort struct{ *panes.Pane }

func (p cutShort) Tally() panes.Tally {
	tally := p.Pane.Tally()
	tally.Sends--
	return tally
}

func TestPasteThatMayBePartialGetsNoEnter(t *testing.T) {
	t.Parallel()
	r, long := ready(t, ruled), strings.Repeat("long ", wholeWrite)
	turn, saved := r.crashWhileSending(Prompt{Text: long, ID: "a"}, "")
	r.paste("long", turn)
	r.Agent = Follow(cutShort{r.pane}, Options{Kind: ruled, Saved: saved})
	defer r.Close()
	_, err := r.Prompt(r.ctx, Prompt{Text: long, ID: "a"})
	wantCode(t, err, InDoubt)
	r.submitted()
}

func TestPromptInDoubtAfterARebootIsJudgedByTheTranscript(t *testing.T) {
	reboot := func(t *testing.T, p Prompt, transcript func(Turn) string) (*rig, Turn, History) {
		t.Parallel()
		path := ""
		if transcript != nil {
			path = t.TempDir() + "/transcript"
		}
		turn, saved := ready(t, bare).crashWhileSending(p, path)
		if transcript != nil {
			must(t, os.WriteFile(path, []byte(strings.Repeat("[muster x]", 999)+strings.Repeat("x", 9999)+transcript(turn)), 0o600))
		}
		r := ready(t, bare)
		r.Close()
		r.resume(saved)
		must(t, r.Ready(r.ctx))
		return r, turn, Recall(saved)
	}
	prompt, lacking := Prompt{Text: "once", ID: "a"}, func(Turn) string { return "" }
	t.Run("it is there", func(t *testing.T) {
		r, turn, history := reboot(t, prompt, func(turn Turn) string { return tag(turn.ID) })
		if again := r.send(prompt); again != (Turn{ID: turn.ID, Outcome: detect.Interrupted}) || !history.Received("a") || history.Conversation() != "session" {
			t.Errorf("the repeat got %+v, from %+v", again, history)
		}
		r.submitted()
	})
	t.Run("it is not", func(t *testing.T) {
		r, _, history := reboot(t, prompt, lacking)
		r.settles(r.send(prompt), detect.Finished)
		if r.submitted("once"); history.Received("a") || history.Conversation() != "" {
			t.Errorf("the history is %+v", history)
		}
	})
	t.Run("it is not, and was queued", func(t *testing.T) {
		r, turn, _ := reboot(t, Prompt{Text: "once", Queue: true}, lacking)
		r.settles(turn, detect.Finished)
		r.submitted("once")
	})
	t.Run("there is none", func(t *testing.T) {
		r, _, _ := reboot(t, prompt, nil)
		_, err := r.Prompt(r.ctx, prompt)
		wantCode(t, err, InDoubt)
		r.submitted()
	})
}

func TestPromptThatCannotBeRecordedIsNotSent(t *testing.T) {
	t.Parallel()
	r := ready(t, bare)
	disk := func(err error) {
		r.storeMu.Lock()
		defer r.storeMu.Unlock()
		r.saveErr = err
	}
	disk(syscall.ENOSPC)
	r.refused("lost", NotSaved)
	disk(nil)
	busy, open := r.gate()
	turn := r.send(Prompt{Text: busy})
	disk(syscall.ENOSPC)
	_, err := r.Prompt(r.ctx, Prompt{Text: "queued", ID: "a", Queue: true})
	wantCode(t, err, NotSaved)
	disk(nil)
	open()
	r.settles(turn, detect.Finished)
	r.settles(r.send(Prompt{Text: "again", ID: "a"}), detect.Finished)
	r.submitted(busy, "again")
}

func TestPromptIsOnTheDiskBeforeAnyOfItIsTyped(t *testing.T) {
	t.Parallel()
	r := ready(t, bare)
	var synced []byte
	r.onSync = func() error {
		synced = r.saves()[len(r.saves())-1]
		return syscall.EIO
	}
	r.refused("lost", NotSaved)
	if l := Recall(synced).ledger; l.first(sending) == nil || r.pane.Tally().Sends != 0 {
		t.Errorf("%s was synced, and the pane has had %+v", synced, r.pane.Tally())
	}
}

func TestOnlyARestingAgentIsClosedForSleep(t *testing.T) {
	eachKind(t, func(t *testing.T, kind detect.Kind) {
		r := ready(t, kind, "-ignore-enter", "500ms")
		stays := func(while string) {
			t.Helper()
			if r.CloseIfResting(0) {
				t.Fatalf("it was closed while %s", while)
			}
		}
		busy, open := r.gate()
		turn := r.send(Prompt{Text: busy, Queue: true})
		stays("a prompt was on its way")
		r.reaches(detect.Working)
		stays("it worked")
		open()
		r.settles(turn, detect.Finished)
		r.press("draft")
		stays("a person typed")
		r.refused("x", InputBusy) // which waits for the echo
		stays("it held a draft")
		r.press("\x15")
		if !testkit.Poll(testkit.Patience, func() bool { return r.CloseIfResting(0) }) {
			t.Fatal("it was never closed")
		}
		r.refused("late", NotRunning)
	})
}

// faulty is a pane that panics once when it is told to.
type faulty struct {
	*panes.Pane
	armed *atomic.Bool
}

func (p faulty) View(look func(*screen.Screen)) {
	if p.armed.CompareAndSwap(true, false) {
		panic("a bug")
	}
	p.Pane.View(look)
}

func TestPanicFailsOneTurnAndTheAgentGoesOn(t *testing.T) {
	t.Parallel()
	r := ready(t, bare)
	r.Close()
	pane := faulty{r.pane, new(atomic.Bool)}
	r.Agent = Follow(pane, Options{Kind: bare, OnChange: func(Snapshot) { panic("another bug") }})
	defer r.Close()
	busy, open := r.gate()
	turn := r.send(Prompt{Text: busy})
	pane.armed.Store(true)
	open()
	if s := r.settles(turn, detect.Failed); !strings.Contains(s.Message, "a bug in muster") {
		t.Errorf("the turn ended as %+v", s)
	}
	turn = r.send(Prompt{Text: "next", Queue: true})
	r.settles(turn, detect.Finished)
}
