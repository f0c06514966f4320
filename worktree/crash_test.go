package worktree_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"muster/internal/testkit/gitrepo"
	"muster/worktree"
)

// runStep is the body of a process that gets killed.
func runStep(step, dir, path string) int {
	ctx, w := context.Background(), worktree.Worktree{Path: path, Branch: "muster/t1"}
	r, err := worktree.Open(ctx, dir)
	if err == nil {
		switch step {
		case "create":
			_, _, err = r.Create(ctx, worktree.Spec{Path: w.Path, Branch: w.Branch, Start: "main"})
		case "advance":
			err = r.Advance(ctx, "main", "refs/tags/old", "refs/tags/new")
		case "remove":
			err = r.Remove(ctx, w)
		}
	}
	if err != nil {
		fmt.Println(err)
		return 1
	}
	return 0
}

// killingGit kills its caller at the chosen call, and then runs on as an orphan.
const killingGit = `#!/bin/sh
read -r left <"$CRASH_COUNT"
echo $((left - 1)) >"$CRASH_COUNT"
[ "$left" = 0 ] && kill -9 $PPID
exec "$REAL_GIT" "$@"
`

func TestStepsSurviveAKillAtEveryGitCall(t *testing.T) {
	t.Parallel()
	g, bin, spec := withSubmodule(t, gitrepo.New(t)), gitrepo.At(t, t.TempDir()), taskSpec(t)
	git, err := exec.LookPath("git")
	ok(t, err)
	bin.Write("git", killingGit)
	ok(t, os.Chmod(bin.Path("git"), 0o755))
	crashThrough := func(step string) {
		t.Helper()
		for call := 0; ; call++ {
			count := fmt.Sprint(step, call)
			bin.Write(count, fmt.Sprintln(call))
			cmd := exec.Command(os.Args[0], g.Dir, spec.Path)
			cmd.Env = []string{"PATH=" + bin.Dir + string(filepath.ListSeparator) + os.Getenv("PATH"), "TMPDIR=" + bin.Dir,
				"CRASH_STEP=" + step, "CRASH_COUNT=" + bin.Path(count), "REAL_GIT=" + git, "GOCOVERDIR=" + bin.Dir}
			out, err := cmd.CombinedOutput()
			if cmd.ProcessState.Exited() {
				if err != nil || call < 3 {
					t.Fatalf("%s after %d kills: %v: %s", step, call, err, out)
				}
				return
			}
		}
	}

	r, agent := open(t, g), gitrepo.At(t, spec.Path)
	crashThrough("create")
	equal(t, "files", agent.Read("lib/README.md")+agent.Status(), "# Project\n")
	agent.Commit("work", "done")
	ok(t, os.RemoveAll(spec.Path))
	crashThrough("create")
	equal(t, "restored files", agent.Read("work")+agent.Read("lib/README.md")+agent.Status(), "done# Project\n")

	g.Git("tag", "old")
	g.Git("tag", "new", merge(t, r, spec.Branch))
	crashThrough("advance")
	equal(t, "landed", g.Git("log", "-1", "--format=%s")+g.Read("work")+g.Status(), "Land muster/t1done")

	crashThrough("remove")
	equal(t, "left on disk", exists(spec.Path), false)
	equal(t, "worktrees beside the main one", strings.Count(g.Git("worktree", "list"), "\n"), 0)
	g.Git("fsck", "--strict")
}
