package e2e

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"muster/internal/testkit/sandbox"
)

// serveAsOrdinaryUser starts the server in a namespace where it is user 1000, so that file modes bind it while the test stays root.
func serveAsOrdinaryUser(t *testing.T, s *sandbox.Sandbox) {
	t.Helper()
	start := s.Cmd("muster", "server", "start")
	ids := []syscall.SysProcIDMap{{ContainerID: 1000, HostID: 0, Size: 1}}
	start.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUSER, UidMappings: ids, GidMappings: ids}
	if out, err := start.CombinedOutput(); start.ProcessState == nil {
		t.Skipf("root cannot play an ordinary user here: %v", err)
	} else if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

func TestReadOnlyLitterFailsNoOtherTask(t *testing.T) {
	t.Parallel()
	sandbox.AsUser(t, readOnlyLitter)
}

func readOnlyLitter(t *testing.T) {
	const litter = "mkdir -p left/over cache/x && touch left/over/file cache/x/file && chmod 0 left/over && chmod 500 cache/x src"
	s := sandbox.New(t, sandbox.WithFiles(map[string]string{
		".gitignore": "cache/\n", "src/a": "",
		"check.sh": "set -e; rm -rf cache; touch src/b; test ! -e left; if [ -e bad ]; then " + litter + "; exit 1; fi\n",
	}), sandbox.WithSettings(`check = "sh check.sh"`))
	s.JSON("run", "First"+sandbox.Script("", "write bad x", "commit Break it", "finish done Broke it")+sandbox.Script("turn=2", "finish failed I give up")).Exits(1)
	run, _ := soleRun(t, s.JSON("run", "Second"+sandbox.Script("",
		"sh mkdir -p cache/y && touch cache/y/file && chmod 500 cache/y", "write good x", "commit Add it", "finish done Added")).OK())
	s.JSON("land", "t2").OK()
	s.Eventually("the worktree is gone, trash and all", func() bool {
		left, _ := filepath.Glob(run.Worktree + "*")
		return len(left) == 0
	})
}

func TestAnotherUsersLitterFailsNoOtherTask(t *testing.T) {
	t.Parallel()
	if os.Getuid() != 0 {
		t.Skip("only root can give a folder away")
	}
	s := sandbox.New(t, sandbox.WithSettings(`check = "test ! -e left"`))
	serveAsOrdinaryUser(t, s)
	giveAway := func(dir string) {
		if err := os.Chown(filepath.Dir(s.Write(dir+"/file", "")), 65534, 65534); err != nil {
			t.Fatal(err)
		}
	}
	s.Write(".git/info/exclude", "cache/\n")
	run, _ := soleRun(t, s.JSON("run", "First").OK())
	giveAway(filepath.Dir(run.Worktree) + "/check.1/left")
	s.JSON("run", "Second").OK()

	giveAway(run.Worktree + "/cache")
	s.JSON("land", "t1").OK()
	s.Eventually("the user hears of what is left", func() bool {
		return s.Exec("sh", "-c", "muster logs --task t1 | grep -q 'cannot be deleted'").Status == 0
	})
	if s.Exists(run.Worktree) || s.Exists(".git/worktrees/t1") {
		t.Error("the worktree is still there")
	}
}
