package e2e

import (
	"strings"
	"testing"

	"muster/internal/testkit/clis"
	"muster/internal/testkit/sandbox"
)

func TestARefusedBranchLeavesTheFilesAlone(t *testing.T) {
	t.Parallel()
	eachGit(t, func(t *testing.T, s *sandbox.Sandbox) {
		s.Git("remote", "add", "origin", s.Root+"/remote.git")
		s.Git("update-ref", "refs/remotes/origin/theirs", "HEAD")
		agentRuns(t, s, `echo a >a.txt; git add a.txt; git commit -qm 'Add a'
			for mistake in 'checkout -b base main' 'checkout -qb fix/crash main' 'switch -cbase main' 'switch --create=base main' 'checkout --orphan new'; do
				git $mistake 2>&1 | grep '^muster: an agent may not make or rename branches'
			done
			git checkout theirs && exit 1
			[ -f a.txt ]; [ -z "$(git status --porcelain)" ]
			git checkout -q --detach main; git checkout -B muster/t1 muster/t1`).OK()
	})
}

func TestTheUserHearsWhatGitWasRefused(t *testing.T) {
	t.Parallel()
	for mistake, want := range map[string]string{
		"git push":                  "refused to let an agent push",
		"git checkout -b fix/crash": "ref that is not the task's",
		"git branch fix/crash":      "ref that is not the task's",
	} {
		s := sandbox.New(t)
		out := s.JSON("run", "Work"+sandbox.Script("", "sh "+mistake, "finish nothing Tried")).OK()
		wantText(t, "what the user is told of "+mistake, out.Stderr, want, "`confine.agents = false`")
	}
}

func TestRefusalsThatAreNotShownAreCounted(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t, sandbox.WithCLI(clis.Claude))
	out := s.JSON("run", "Work"+sandbox.Script("", "sh touch ~/a ~/b ~/c", "sh touch ~/d ~/e ~/f", "sh touch ~/g", "finish nothing Tried")).OK()
	wantText(t, "what the user is told", out.Stderr, s.Dir+"/e", "refused 2 more things")
}

func TestARefusedEditIsExplained(t *testing.T) {
	t.Parallel()
	clis.Each(t, func(t *testing.T, cli clis.CLI) {
		s := sandbox.New(t, sandbox.WithCLI(cli))
		out := s.JSON("run", "Work"+sandbox.Script("", "write "+s.Repo+"/a.txt a", "write b.txt b", "commit Add b", "finish done Added")).OK()
		want := "muster refused a write to " + s.Repo + "/a.txt"
		wantText(t, "what the model is told", strings.Join(s.Model.Record().Heard, "\n"), want, "use your own worktree")
		if wantText(t, "what the user is told", out.Stderr, want); strings.Count(out.Stderr, "muster refused") != 1 {
			t.Errorf("the user is told:\n%s", out.Stderr)
		}
	})
}
