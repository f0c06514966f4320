package gitguard

import (
	_ "embed"
	"strconv"
	"strings"

	"muster/internal/site/shell"
)

// These run for every git command, and sh starts in a fifth of muster's time.
var (
	//go:embed git.sh
	thinSource string
	//go:embed hook.sh
	hookSource string
)

func (g *Guard) thinScript(o Options, personal string) string {
	return script(thinSource,
		"git", g.Git, "views", g.views(), "loans", loansFile, "worktree", g.Worktree,
		"checkout", o.Checkout, "home", o.Home, "personal", personal, "thin", shell.Quote(o.Thin...))
}

func (g *Guard) hookScript(own, changes string) string {
	return script(hookSource,
		"mode", string(g.Mode), "git", g.Git, "bin", g.Bin(), "hooks", own, "branch", "refs/heads/"+g.Branch,
		"views", g.views(), "in_checkout", strconv.FormatBool(g.inCheckout()), "changes", changes, "no_pushing", noPushing)
}

// script puts variables, given as names and values, before a source. Their prefix
// keeps them from replacing any that the caller has exported.
func script(source string, vars ...string) string {
	var text strings.Builder
	text.WriteString("#!/bin/sh\n")
	for i := 0; i < len(vars); i += 2 {
		text.WriteString("_m_" + vars[i] + "=" + shell.Quote(vars[i+1]) + "\n")
	}
	return text.String() + source
}
