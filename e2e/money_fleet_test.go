package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"muster/internal/store/record"
	"muster/internal/testkit/clis"
	"muster/internal/testkit/sandbox"
	"muster/internal/work/question"
)

func TestRealFleetGoesFromBriefToLandedFeaturesThroughAStormAndAQuestion(t *testing.T) {
	t.Parallel()
	url, _ := storm(t)
	s := sandbox.New(t, sandbox.WithCLI(clis.Claude), sandbox.WithCLI(clis.Codex), sandbox.WithCLI(clis.Pi1), stormyClaude(url), sandbox.WithSettings(`
[seats]
planner = { agent = "claude" }
coder = { agent = "stormy", fallback = "codex" }
reviewer = { agent = "pi" }
[providers]
backoff = "10ms"
[roles.plan]
interval = "1h"`))

	asking := sandbox.Script("role=feature turn=1", tabsOrSpaces) + probesSay(forTabs, forTabs) +
		sandbox.Script("role=feature turn=2", "write lists.txt Indented", "commit Render lists", "finish done Rendered lists")
	description, err := json.Marshal(asking)
	if err != nil {
		t.Fatal(err)
	}
	// With its fences escaped, the feature's script passes through the planner's.
	plan := fmt.Sprintf(`propose {"tasks": [{"key": "a", "title": "Render headings"}, {"title": "Render lists", "after": ["a"], "description": %s}]}`,
		strings.ReplaceAll(string(description), "`", `\u0060`))
	s.Muster("init", "Build a Markdown-to-HTML CLI"+sandbox.Script("role=plan", plan)).OK()
	s.Muster("fleet", "start", "--for", "8h", "--land", "merge").OK()
	// One at a time, as the whole may take longer than one wait allows.
	for landings := 1; landings <= 3; landings++ {
		awaitLandings(s, landings)
	}
	wantText(t, "the summary", s.Muster("fleet", "stop", "--wait").OK().Stdout, "3 landed")
	if !s.Exists("render-headings.txt") || !s.Exists("lists.txt") {
		t.Errorf("the checkout has only:\n%s", s.Git("ls-files"))
	}

	if q := questionsOf(s, "--all"); len(q) != 1 || q[0].By != question.ByProbes || q[0].Answer != "tabs" {
		t.Errorf("the questions are %+v", q)
	}
	var did []string
	var used record.Usage
	for _, run := range runsOf(s) {
		did, used = append(did, run.Role+" "+run.By()+" "+string(run.Outcome)), used.Plus(run.Usage)
	}
	for _, want := range []string{"plan claude done", "feature stormy error", "feature codex (fallback for stormy) done", "reviewer pi done"} {
		if !slices.Contains(did, want) {
			t.Errorf("%q is not among the runs %q", want, did)
		}
	}
	report := reportOf(s)
	wantServed(t, s, used)
	wantServed(t, s, report.Total.Usage)
	wantServed(t, s, report.Today.Daily.Spent)
	if report.Work.Landings != 3 || len(report.Failures) != 1 || report.Failures[0].Reason != "rate_limit" || len(downgradesOf(s)) != 3 {
		t.Errorf("the report is %+v, with the downgrades %+v", report, downgradesOf(s))
	}
}
