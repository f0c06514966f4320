package board

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"muster/internal/board/task"
	"muster/internal/testkit/gitrepo"
)

func TestHandEditsArePickedUpAndCommitted(t *testing.T) {
	f := open(t, gitrepo.New(t))
	f.add("one", "two")
	f.edit("tasks/fix-login.md", "Fix the login\n")
	f.edit("tasks/.t1.md.swp", "\x00")
	f.edit("tasks/t1.md", "\ufeff---\r\nstatus: Icebox\r\n---\r\n# uno\r\n")
	f.ok(os.Remove(f.Path("t2")))
	f.comesToList("t1:uno:icebox fix-login:Fix the login:planned")
	f.edit("notes/coder.md", "in a new folder")
	f.eventually("a commit", func() bool {
		return f.branchHas("tasks/t1.md", "uno") && f.branchHas("notes/coder.md", "folder") && !f.branchHas("tasks/t2.md", "")
	})
}

func TestAWriteBuildsOnAHandEditThatWasNotYetSeen(t *testing.T) {
	f := open(t, gitrepo.New(t))
	f.add("one")
	f.edit("tasks/t1.md", "# edited before")
	f.edit("tasks/t2.md", "# added before")
	f.move("t1", task.Active)
	f.add("three")
	f.lists("t1:edited before:active t2:added before:planned t3:three:planned")

	calls := 0
	_, err := f.Update("t1", func(t *task.Task) error {
		if calls++; calls == 1 {
			f.edit("tasks/t1.md", "# edited during")
		}
		t.Status = task.Testing
		return nil
	})
	f.ok(err)
	f.lists("t1:edited during:testing t2:added before:planned t3:three:planned")
}

func TestACorruptFileIsAnErrorUntilItIsMended(t *testing.T) {
	f := open(t, gitrepo.New(t))
	f.add("one", "two")
	f.edit("tasks/t2.md", "---\nstatus: planned\nwave: soon\n---\n# two\n")
	f.comesToList(`.muster/board/tasks/t2.md:3: wave: "soon" is not a whole number`)
	_, err := f.Update("t2", func(*task.Task) error { return nil })
	f.fails(err, Corrupt, "t2.md:3")
	f.move("t1", task.Active)
	f.ok(f.Close())

	f = open(t, f.git)
	_, err = f.Epics()
	f.fails(err, Corrupt, "t2.md:3")
	f.edit("tasks/t2.md", "# two\n")
	f.comesToList("t1:one:active t2:two:planned")
}

func TestALinkIsNotFollowed(t *testing.T) {
	f := open(t, gitrepo.New(t))
	f.add("one")
	f.ok(os.Symlink(f.git.Path("README.md"), f.Path("t2")))
	f.comesToList(".muster/board/tasks/t2.md:1: this is not a regular file")
	f.ok(f.Remove("t2"))
	f.lists("t1:one:planned")
}

func TestADeletedCheckoutComesBack(t *testing.T) {
	const want = "t1:one:planned t2:two:active"
	for name, damage := range map[string]func(*fixture){
		"all at once": func(f *fixture) { f.ok(os.Rename(f.Dir(), filepath.Join(f.t.TempDir(), "bin"))) },
		"slowly": func(f *fixture) {
			f.ok(os.Remove(f.Path("t2")))
			f.comesToList("t1:one:planned")
			f.ok(os.Rename(filepath.Dir(f.Dir()), filepath.Join(f.t.TempDir(), "bin")))
		},
		"while closed": func(f *fixture) {
			f.ok(f.Close())
			f.ok(os.RemoveAll(f.Dir()))
			*f = *open(f.t, f.git)
		},
		"by git": func(f *fixture) {
			f.ok(f.Close())
			f.git.Git("worktree", "remove", "--force", f.Dir())
			*f = *open(f.t, f.git)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := open(t, gitrepo.New(t))
			f.add("one", "two")
			f.move("t2", task.Active)
			damage(f)
			f.ok(f.Flush(t.Context()))
			f.lists(want)
			if !exists(f.Path("t2")) || !f.branchHas("tasks/t2.md", "active") || f.Foreign() {
				t.Fatal("t2 was not restored")
			}
			f.edit("tasks/t3.md", "three")
			f.comesToList(want + " t3:three:planned")
		})
	}
}

func TestACheckoutDeletedUnderARunningBoardComesBackUnasked(t *testing.T) {
	f := open(t, gitrepo.New(t))
	f.add(strings.Fields(strings.Repeat("x ", 200))...)
	want := f.listing()
	f.git.Git("clean", "-xfd")
	if !exists(f.Path("t1")) {
		t.Fatal("git clean removed the board")
	}
	_ = os.RemoveAll(f.Dir()) // Fails if the restore overtakes it.
	f.eventually("a restore", func() bool { return f.checkout.intact() && f.checkout.linked() && exists(f.Path("t200")) })
	f.comesToList(want)
}

func TestWhatWasLeftUncommittedIsCommittedAtOpen(t *testing.T) {
	f := open(t, gitrepo.New(t))
	f.add("one")
	f.ok(f.Close())
	f.edit("tasks/t1.md", "# written just before a crash")
	f = open(t, f.git)
	f.eventually("a commit", func() bool { return f.branchHas("tasks/t1.md", "crash") })
}

func TestACloneGetsTheBoardAsForeign(t *testing.T) {
	origin := open(t, gitrepo.New(t))
	origin.add("one")
	origin.ok(origin.Flush(t.Context()))

	f := open(t, origin.git.Clone())
	f.lists("t1:one:planned")
	if !f.Foreign() || origin.Foreign() || f.git.Status() != "" {
		t.Fatalf("foreign: clone %v, origin %v; status %q", f.Foreign(), origin.Foreign(), f.git.Status())
	}
	origin.add("two")
	origin.ok(origin.Flush(t.Context()))
	gitrepo.At(t, f.Dir()).Git("pull", "--ff-only")
	f.comesToList("t1:one:planned t2:two:planned")
	f.add("three")
	f.ok(f.Close())
	if !open(t, f.git).Foreign() {
		t.Fatal("a write made the board trusted")
	}
}

func TestABoardCommittedOnTheCodeBranchIsForeign(t *testing.T) {
	git := gitrepo.New(t)
	git.Commit(".muster/board/tasks/t1.md", "# planted")
	f := open(t, git.Clone())
	f.add("mine")
	if f.lists("t1:planted:planned t2:mine:planned"); !f.Foreign() {
		t.Fatal("the board is trusted")
	}
}

func TestACopiedRepositoryLeavesTheOriginalAlone(t *testing.T) {
	f := open(t, gitrepo.New(t))
	f.add("one")
	f.ok(f.Close())
	dir := gitrepo.TempDir(t)
	f.ok(os.CopyFS(dir, os.DirFS(f.git.Dir)))
	copied := open(t, gitrepo.At(t, dir))
	copied.add("two")
	f.ok(copied.Close())
	link := gitrepo.At(t, copied.Dir()).Git("rev-parse", "--absolute-git-dir")
	if !strings.HasPrefix(link, dir) || f.branchHas("tasks/t2.md", "") || !copied.branchHas("tasks/t2.md", "two") {
		t.Fatalf("the copy's board uses %s", link)
	}
}
