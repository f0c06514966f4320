// Package internal has no code. Its test holds the tree to the shape that docs/architecture.md gives it.
package internal

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// values are the packages of plain values and pure rules, which the API may name.
const values = `fault|printable|detect|panes/(keys|layout|screen)|internal/(base/\w+|board/task|store/record|spend/(audit|budget|provider)|work/question)`

// rules say what the packages that match from may not import, and why. Tests may import anything.
var rules = []struct{ from, banned, except, why string }{
	{`^(collect|confine|detect|dispatch|fault|markdown|panes|printable|roles|skills|worktree)`, `^internal/`, "", "top-level packages take plain values from their callers"},
	{`^internal/base/`, `.`, `^(fault|internal/base/)`, "a base package knows nothing of the rest"},
	// The API has Permissions and Turn from dispatch, and seats and tiers from roles, though both packages also act.
	{`^internal/api$`, `.`, `^(` + values + `|dispatch|roles)$`, "the API is a leaf, made of plain values"},
	{`^(` + values + `)$`, `.`, `^(` + values + `|roles)$`, "a package of values stands only on others"},
	{`^(` + values + `)$`, `^(os|net|database/sql)(/|$)`, "", "a package of values does not act"},
	// A front end has settings of its own, and the dashboard edits the settings' files.
	{`^internal/ui/`, `^internal/`, `^(` + values + `|internal/(api|config|ui/.*))$`, "a front end calls the API"},
	{`^internal/`, `^internal/ui/`, "", "only a front end draws"},
	{`^internal/`, `^internal/server`, "", "only the command starts a server"},
	{`^internal/(work|session|site|board|spend|store|config|api)`, `^internal/fleet`, "", "the fleet is a client of the engine"},
	{`^internal/(session|site|board$|board/(task|plan)|store|config)`, `^internal/work`, "", "the engine stands on these"},
	{`^internal/site`, `^internal/(session|board|store)`, "", "a site knows nothing of panes' places or of tasks"},
	{`^internal/fleet/schedule$`, `^(os|net|database/sql|internal/store$|worktree)`, "", "it decides, and does not act"},
	{`^(cmd|internal)/`, `^internal/testkit`, "", "the test kit is not shipped"},
}

func TestImportsPointOneWay(t *testing.T) {
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "muster/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, rule := range rules {
		from, banned, met := regexp.MustCompile(rule.from), regexp.MustCompile(rule.banned), false
		for line := range strings.Lines(string(out)) {
			paths := strings.Fields(line)
			pkg := strings.TrimPrefix(paths[0], "muster/")
			// A folder may use its own parts, and the test kit may use anything.
			if !from.MatchString(pkg) || banned.MatchString(pkg) && rule.except == "" || strings.HasPrefix(pkg, "internal/testkit") {
				continue
			}
			met = true
			for _, path := range paths[1:] {
				name, ours := strings.CutPrefix(path, "muster/")
				excepted := rule.except != "" && (!ours || regexp.MustCompile(rule.except).MatchString(name))
				if banned.MatchString(name) && !excepted {
					t.Errorf("%s imports %s, but %s", pkg, name, rule.why)
				}
			}
		}
		if !met {
			t.Errorf("no package matches %s", rule.from)
		}
	}
}

func TestTheTreeFitsInTheHead(t *testing.T) {
	entries, err := os.ReadDir(".")
	if err != nil {
		t.Fatal(err)
	}
	const most = 16
	if folders := len(entries) - 1; folders > most {
		t.Errorf("there are %d folders in internal, and %d at most can be taken in", folders, most)
	}
}
