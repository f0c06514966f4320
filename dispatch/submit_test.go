package dispatch

import (
	"fmt"
	"strings"
	"sync"
	"syscall"
	"testing"

	"muster/detect"
	"muster/fault"
	"muster/internal/testkit"
)

func TestIgnoredEnterIsPressedAgain(t *testing.T) {
	eachKind(t, func(t *testing.T, kind detect.Kind) {
		for _, delay := range []string{"0s", "120ms", "1500ms"} {
			r := ready(t, kind, "-ignore-enter", delay)
			r.settles(r.send(Prompt{Text: "once"}), detect.Finished)
			r.submitted("once")
		}
	})
}

func TestDroppedPasteIsNotConfirmedByAFlicker(t *testing.T) {
	eachKind(t, func(t *testing.T, kind detect.Kind) {
		r := ready(t, kind, "-drop-pastes", "1")
		for range 2 { // the repeat gets the first answer
			_, err := r.Prompt(r.ctx, Prompt{Text: "lost", ID: "a"})
			wantCode(t, err, Stalled)
		}
		if got := r.fake.Received(); strings.Count(got, "lost") != 1 || strings.Contains(got, "\r") {
			t.Errorf("want one paste and no Enter, got %q", got)
		}
		r.settles(r.send(Prompt{Text: "next", Queue: true}), detect.Finished)
		r.submitted("next")
	})
}

func TestTextArrivesWhole(t *testing.T) {
	eachKind(t, func(t *testing.T, kind detect.Kind) {
		r := ready(t, kind)
		large := strings.Repeat("0123456789 é한🙂\n", 5000)
		var want []string
		for _, c := range [][2]string{
			{"x", "x"},
			{"\ufeffone\r\ntwo\rthree\t.", "one\ntwo\nthree\t."},
			{"a\x1b[201~\x03\x1b[20\x1b[201~1~b", "a[201~b"},
			{large, large},
			{strings.Repeat("y", MaxPrompt), strings.Repeat("y", MaxPrompt)},
		} {
			r.settles(r.send(Prompt{Text: c[0]}), detect.Finished)
			want = append(want, c[1])
		}
		r.submitted(want...)
	})
}

func TestBadPromptsAreRefused(t *testing.T) {
	t.Parallel()
	r := ready(t, bare)
	r.refused("", fault.Usage)
	r.refused(" \r\n\x1b", fault.Usage)
	r.refused(strings.Repeat("x", MaxPrompt+1), fault.TooLarge)
	if got := r.fake.Received(); got != "" {
		t.Errorf("the agent received %q", got)
	}
}

func TestOnlyRawTextCanBeACommand(t *testing.T) {
	t.Parallel()
	r := ready(t, ruled)
	turn := r.send(Prompt{Text: `/quit \`})
	r.settles(turn, detect.Finished)
	r.settles(r.send(Prompt{Text: "/status", Raw: true}), detect.Finished)
	if got := r.fake.Prompts(); got[0] != "[muster "+turn.ID+`] /quit \ ` || got[1] != "/status" {
		t.Errorf("the agent took %q", got)
	}
}

func TestAPersonsDraftSurvives(t *testing.T) {
	eachKind(t, func(t *testing.T, kind detect.Kind) {
		r := ready(t, kind)
		r.press("half a")
		r.refused("mine", InputBusy)
		turn := r.send(Prompt{Text: "mine", Queue: true})
		r.press(" line")
		r.press("\r")
		r.settles(turn, detect.Finished)
		r.submitted("half a line", "mine")
	})
}

func TestDraftThatAStarvedAgentHasYetToShowSurvives(t *testing.T) {
	t.Parallel()
	r := ready(t, ruled)
	must(t, syscall.Kill(-r.pane.PID(), syscall.SIGSTOP))
	r.press("half a")
	r.refused("mine", InputBusy)
	must(t, syscall.Kill(-r.pane.PID(), syscall.SIGCONT))
	testkit.Eventually(t, "the draft", func() bool { return r.Explain().Reading.Draft == "half a" })
}

func TestKeysWaitForASubmit(t *testing.T) {
	t.Parallel()
	r := ready(t, ruled, "-ignore-enter", "1s")
	var sender sync.WaitGroup
	sender.Go(func() {
		if _, err := r.Prompt(r.ctx, Prompt{Text: "whole"}); err != nil {
			t.Error(err)
		}
	})
	testkit.Eventually(t, "the paste", func() bool { return strings.Contains(r.fake.Received(), pasteEnd) })
	r.press("typed")
	sender.Wait()
	testkit.Eventually(t, "the keys", func() bool { return r.Explain().Reading.Draft == "typed" })
	r.submitted("whole")
}

func TestLookingIsNotTyping(t *testing.T) {
	t.Parallel()
	r := ready(t, bare)
	r.press("\x1b[I\x1b[<64;10;10M\x1b[97;1:3u\x1b[O")
	r.settles(r.send(Prompt{Text: "one"}), detect.Finished)
	r.press("oops")
	r.press("\x15")
	r.settles(r.send(Prompt{Text: "two"}), detect.Finished)
	r.submitted("one", "two")
}

func TestHeldPaneGetsNothing(t *testing.T) {
	t.Parallel()
	r := ready(t, bare)
	r.Hold(true)
	r.refused("now", InputBusy)
	turn := r.send(Prompt{Text: "later", Queue: true})
	r.staysOpen(turn, echoTime)
	r.submitted()
	r.Hold(false)
	r.settles(turn, detect.Finished)
	r.submitted("later")
}

func TestHintIsNoDraft(t *testing.T) {
	t.Parallel()
	r := ready(t, ruled, "-hint", "Try: delete everything")
	r.settles(r.send(Prompt{Text: "mine"}), detect.Finished)
	r.submitted("mine")
}

func TestUnknownMenuGetsNoByte(t *testing.T) {
	eachKind(t, func(t *testing.T, kind detect.Kind) {
		r := launch(t, kind, "-menu")
		testkit.Eventually(t, "the menu", func() bool { return strings.Contains(strings.Join(r.Explain().Screen, ""), "Vanilla") })
		r.refused("hello", NotReady)
		r.staysOpen(r.send(Prompt{Text: "hello", Queue: true}), echoTime)
		if got := r.fake.Received(); got != "" {
			t.Errorf("the agent received %q", got)
		}
	})
}

func TestMenuAfterThePasteGetsNoEnter(t *testing.T) {
	eachKind(t, func(t *testing.T, kind detect.Kind) {
		r := ready(t, kind, "-menu-on-paste")
		r.refused("hello", Stalled)
		if got := r.fake.Received(); strings.Contains(got, "\r") {
			t.Errorf("the agent received %q", got)
		}
	})
}

func TestShellLeftByAKilledAgentGetsNoByte(t *testing.T) {
	t.Parallel()
	// The program dies with its idle report standing, and nobody has called Ended.
	r := run(t, bare, "bash", "-mc", `sh -c 'printf "\033]7501;state=idle\033\\\\"; read line'; echo back; read line; read line`)
	must(t, r.Ready(r.ctx))
	r.press("\r")
	testkit.Eventually(t, "the shell", func() bool { return strings.Contains(strings.Join(r.Explain().Screen, ""), "back") })
	r.refused("rm -rf", NotReady)
	r.Ended()
	r.refused("rm -rf", NotRunning)
}

func TestDialogsAreNeverAnswered(t *testing.T) {
	t.Parallel()
	r := launch(t, bare, "-dialog")
	err := r.Ready(r.ctx)
	wantCode(t, err, Blocked)
	if !strings.Contains(err.Error(), "(dialog): Trust this folder?") {
		t.Errorf("the dialog is not named in %q", err)
	}
	r.refused("hello", Blocked)
	r.press("\r")
	r.reaches(detect.Idle)
	r.send(Prompt{Text: "[[permission Delete it]]"})
	if s := r.reaches(detect.Blocked); s.State.Reason != detect.Permission {
		t.Errorf("got %v", s.State)
	}
	r.refused("hello", Blocked)
	wantCode(t, r.DismissQuestion(r.ctx), NotReady)
	if got := r.fake.Received(); strings.Contains(got, "hello") || !strings.HasSuffix(got, "\r") {
		t.Errorf("the agent received %q", got)
	}
}

func TestQuestionCanBeDismissed(t *testing.T) {
	t.Parallel()
	r := ready(t, bare)
	turn := r.send(Prompt{Text: "[[ask Tabs?]]"})
	r.reaches(detect.Blocked)
	must(t, r.DismissQuestion(r.ctx))
	r.settles(turn, detect.Interrupted)
	r.settles(r.send(Prompt{Text: "spaces"}), detect.Finished)
}

func TestProgramThatShowsNoInputAndNeverSaysDone(t *testing.T) {
	t.Parallel()
	const report = `printf '\033]7501;state=%s\033\\' `
	r := run(t, bare, "sh", "-c", "stty -echo; "+report+"idle; while read -r line; do "+report+"working idle; done")
	must(t, r.Ready(r.ctx))
	for i := range 3 {
		r.settles(r.send(Prompt{Text: fmt.Sprint("prompt ", i)}), detect.Finished)
	}
}
