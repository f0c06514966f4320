package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"muster/internal/testkit"
	"muster/internal/testkit/terminal"
)

func start(t *testing.T, flags ...string) (*testkit.Fake, *terminal.Terminal, string) {
	t.Helper()
	fake := testkit.NewFake(t, flags...)
	cmd := exec.Command(fake.Command[0], fake.Command[1:]...)
	cmd.Dir, cmd.Env = t.TempDir(), []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GORACE=atexit_sleep_ms=0"}
	term := terminal.Start(t, cmd)
	term.AwaitOutput("\x1b[?2026l")
	return fake, term, cmd.Dir
}

func TestReports(t *testing.T) {
	type exchange struct{ input, report string }
	for name, tc := range map[string]struct {
		flags []string
		steps []exchange
		want  string
	}{
		"answer":            {nil, []exchange{{"hello\r", "done"}}, "idle working done"},
		"interrupt":         {nil, []exchange{{"[[sh sleep 99]]\r", "working"}, {"\x1b", "idle"}}, "idle working idle"},
		"queue":             {nil, []exchange{{"[[sleep 1s]]\r[[error server]]\r", "error"}}, "idle working working error"},
		"question":          {nil, []exchange{{"[[ask Tabs?]]\r", "blocked/question"}, {"yes\r", "done"}}, "idle working blocked/question working done"},
		"allowed":           {nil, []exchange{{"[[permission May I?]]\r", "blocked/permission"}, {"\r", "done"}}, "idle working blocked/permission working done"},
		"refused":           {nil, []exchange{{"[[permission May I?]]\r", "blocked/permission"}, {"n", "idle"}}, "idle working blocked/permission idle"},
		"logged out":        {nil, []exchange{{"[[error auth]]\r", "blocked/auth"}}, "idle working blocked/auth"},
		"bad script":        {nil, []exchange{{"[[sleep soon]]\r", "error"}}, "idle working error"},
		"exit":              {nil, []exchange{{"[[exit]]\r", "clear"}}, "idle working clear"},
		"background":        {nil, []exchange{{"[[background 1ms]] [[exit]]\r", "clear"}}, "idle working working/background done working clear/background clear"},
		"hidden background": {[]string{"-hide-background"}, []exchange{{"[[background 1ms]] [[exit]]\r", "clear"}}, "idle working done working clear"},
		"menu":              {[]string{"-menu"}, []exchange{{"lost\r", "idle"}}, "idle"},
		"menu on paste":     {[]string{"-menu-on-paste"}, []exchange{{"\x1b[200~lost\x1b[201~", "clear"}}, "idle clear"},
		"dialog":            {[]string{"-dialog"}, []exchange{{"", "blocked"}, {"\r", "idle"}}, "blocked idle"},
	} {
		t.Run(name, func(t *testing.T) {
			_, term, _ := start(t, tc.flags...)
			for _, step := range tc.steps {
				term.Send(step.input)
				term.AwaitReport(step.report)
			}
			if got := strings.Join(term.Reports(), " "); got != tc.want {
				t.Errorf("reports are %q, want %q", got, tc.want)
			}
		})
	}
}

func TestLogsALargePasteWhole(t *testing.T) {
	fake, term, _ := start(t, "-no-status", "-hint", "Try this")
	term.AwaitOutput("\x1b[2mTry this")
	text := strings.Repeat("héllo 世界\r\n", 8000)
	term.Send("\r")
	term.Submit(text)
	term.AwaitOutput("Received.")
	if !slices.Equal(fake.Prompts(), []string{strings.ReplaceAll(text, "\r", "")}) {
		t.Errorf("logged %d prompts, want the one pasted", len(fake.Prompts()))
	}
	if fake.Received() != "\r\x1b[200~"+text+"\x1b[201~\r" {
		t.Error("the bytes logged are not those sent")
	}
	if reports := term.Reports(); reports != nil {
		t.Errorf("reported %q", reports)
	}
}

func TestLosesInput(t *testing.T) {
	for flag, screen := range map[string]string{"-ignore-enter=1h": "❯ pastedtyped", "-drop-pastes=1": "❯ typed"} {
		t.Run(flag, func(t *testing.T) {
			fake, term, _ := start(t, flag)
			term.Submit("pasted")
			term.Send("typed")
			testkit.Eventually(t, screen, func() bool { return strings.Contains(term.Screen(), screen) })
			term.AwaitReport("idle")
			if prompts := fake.Prompts(); prompts != nil {
				t.Errorf("submitted %q", prompts)
			}
		})
	}
}

func TestRepaintsAtAnySize(t *testing.T) {
	_, term, _ := start(t)
	term.Resize(1, 1)
	term.Submit("hello")
	term.AwaitReport("done")
	term.Resize(33, 10)
	term.AwaitOutput("m" + strings.Repeat("─", 33) + "\x1b")
}

func TestFollowsABriefingWithNoGitIdentity(t *testing.T) {
	_, term, dir := start(t)
	briefing := filepath.Join(dir, ".muster/brief/r1.md")
	if err := os.MkdirAll(filepath.Dir(briefing), 0o777); err != nil {
		t.Fatal(err)
	}
	text := "# Add a flag\n\n```script turn=2\nedit add-a-flag.txt turn 1 => it's fixed\ncommit Fix\nsh git log --format=%an:%s\n```\n" +
		"Run `/bin/echo finish --status done`."
	if err := os.WriteFile(briefing, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	term.Submit("[[sh git init -q]]")
	term.Submit("Follow " + briefing + " [m1]")
	term.Submit("Follow " + briefing + " [m2]")
	term.AwaitOutput("Scripted agent:Add a flag")
	term.AwaitOutput("finish --status done --summary Wrote add-a-flag.txt")
	if got, _ := os.ReadFile(filepath.Join(dir, "add-a-flag.txt")); string(got) != "Add a flag (it's fixed)\n" {
		t.Errorf("the file holds %q", got)
	}
}
