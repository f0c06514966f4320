package e2e

import (
	"strings"
	"testing"

	"muster/internal/board/task"
	"muster/internal/work/github"
	"muster/worktree"
)

// recordingGH stands in for gh, as gh-pr-create(1) and gh-pr-view(1) describe it: create prints
// the URL and reads "--body-file -" from its input, and mergeCommit is null until the merge.
const recordingGH = `#!/bin/sh
printf '[%s]' "$@" >>~/gh.log; echo >>~/gh.log
case "$1 $2" in
"pr create")
	cat >~/gh.body
	git --git-dir ~/remote.git rev-parse -q --verify "refs/heads/$4" >/dev/null || { echo "no such head" >&2; exit 1; }
	test ! -e ~/gh.down || { echo "HTTP 502" >&2; exit 1; }
	echo "https://forge.example/pull/${4##*/t}" ;;
"pr view")
	case $3 in https:*) ;; *) echo "no pull requests found" >&2; exit 1 ;; esac
	if test -e ~/merged."${3##*/}"; then
		head=$(cat ~/merged."${3##*/}")
		echo '{"headRefOid":"'$head'","mergeCommit":{"oid":"'$head'"},"state":"MERGED","url":"'$3'"}'
	elif test -e ~/closed."${3##*/}"; then
		echo '{"mergeCommit":null,"state":"CLOSED","url":"'$3'"}'
	else
		echo '{"mergeCommit":null,"state":"OPEN","url":"'$3'"}'
	fi ;;
*) exit 1 ;;
esac
`

// addRemote gives the repository a bare origin, and the user the recording gh.
func (p planBox) addRemote() {
	p.Git("init", "-q", "--bare", p.home("remote.git"))
	p.Git("remote", "add", "origin", p.home("remote.git"))
	p.Git("push", "-qu", "origin", "main")
	p.Write(p.home("gh"), recordingGH)
	p.Exec("install", p.home("gh"), p.Bin+"/gh").OK()
}

func (p planBox) remote(args ...string) string { return p.In(p.home("remote.git")).Git(args...) }

func TestLandingPushesOnlyWhenAsked(t *testing.T) {
	p := newPlanBox(t, "")
	p.add("Quiet", "")
	p.JSON("run", "--all", "--push").Fails(worktree.NoRemote)
	p.addRemote()
	before := p.remote("for-each-ref")
	p.runAll(0)
	p.same("the remote", p.remote("for-each-ref"), before)

	p.add("Pushed", "")
	p.Muster("run", "--all", "--land", "merge", "--push").OK()
	branch := p.landed("t2").Task.Branch
	p.same("the pushed files", p.remote("ls-tree", "-r", "--name-only", branch), "README.md\npushed.txt\nquiet.txt")
	p.same("the remote's base", p.remote("rev-parse", "main"), p.history()[0])
}

func TestLandingByPullRequest(t *testing.T) {
	p := newPlanBox(t, "")
	p.addRemote()
	p.add("Quote $(this)", p.commits("", "write one.txt x"))
	p.add("Follows", "", "--after", "t1")
	p.Muster("run", "--all", "--land", "pr").OK()
	d := p.is("t1", task.Ready, "", "pull request is open")
	p.same("the URLs", d.Task.PR+" "+p.show("t2").Task.PR, "https://forge.example/pull/1 https://forge.example/pull/2")
	first, _, _ := strings.Cut(p.Read(p.home("gh.log")), "\n")
	p.same("gh's arguments", first, "[pr][create][--head]["+d.Task.Branch+"][--base][main][--title][Quote $(this)][--body-file][-]")
	p.same("the pushed files", p.remote("ls-tree", "-r", "--name-only", d.Task.Branch), "README.md\none.txt")
	p.same("commits on the base", len(p.history()), 1)
	p.same("its worktree is left", p.Exists(d.Runs[0].Worktree), true)
	p.same("agents", p.JSON("agent", "list").Field("agents.length"), 2)

	p.JSON("task", "edit", "t1", "--body", p.commits("", "write one.txt y")).OK()
	p.Muster("retry", "t1", "--wait", "-m", "Make it y").OK()
	p.same("the pushed file", p.remote("show", d.Task.Branch+":one.txt"), "y")
	p.same("pull requests", strings.Count(p.Read(p.home("gh.log")), "[create]"), 2)
	p.has(p.Read(p.home("gh.body")), "Wrote follows.txt")

	merged := p.remote("rev-parse", d.Task.Branch)
	p.Write(p.home("merged.1"), merged)
	p.reaches("t1", task.Done, "")
	p.same("landed", p.show("t1").Task.Landed, merged)
	p.same("its worktree is left", p.Exists(d.Runs[0].Worktree), false)
	p.is("t2", task.Ready, "", "")
}

func TestPullRequestThatEndsWithoutTheWorkGoesToAPerson(t *testing.T) {
	p := newPlanBox(t, "")
	p.addRemote()
	p.add("Merged early", "")
	p.add("Closed", "")
	p.Muster("run", "--all", "--land", "pr").OK()
	pushed, tree := p.remote("rev-parse", "muster/t1"), p.tree("t1")
	tree.Write("late.txt", "late")
	tree.Commit("Late")
	p.Write(p.home("merged.1"), pushed)
	p.Write(p.home("closed.2"), "")
	p.reaches("t1", task.Ready, task.NeedsReview)
	p.reaches("t2", task.Ready, task.NeedsReview)
	p.is("t1", task.Ready, task.NeedsReview, "without its latest commits")
	p.is("t2", task.Ready, task.NeedsReview, "closed")
}

func TestLandingReportsAFailedPullRequest(t *testing.T) {
	p := newPlanBox(t, "")
	p.addRemote()
	p.add("Work", "")
	p.Write(p.home("gh.down"), "")
	p.Muster("run", "--all", "--land", "pr").Exits(1)
	p.is("t1", task.Ready, task.Failed, "HTTP 502")
	p.Exec("rm", p.home("gh.down")).OK()
	p.Muster("land", "t1", "--mode", "pr").OK()
	p.same("the URL", p.show("t1").Task.PR, "https://forge.example/pull/1")

	p.Exec("rm", p.Bin+"/gh").OK()
	if p.Exec("sh", "-c", "command -v gh").Status != 0 {
		p.JSON("land", "t1", "--mode", "pr").Fails(github.Failed)
	}
}
