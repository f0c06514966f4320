package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"muster/internal/api"
	"muster/internal/board/task"
	"muster/internal/store/record"
	"muster/internal/testkit/clis"
	"muster/internal/testkit/sandbox"
	"muster/internal/work/question"
)

func questionsOf(s *sandbox.Sandbox, flags ...string) []question.Question {
	return sandbox.Result[api.Questions](s.JSON(append([]string{"questions"}, flags...)...).OK()).Questions
}

// asks is a task whose author takes one step, and on its next turn commits the briefing that it then has.
func asks(step string) string {
	return "Indent" + sandbox.Script("role=coder turn=1", step) +
		sandbox.Script("role=coder", `sh cp "$MUSTER_BRIEF" heard.txt`, "commit Indent", "finish done Indented")
}

func probesSay(research, premise string) string {
	return sandbox.Script("role=probe-research", "finish nothing "+research) + sandbox.Script("role=probe-premise", "finish nothing "+premise)
}

func heard(s *sandbox.Sandbox) string {
	now, _, _ := strings.Cut(s.Git("show", "muster/t1:heard.txt"), "## The task")
	return now
}

const (
	tabsOrSpaces = "finish question Tabs or spaces?"
	forTabs      = "answer: tabs; smallest: spaces; confidence: high; stakes: low; because: gofmt"
	forSpaces    = "answer: Spaces; smallest: spaces; confidence: medium; stakes: low"
)

func TestQuestionIsSettledWithNoPerson(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		text, answers, answer string
		by                    question.Source
		status                question.Status
		probes                int
	}{
		"answers file":        {asks(tabsOrSpaces), "\ufeffor spaces: Three dots\r\n", "Three dots", question.ByFile, question.Answered, 0},
		"dialog and file":     {asks("ask Tabs or spaces?"), `{"t1": "Three dots"}`, "Three dots", question.ByFile, question.Answered, 0},
		"probes agree":        {asks(tabsOrSpaces) + probesSay(forTabs, forTabs), `{"colour": "red"}`, "tabs", question.ByProbes, question.Answered, 2},
		"dialog and probes":   {asks("ask Tabs or spaces?") + probesSay(forTabs, forTabs), "", "tabs", question.ByProbes, question.Answered, 2},
		"probes do not agree": {asks(tabsOrSpaces) + probesSay(forSpaces, forTabs), "", "spaces", question.Assumption, question.Open, 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := sandbox.New(t)
			run, _ := soleRun(t, s.JSON("run", c.text, "--answers", s.Write(s.Dir+"/answers", c.answers), "--parallel", "1").OK())
			wantOutcome(t, run, record.Done, "")
			wantText(t, "the briefing", heard(s), "You asked: Tabs or spaces?", c.answer)
			if q := questionsOf(s, "--all"); len(q) != 1 || q[0].Answer != c.answer || q[0].By != c.by || q[0].Status != c.status {
				t.Errorf("the questions are %+v", q)
			}
			if runs, agents, tasks := len(runsOf(s)), s.JSON("agent", "list").Field("agents.length"), s.JSON("task", "list").Field("tasks.length"); runs != 1+c.probes || agents != "1" || tasks != "1" {
				t.Errorf("there are %d runs, %s agents and %s tasks", runs, agents, tasks)
			}
			if trees := s.Git("worktree", "list"); strings.Contains(trees, "muster/t2") || strings.Contains(trees, "muster/t3") {
				t.Errorf("a probe's worktree is left:\n%s", trees)
			}
		})
	}
}

func TestQuestionHoldsItsTaskUntilAPersonAnswers(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		text, why string
		probes    int
	}{
		"high stakes":             {asks("finish question May I drop the users table?") + probesSay(forTabs, forTabs), "irreversible", 0},
		"a probe sees the stakes": {asks(tabsOrSpaces) + probesSay(forTabs, "answer: tabs; confidence: high; stakes: high"), "stakes high", 2},
		"probes know nothing":     {asks(tabsOrSpaces), "nothing to go on", 2},
		"probes hang or ask":      {asks("ask Tabs or spaces?") + sandbox.Script("role=probe-research", "sleep 10m") + sandbox.Script("role=probe-premise", "permission May I"), "nothing to go on", 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := sandbox.New(t)
			if name == "probes hang or ask" {
				if err := s.AddSettings("[questions]\nprobe_time = '3s'"); err != nil {
					t.Fatal(err)
				}
			}
			run, held := soleRun(t, s.JSON("run", c.text).Exits(4))
			wantOutcome(t, run, record.Question, "")
			q := questionsOf(s)
			if held.Hold != task.Question || len(q) != 1 || !q[0].Holds || !strings.Contains(q[0].Why, c.why) || len(runsOf(s)) != 1+c.probes {
				t.Fatalf("the task is held %q, with the questions %+v", held.Hold, q)
			}
			s.JSON("questions", "answer", "1", "Three dots").OK()
			s.JSON("wait", "r1").OK()
			wantText(t, "the briefing", heard(s), "Three dots")
			if open := questionsOf(s); len(open) != 0 {
				t.Errorf("still open: %+v", open)
			}
		})
	}
}

func TestAQuestionIsSettledOnceThoughTheServerDiesAmongItsProbes(t *testing.T) {
	t.Parallel()
	p := openPlanBox(t, "")
	slow := sandbox.Script("role=probe-research", untilFile(p.Sandbox, "probed"), "finish nothing "+forTabs)
	running := p.Start("--json", "run", asks(tabsOrSpaces)+slow+probesSay(forTabs, forTabs))
	p.Eventually("a probe at work", func() bool {
		runs := runsOf(p.Sandbox, "--role", "probe-research")
		return len(runs) > 0 && runs[len(runs)-1].Delivered == 1 && !runs[len(runs)-1].Outcome.Final()
	})
	p.killServer()
	p.Write(p.Root+"/probed", "")
	running.Wait().OK()
	p.same("questions", len(questionsOf(p.Sandbox, "--all")), 1)
	p.same("agents", p.JSON("agent", "list").Field("agents.length"), 1)
	for _, run := range runsOf(p.Sandbox) {
		p.same("the end of "+run.ID, run.Outcome.Final(), true)
	}
}

func TestAnAgentThatKeepsAskingIsHeld(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	run, _ := soleRun(t, s.JSON("run", "Indent"+sandbox.Script("", tabsOrSpaces), "--answers", s.Write(s.Dir+"/answers", `"*": tabs`)).Exits(4))
	if run.Delivered != 2 {
		t.Errorf("it had %d turns", run.Delivered)
	}
}

func TestAnAnswerCorrectsWorkThatWentOnWithoutIt(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	s.JSON("run", asks(tabsOrSpaces)+probesSay(forTabs, forSpaces)).OK()
	s.JSON("questions", "answer", "1", "tabs").OK()
	s.JSON("wait", "r1").OK()
	wantText(t, "the briefing", heard(s), `went on with the answer "spaces"`)

	s.JSON("land", "t1").OK()
	follow := s.JSON("questions", "answer", "1", "Three dots").OK().Field("task")
	wantText(t, "the new task", s.Muster("task", "show", follow).OK().Stdout, "Three dots", "t1")
	s.JSON("questions", "answer", "7", "x").Fails(question.NotFound)
}

func TestAnswerSchemaAndBadAnswers(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	s.Muster("task", "add", "Indent").OK()
	var schema question.Schema
	if err := json.Unmarshal([]byte(s.Muster("run", "--all", "--print-answer-schema").OK().Stdout), &schema); err != nil || schema.Properties["t1"].Type != "string" {
		t.Errorf("the schema is %+v: %v", schema, err)
	}
	s.Muster("run", "--print-answer-schema").OK()
	for _, bad := range []string{"[1, 2]", "a: {b: c}", `a: ""`} {
		s.JSON("run", "--all", "--answers", s.Write(s.Dir+"/bad", bad)).Exits(2)
	}
	if runs := runsOf(s); len(runs) != 0 {
		t.Errorf("something ran: %+v", runs)
	}
}

func TestRealQuestionDialogIsDismissedAndAnswered(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t, sandbox.WithCLI(clis.Claude), sandbox.WithSettings("[agents.claude.permissions]\nask = ['--permission-mode', 'default', '--allowedTools=Bash']"))
	text := "Indent" + sandbox.Script("role=coder turn=1", "ask Tabs or spaces?") + sandbox.Script("role=coder turn=2", "finish nothing Fine") + probesSay(forTabs, forTabs)
	s.JSON("run", "--permissions", "ask", text).OK()
	if q := questionsOf(s, "--all"); len(q) != 1 || q[0].By != question.ByProbes || !strings.Contains(q[0].Text, "Tabs or spaces?") {
		t.Errorf("the questions are %+v", q)
	}
	wantServed(t, s, reportOf(s).Total.Usage)
}
