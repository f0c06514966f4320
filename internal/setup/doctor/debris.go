package doctor

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"muster/fault"
	"muster/worktree"
)

// staleAfter is longer than git holds a lock, unless a person is in its editor.
const staleAfter = time.Minute

// debris looks for what crashes, cleaners and people have left or taken.
func (v *visit) debris(ctx context.Context) {
	if v.repo == nil {
		return
	}
	v.locks()
	v.worktrees(ctx)
	v.orphans()
}

func (v *visit) locks() {
	common := v.repo.CommonDir
	_ = filepath.WalkDir(common, func(path string, entry fs.DirEntry, err error) error { // git reports what cannot be read
		if entry == nil {
			return err
		}
		if name := entry.Name(); entry.IsDir() && filepath.Dir(path) == common && name != "refs" && name != "reftable" && name != "worktrees" {
			return fs.SkipDir
		}
		if info, err := entry.Info(); err == nil && filepath.Ext(path) == ".lock" && time.Since(info.ModTime()) > staleAfter {
			v.flag("git lock", Failure, fault.New(worktree.GitLocked, "%s has been there since %s", path, info.ModTime().Format(time.DateTime)).
				WithHint("if no git command is running, a crash left it behind: delete it"))
		}
		return nil
	})
}

func (v *visit) worktrees(ctx context.Context) {
	if _, err := os.Stat(v.project.State); err != nil {
		return // muster has made none here, and listing them would make its folder
	}
	checkouts, err := v.repo.Checkouts(ctx)
	if err != nil {
		v.flag("worktree", Failure, err)
	}
	for _, c := range checkouts {
		task, ours := strings.CutPrefix(c.Branch, worktree.BranchPrefix)
		common, _ := worktree.Locate(c.Path)
		switch {
		case c.Branch == worktree.BoardBranch && c.Missing:
			v.flag("board", Warning, fault.New(worktree.Missing, "its checkout at %s was deleted or moved", c.Path).
				WithHint("run `muster task list`, which restores it"))
		case !ours:
		case c.Missing:
			v.flag("worktree", Warning, fault.New(worktree.Missing, "%s was deleted; its commits are on %s", c.Path, c.Branch).
				WithHint("`muster retry %s` makes it again, and `muster discard %[1]s` gives the task up", task))
		case common != v.repo.CommonDir:
			v.flag("worktree", Warning, fault.New(worktree.NotARepository, "%s is cut off, as the repository was moved or copied", c.Path).
				WithHint("run `muster server restart`, which mends that"))
		default:
			v.base(ctx, task, c)
		}
	}
}

// orphans finds the worktrees of an earlier repository at this path, which may hold the only copy of some work.
func (v *visit) orphans() {
	own := v.project.Data()
	projects := os.DirFS(filepath.Dir(own))
	links, _ := fs.Glob(projects, "*/*/.git") // the pattern is good
	var left []string
	for _, link := range links {
		tree := filepath.Join(filepath.Dir(own), filepath.Dir(link))
		if target, _ := fs.ReadFile(projects, link); filepath.Dir(tree) != own && strings.HasPrefix(string(target), "gitdir: "+v.repo.CommonDir+"/") {
			left = append(left, tree)
		}
	}
	if len(left) > 0 {
		v.flag("worktree", Warning, fault.New("orphaned_worktree", "an earlier repository at this path left %s", worktree.Name(left)).
			WithHint("if it was moved, run muster there; if it was deleted, copy out any work that you want, and delete the folder"))
	}
}
