package plan

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"muster/fault"
	"muster/internal/board/task"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func readText(content string) (Plan, error) {
	return readWith(func(d *draft) error { return d.readMarkdown(content) })
}

func readWith(read func(*draft) error) (Plan, error) {
	d := &draft{name: "plan.md"}
	if err := read(d); err != nil {
		return Plan{}, err
	}
	return d.finish()
}

// outlineOf gives each task as "title [status hold] wN <- prerequisites".
func outlineOf(p Plan) []string {
	var lines []string
	for _, t := range p.Tasks {
		text := t.Title
		if state := stateOf(t); state != "" {
			text += " [" + state + "]"
		}
		if t.Wave > 0 {
			text += fmt.Sprint(" w", t.Wave)
		}
		if len(t.After) > 0 {
			text += " <- " + strings.Join(t.After, "; ")
		}
		lines = append(lines, text)
	}
	return lines
}

func equal[T any](t testing.TB, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

var samples = map[string]struct {
	tasks    []string
	warnings int
}{
	"waves.md": {[]string{
		"Add the export query w1", "Document the format w1", "Write the CSV encoder w2 <- Task 1",
		"Escape formulas w2 <- Task 1; Task 4", "Verify everything w3 <- Task 1; Task 2; Task 4b",
	}, 3},
	"roadmap.md": {[]string{
		"Tokenise titles [done] w1", "Index bodies w1", "Search box w2 <- Index bodies", "Choose a protocol [done]", "Résumé upload über WebDAV",
	}, 0},
	"PLANS.md": {[]string{
		"Themes, part 1/3: colour tokens", "Themes, part 2/3: dark mode <- Themes, part 1/3: colour tokens",
		"Themes, part 3/3: theme editor [needs-replan] <- Themes, part 1/3: colour tokens; Themes, part 2/3: dark mode; Fonts, part 1/2: bundle one",
		"Telemetry upload [refused]", "Faster start", "Fonts, part 1/2: bundle one [done]",
	}, 0},
	"tasks.md": {[]string{
		"Create the project skeleton [done] w1", "Configure the linter w2", "Album model in src/album.ts w3", "Album store w4 <- T003", "Album page w5 <- T002; T003a",
	}, 0},
	"test-first.md": {[]string{"Token bucket w1", "Remove the old limiter w2", "Release notes [done] w3"}, 0},
	"backlog":       {[]string{"Store notes [done]", "Name files", "Export notes <- task-1; task-2", "Import notes [icebox]"}, 2},
	"kanbango":      {[]string{"Due dates [done]", "Calendar feed", "Share a board"}, 1},
}

func TestSamples(t *testing.T) {
	for name, want := range samples {
		t.Run(name, func(t *testing.T) {
			p := must(Read(filepath.Join("testdata", name)))
			equal(t, want.tasks, outlineOf(p))
			equal(t, want.warnings, len(p.Warnings))
		})
	}
}

func TestSamplesAsPeopleSaveThem(t *testing.T) {
	for variant, change := range map[string]func(string) string{
		"crlf and bom": func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
		"utf-16": func(s string) string {
			return must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s))
		},
		"upper case":   strings.ToUpper,
		"lower case":   strings.ToLower,
		"bullets":      strings.NewReplacer("\n- ", "\n+ ", "\n* ", "\n- ", "\n  - ", "\n  * ").Replace,
		"a title":      func(s string) string { return "# Q3 work\n\nExported on Monday.\n\n" + s },
		"front matter": func(s string) string { return "---\ndescription: a plan\n---\n" + s },
		"no bold":      strings.NewReplacer("**Wave:**", "Wave:", "**Blocked by:**", "Blocked by:", "**Blocks:**", "__Blocks__:").Replace,
		"plain dashes": strings.NewReplacer("–", "-", "—", "-").Replace,
		"colour codes": strings.NewReplacer("\n", "\x1b[0m\n\x1b[32m").Replace,
		"hard spaces":  strings.NewReplacer(" ", "\u00a0", "\n", " \n").Replace,
	} {
		for name, want := range samples {
			if filepath.Ext(name) != ".md" {
				continue
			}
			t.Run(variant+"/"+name, func(t *testing.T) {
				path := filepath.Join(t.TempDir(), name)
				must(0, os.WriteFile(path, []byte(change(string(must(os.ReadFile("testdata/"+name))))), 0o600))
				equal(t, strings.ToLower(strings.Join(want.tasks, "\n")), strings.ToLower(strings.Join(outlineOf(must(Read(path))), "\n")))
			})
		}
	}
}

func TestATaskKeepsItsTextAndGetsTheRestAsContext(t *testing.T) {
	p := must(Read("testdata/waves.md"))
	equal(t, []string{"billing/query.go"}, p.Tasks[0].Files)
	equal(t, []task.Check{{Run: "go test ./billing", Expect: "passes"}}, p.Tasks[0].Checks)
	equal(t, []task.Step{{Text: "Write the query"}, {Text: "Commit"}}, p.Tasks[0].Steps)
	equal(t, nil, p.Tasks[4].Files)
	if text := p.Tasks[1].Description; !strings.HasPrefix(text, "**Wave:** 1") || !strings.HasSuffix(text, "```\n````") {
		t.Errorf("description: %q", text)
	}
	if text := p.Epics[0].Description; !strings.Contains(text, "**Goal:** customers") || !strings.Contains(text, "## Self-review") || strings.Contains(text, "query") {
		t.Errorf("context: %q", text)
	}
	p = must(Read("testdata/roadmap.md"))
	equal(t, "", p.Epics[1].Description)
	equal(t, task.Epic{ID: "search", Title: "Search", Description: "People cannot find old notes.", Source: task.Source{Key: "search"}}, p.Epics[0])
	equal(t, []task.Step{{Text: "strip markup"}, {Text: "pick a stemmer", Done: true}}, p.Tasks[1].Steps)
}

func TestOnlyChecksThatHoldAtTheEndAreKept(t *testing.T) {
	p := must(Read("testdata/test-first.md"))
	equal(t, []string{"limit/bucket.py", "app/(api)/route.py"}, p.Tasks[0].Files)
	equal(t, []task.Check{{Run: "pytest tests/test_bucket.py -v", Expect: "PASS"}}, p.Tasks[0].Checks)
	equal(t, []task.Check{
		{Run: "grep -rn OldLimiter .", Expect: "no matches"},
		{Run: "curl localhost:<port>/health", Expect: "returns 200"},
		{Expect: "hold F5 and see the notice", Manual: true},
	}, p.Tasks[1].Checks)
	equal(t, []string{"`take(0)` returns true"}, p.Tasks[1].Criteria)
	equal(t, []task.Check{{Run: "set -e\ncd docs\nmake html"}}, p.Tasks[2].Checks)
}

func TestWaysToWriteACheck(t *testing.T) {
	for text, want := range map[string][]task.Check{
		"**Acceptance:** `go vet ./...`":                                      {{Run: "go vet ./..."}},
		"**Acceptance:**\n- Run: `a`\n- Run: `b`\n- Expected: no matches":     {{Run: "a"}, {Run: "b", Expect: "no matches"}},
		"**Acceptance:**\n- Run: `a`\n  - Expected: fails until Task 2":       {{Run: "a", Expect: "fails until Task 2"}},
		"**Acceptance:**\n- Run: `a` → Expected: 3":                           {{Run: "a", Expect: "3"}},
		"**Acceptance:**\n- Run: test -f a.txt\n- Expected: passes":           {{Run: "test -f a.txt", Expect: "passes"}},
		"**Acceptance:**\n- Run: `a` (manual)":                                {{Run: "a", Manual: true}},
		"**Acceptance:**\n- Run: manual check in a browser\n- Expected: blue": {{Expect: "manual check in a browser: blue", Manual: true}},
		"**Acceptance (manual):**\n- Open the page":                           {{Expect: "Open the page", Manual: true}},
		"Run:\n```\n$ a b\n```\nExpected:\n```\nok 3\n```":                    {{Run: "a b", Expect: "ok 3"}},
		"**Step 1: Test**\n```sh\na b\n```\nExpected: PASS":                   {{Run: "a b", Expect: "PASS"}},
		"**Step 1: Test**\nRun: `a`\nExpected: FAIL":                          nil,
		"**Step 1: Ship**\nRun: `git push`\nExpected: ok":                     nil,
	} {
		if diff := cmp.Diff(want, must(readText("## Task 1: A\n\n" + text)).Tasks[0].Checks); diff != "" {
			t.Errorf("%q: %s", text, diff)
		}
	}
}

func TestCardsKeepEveryField(t *testing.T) {
	equal(t, task.Task{
		ID: "002", Title: "Calendar feed", Status: task.Planned, Epic: "sharing", Source: task.Source{Key: "2"},
		Description: "Publish due dates.", Specs: "RFC 5545.", InScope: []string{"Due dates"}, OutOfScope: []string{"Reminders"},
		Criteria: []string{"Opens in a calendar", "An empty board gives an empty feed"}, Checks: []task.Check{{Run: "npm test", Expect: "passes"}},
		Steps: []task.Step{{Text: "Pick a library", Done: true}, {Text: "Serve it: at /feed"}}, Notes: "Ask about time zones.",
	}, must(Read("testdata/kanbango/backlog")).Tasks[1])
	equal(t, task.Task{
		ID: "TASK-10", Title: "Export notes", Status: task.Planned, Epic: "sharing", Priority: 1, Source: task.Source{Key: "10"},
		Description: "One file a note.\n\n## Acceptance Criteria\n- [ ] #1 Titles become file names", Criteria: []string{"Titles become file names"},
	}, must(Read("testdata/backlog/tasks/task-10 - Export.md")).Tasks[0])
}

func TestLooseForms(t *testing.T) {
	const abc = "## Task 1: A\n## Task 2: B\n## Task 3: C\n"
	for text, want := range map[string]string{
		abc: "A w1 | B w2 | C w3",
		"# Task 1 — A\n#### TASK #2. B\nTask 3) C\n---\n":                                         "A w1 | B w2 | C w3",
		"**Task 1: A**\n\ntext\n\n**Task 2:** B\n":                                                "A w1 | B w2",
		"## Task 1: A\n### Task 1.1: a\n## Task 2: B\n## Task 1 notes":                            "A w1 | B w2",
		"## Step 1: A\n## Step 2: B":                                                              "A w1 | B w2",
		"## Task 1: A\nDepends on: none\n## Task 2: B\nDepends on: —":                             "A | B",
		"## Wave 0\n### Task 1: A\n### Task 2: B\n## Wave 1\n### Task 3: C":                       "A w1 | B w1 | C w2",
		"| Wave | Tasks |\n|-|-|\n| 1 | 1, 3 |\n| 2 | T2 |\n" + abc:                               "A w1 | B w2 | C w1",
		"| Task | Depends on |\n|-|-|\n| 1 | - |\n| 3 | 1 |\n" + abc:                              "A | B | C <- Task 1",
		abc + "**Depends on:** Tasks 1-2":                                                         "A | B | C <- Task 1; Task 2",
		abc + "**Depends on:** all previous tasks":                                                "A | B | C <- Task 1; Task 2",
		abc + "**Depends on:** Task 1 — unlike Task 2, Task 4":                                    "A | B | C <- Task 1",
		abc + "**Depends on:**\n- Task 1: the query\n- `B`":                                       "A | B | C <- Task 1; Task 2",
		abc + "**Wave:** 1 | **Blocked by:** T1 | **Blocks:** none\n---":                          "A w1 | B w1 | C w1 <- Task 1",
		abc + "Blocked by: None (can run with Task 2)\n**Status:** ✅ Done":                        "A w1 | B w2 | C [done] w3",
		"## Task 1: A\nWave: 1\nBlocked by: 2\n## Task 2: B\nWave: 2":                             "A w2 <- Task 2 | B w2",
		"## Task 1.1: A\n## Task 1.2: B\n## Task 2.1: C\nRequires: Tasks 1.x":                     "A | B | C <- Task 1.1; Task 1.2",
		"## Phase 1\n### Task 1: A\n## Phase 2\n### Task 1: B\n### Task 2: C (depends on Task 1)": "A w1 | B w2 | C w2 <- Task 1 (2)",
		"## Open\n### A (rarely)\n## Fixed\n### B\n":                                              "A (rarely) | B [done]",
		"# TODO\n## Todo\n- [ ] A\n## Done\n- [ ] B\n- [ ] ~~C~~":                                 "A | B [done] | C [cancelled]",
		"- [ ] T1 [P] A\n- [ ] T2 [P] B\n- [ ] T3 C":                                              "A w1 | B w1 | C w2",
		"## 1. Setup\n- [ ] 1.1 A\n- [ ] 1.2 B\n## 2. Core\n- [ ] 2.1 C":                          "A w1 | B w1 | C w2",
		"- [ ] T1 A\n- [ ] T2 B (depends on T1) in a/b.go":                                        "A | B in a/b.go <- T1",
		abc + "**After:** Task 1":                                                                 "A | B | C <- Task 1",
		abc + "Needs: 1, 2":                                                                       "A | B | C <- Task 1; Task 2",
		abc + "Write it. Depends on Task 2.":                                                      "A | B | C <- Task 2",
		abc + "Before: one\n\n**After:** as in Task 1":                                            "A w1 | B w2 | C w3",
		"1. A\n2. B (after 1)\n3. C depends on 2\n4. D, needs 1 and 3":                            "A | B <- A | C <- B | D <- A; C",
		"1. A\n1. B\n1. C\n   - requires 2":                                                       "A | B | C <- B",
		"1. A\n5. B\n6. C (after 5)":                                                              "A | B | C <- B",
		"## X\n1. [ ] A\n2. [ ] B (after 1)\n## Y\n1. [ ] C\n2. [ ] D (after 1)":                  "A | B <- A | C | D <- C",
		"1. A\n2. B (after 1 second)\n3. Drop it after 3.8":                                       "A | B (after 1 second) | Drop it after 3.8",
		"# Plan\n## Goals\n- speed\n## A\n- a\n- b\n## B\ntext\n## C\ntext":                       "A w1 | B w2 | C w3",
		"## Add it\n## Test it (after add it)":                                                    "Add it | Test it (after add it) <- Add it",
		"## Design\ntext\n## Tasks\n- A\n- B":                                                     "A | B",
		"## X\n- A\n## Y\n- B":                                                                    "A | B",
		"1. A\n2. B\n   - a step":                                                                 "A | B",
	} {
		p, err := readText(text)
		if got := strings.Join(outlineOf(p), " | "); err != nil || got != want {
			t.Errorf("%q:\ngot  %s %v\nwant %s", text, got, err, want)
		}
	}
}

func TestASectionThatGivesNoTaskIsNamed(t *testing.T) {
	for _, text := range []string{"## X\n- [ ] A\n## Notes\ntext", "## A\n## B\n## Notes\ntext", "## Todo\n- A\n## Notes\ntext"} {
		warnings := must(readText(text)).Warnings
		equal(t, `these sections gave no task: "Notes"`, warnings[len(warnings)-1])
	}
}

func TestRefusals(t *testing.T) {
	dir := t.TempDir()
	for _, c := range []struct {
		name, content string
		code          fault.Code
		message       string
	}{
		{"cycle.md", "## Task 1: A\nBlocked by: T2\nBlocks: T2\n## Task 2: B", task.Cyclic, "Task 1 → Task 2 → Task 1"},
		{"fenced.md", "Text.\n```\n## Task 1: A\n- [ ] B\n```\n<!--\n- [ ] C\n-->", Empty, "no tasks"},
		{"latin1.md", "- [ ] a\n- [ ] r\xe9sum\xe9", Invalid, "latin1.md:2: this is not UTF-8"},
		{"card.json", "{\n\"title\": \"a\",\n}", Invalid, "card.json:3:"},
		{"deep.md", strings.Repeat("> ", 1000), Invalid, "too deeply"},
		{"open.md", strings.Repeat("- ", 200) + "a" + strings.Repeat("\n", 10_000), Invalid, "too deeply"},
		{"huge.md", strings.Repeat("x", MaxSize+1), fault.TooLarge, "8 MiB"},
		{"many.md", strings.Repeat("- [ ] a\n", MaxTasks+1), fault.TooLarge, "10000 tasks"},
		{"dense.md", strings.Repeat("## Task 1: A\nDepends on: all\n", 700), fault.TooLarge, "prerequisites"},
	} {
		path := filepath.Join(dir, c.name)
		must(0, os.WriteFile(path, []byte(c.content), 0o600))
		if _, err := Read(path); !fault.Is(err, c.code) || !strings.Contains(err.Error(), c.message) {
			t.Errorf("%s: got %v, want %s with %q", c.name, err, c.code, c.message)
		}
	}
	if _, err := Read(filepath.Join(dir, "absent.md")); !fault.Is(err, NotFound) {
		t.Error(err)
	}
}

// Each text is tried as a plan, a Markdown card and JSON cards.
func FuzzRead(f *testing.F) {
	for _, pattern := range []string{"testdata/*.md", "testdata/*/*/*/*"} {
		for _, name := range must(filepath.Glob(pattern)) {
			f.Add(string(must(os.ReadFile(name))))
		}
	}
	f.Add("# 🚀\nShip it.")
	f.Add("#\nShip it.")
	f.Add(`[{"id": 1, "title": "One"}, {"id": "t2", "title": ["Two"], "depends_on": [1, null], "subtasks": ["a", {"text": "b"}]}]`)
	f.Fuzz(func(t *testing.T, content string) {
		for _, read := range []func(*draft) error{
			func(d *draft) error { return d.readMarkdown(content) },
			func(d *draft) error { return d.readMarkdownCard("card.md", content) },
			func(d *draft) error { return d.readJSON("cards.json", content) },
		} {
			if p, err := readWith(read); err == nil {
				checkWhole(t, p)
			}
		}
	})
}

func checkWhole(t *testing.T, p Plan) {
	ids := map[string]bool{}
	for _, task := range p.Tasks {
		if strings.TrimSpace(task.Title) == "" || ids[task.ID] {
			t.Fatalf("no title, or a repeated id: %+v", task)
		}
		ids[task.ID] = true
	}
	for _, task := range p.Tasks {
		for _, id := range task.After {
			if !ids[id] {
				t.Fatalf("%s comes after %q, which is not there", task.ID, id)
			}
		}
	}
}
