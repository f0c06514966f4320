package detect

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"muster/panes/screen"
)

// scene drives a Tracker for claude with screens drawn in its layout.
type scene struct {
	*replay
	t   *testing.T
	now time.Duration
}

func newScene(t *testing.T) *scene {
	s := &scene{replay: newReplay(Builtin()["claude"], 80, 24), t: t}
	s.draw("", "❯", "? for shortcuts")
	s.wait(5 * time.Second)
	s.is(Idle, "")
	return s
}

func (s *scene) paint(text string) {
	s.write("\x1b[2J\x1b[H"+strings.ReplaceAll(text, "\n", "\r\n"), true, at(s.now))
}

func (s *scene) draw(transcript, composer, footer string) {
	rule := strings.Repeat("─", 60)
	s.paint(strings.Join([]string{transcript, "", rule, composer, rule, footer}, "\n"))
}

func (s *scene) report(pairs string) { s.write("\x1b]7501;state="+pairs+"\x1b\\", true, at(s.now)) }

func (s *scene) fire(h Hook) {
	s.Hook(h, at(s.now))
	s.update(at(s.now))
}

func (s *scene) wait(d time.Duration) {
	s.now += d
	s.advance(at(s.now))
}

func (s *scene) is(status Status, reason Reason, outcomes ...Outcome) {
	s.t.Helper()
	if s.state.Status != status || s.state.Reason != reason || !slices.Equal(s.outcomes, outcomes) {
		s.t.Fatalf("got %v after %v, want %s (%s) after %v\n%s", s.state, s.outcomes, status, reason, outcomes, s.Explain())
	}
}

func TestUnknownMenuIsNeverIdle(t *testing.T) {
	for _, reports := range []bool{false, true} {
		s := newScene(t)
		if reports {
			s.report("idle")
		}
		s.paint("Pick one\n❯ a\n  b")
		s.wait(time.Second)
		s.is(Unknown, "")
	}
}

func TestWordsInTheConversationChangeNothing(t *testing.T) {
	s := newScene(t)
	s.draw("❯ go", "❯", "esc to interrupt")
	s.draw("● Bash(cat log)\n  ⎿  ∷ API Error: Request rejected (429)\n Do you want to proceed?\n ❯ 1. Yes\n Trust this repository? esc to interrupt", "❯", "")
	s.wait(time.Second)
	s.is(Idle, "", Finished)
}

func TestUnknownSpinnerKeepsATurnOpen(t *testing.T) {
	s := newScene(t)
	s.draw("❯ go", "❯", "esc to interrupt")
	for i := range 50 {
		s.draw(fmt.Sprintf("%c Pondering", `-\|/`[i%4]), "❯", "a\nthree-line\nstatus bar")
		s.wait(200 * time.Millisecond)
		s.is(Working, "")
	}
	s.wait(time.Second)
	s.is(Idle, "", Finished)
}

func TestHooksOutlastAStillScreenButNotAnInterruption(t *testing.T) {
	s := newScene(t)
	s.fire(Hook{Event: "UserPromptSubmit"})
	s.wait(time.Hour)
	s.is(Working, "")
	s.draw("∷ Interrupted · What should Claude do instead?", "❯", "")
	s.wait(2 * time.Second)
	s.is(Idle, "", Interrupted)
}

func TestSpinnerPaintedAfterTheStopHookIsNoNewTurn(t *testing.T) {
	s := newScene(t)
	s.fire(Hook{Event: "UserPromptSubmit"})
	s.fire(Hook{Event: "Stop"})
	s.draw("❯ go", "❯", "esc to interrupt")
	if s.is(Idle, "", Finished); !s.Trailing() {
		t.Error("the spinner is not noted")
	}
	s.draw("● ok", "❯", "")
	s.wait(time.Minute)
	s.is(Idle, "", Finished)
}

func TestStopHookWithBackgroundWork(t *testing.T) {
	s := newScene(t)
	s.fire(Hook{Event: "UserPromptSubmit"})
	s.fire(Hook{Event: "Stop", Subagent: true})
	s.fire(Hook{Event: "Stop", Background: 1})
	s.wait(time.Hour)
	s.is(Working, Background)
	s.fire(Hook{Event: "UserPromptSubmit", Prompt: "<task-notification>"})
	s.fire(Hook{Event: "Stop"})
	s.is(Idle, "", Finished)
}

func TestFailureHookIsNotFinalWhileARetryShows(t *testing.T) {
	s := newScene(t)
	s.fire(Hook{Event: "UserPromptSubmit"})
	s.fire(Hook{Event: "StopFailure", Message: "rate_limit"})
	s.wait(50 * time.Millisecond)
	s.draw("✻ 429 · retrying in 3s", "❯", "")
	s.wait(time.Minute)
	s.is(Working, "")
	s.draw("gave up", "❯", "")
	s.wait(time.Second)
	s.is(Error, RateLimit, Failed)
}

func TestBareErrorReportWaitsForItsTextAndStands(t *testing.T) {
	s := newScene(t)
	s.report("working")
	s.report("error")
	s.is(Working, "")
	s.draw("∷ API Error: 429", "❯", "")
	s.is(Error, RateLimit, Failed)
	s.report("idle") // as codex does at any key
	s.is(Error, RateLimit, Failed)
	s.report("working")
	s.report("error")
	s.draw("", "❯", "")
	s.wait(time.Second)
	if s.state.Status != Error || len(s.outcomes) != 2 {
		t.Errorf("got %v after %v", s.state, s.outcomes)
	}
}

func TestDoneWaitsForBackgroundRecords(t *testing.T) {
	s := newScene(t)
	s.report("working")
	s.report("working:id=job")
	s.report("done")
	s.is(Working, Background)
	s.report("done:id=job")
	s.is(Idle, "", Finished)
}

// oneShell is "1 shell still running", as claude reports it.
const oneShell = "working:msg=MSBzaGVsbCBzdGlsbCBydW5uaW5n"

func (s *scene) leave() {
	s.LeaveBackground(at(s.now))
	s.update(at(s.now))
}

func TestBackgroundMeansThatTheReplyIsOver(t *testing.T) {
	s := newScene(t)
	s.report("working")
	s.report("working:id=server")
	s.leave()
	s.is(Working, "")
	s.report(oneShell)
	s.is(Working, Background)
}

func TestATaskThatWasLeftHoldsNoLaterTurnOpen(t *testing.T) {
	s := newScene(t)
	s.report("working")
	s.report("working:id=server")
	s.report(oneShell)
	s.leave()
	s.is(Idle, "", Finished)
	s.report(oneShell)
	s.is(Idle, "", Finished)
	s.report("working")
	s.report("done")
	s.is(Idle, "", Finished, Finished)

	s.report("working")
	s.report("working:id=tests")
	s.report("done")
	s.is(Working, Background, Finished, Finished)
	s.report("clear:id=server")
	s.report("working:id=server")
	s.report("clear:id=tests")
	s.is(Working, Background, Finished, Finished)
}

func TestBackgroundIsLeftWithNoReports(t *testing.T) {
	s := newScene(t)
	s.fire(Hook{Event: "UserPromptSubmit"})
	s.draw("✻ Baked for 3s · done 3:49 PM · 1 shell still running", "❯", "")
	s.is(Working, "")
	s.fire(Hook{Event: "Stop", Background: 1})
	s.is(Working, Background)
	s.leave()
	s.wait(time.Minute)
	s.is(Idle, "", Finished)
}

func TestShellModeIsADraft(t *testing.T) {
	s := newScene(t)
	s.draw("", "!", "")
	if got := s.Reading().Draft; got != "!" {
		t.Errorf("draft %q", got)
	}
}

func TestCodexStarsAreNoDraft(t *testing.T) {
	for composer, want := range map[string]string{"\x1b[2mAsk Codex\x1b[m  ⠈": "", "typed ⠈": "typed"} {
		r := newReplay(Builtin()["codex"], 80, 6)
		r.write("  ⠈   ⢀\r\n›⠁"+composer+"\r\n ⢀  ⠠\r\n  model\x1b[2;3H", true, at(0))
		if got := r.Reading(); !got.Composer || got.Draft != want {
			t.Errorf("%q reads as %+v", composer, got)
		}
	}
}

func TestRecordsAreBounded(t *testing.T) {
	tracker := NewTracker(Kind{}, Memory{}, at(0))
	for i := range 10 * maxRecords {
		tracker.Report(screen.Status{State: screen.StateWorking, ID: fmt.Sprint(i)}, at(0))
	}
	if n := len(tracker.Explain().Reports); n > maxRecords {
		t.Errorf("%d records", n)
	}
}

func TestARequestBlocksOnlyOnceItsHookHasHadTimeToAnswer(t *testing.T) {
	s := newScene(t)
	s.ExpectAnswers()
	for range 2 { // each request has its own time
		s.report("working")
		s.report("blocked:kind=permission")
		s.wait(answerTime - time.Second)
		s.is(Working, "")
	}
	s.wait(time.Second)
	s.is(Blocked, Permission)
}
