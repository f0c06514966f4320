package gitguard

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"muster/worktree"
)

// view is a stand-in for git's folder that lasts for one command. Nearly all of it is links
// to the real one, so objects, branches and the index are shared as they change, and the
// kernel's limits hold. But it is a folder that git may write in, and its stash is not the user's:
//
//	config              includes the real one
//	packed-refs         a copy, less the stash
//	refs/stash          the worktree's own, with its log
//	worktrees/NAME/     HEAD, MERGE_HEAD, rebase-merge/ and the like
//
// git replaces and deletes the last two kinds, which a link would not pass on, so they are
// lent: copied in, and carried back when the view is closed.
type view struct {
	dir, gitDir string
	loans       []loan
	// held is the folder, open and locked for as long as the thin git or its git lives.
	held *os.File
}

const viewsName = "muster-views"

// sharedState are the entries of a worktree's git folder that git only changes through a link.
var sharedState = []string{"index", "logs", "refs", "modules", "info", "git-crypt", "lfs"}

func (g *Guard) views() string { return filepath.Join(g.GitDir, viewsName) }

func (g *Guard) openView() (_ *view, err error) {
	if err := os.MkdirAll(g.views(), 0o777); err != nil {
		return nil, err
	}
	v := new(view)
	if v.dir, err = os.MkdirTemp(g.views(), ""); err != nil {
		return nil, err
	}
	if v.held, err = hold(v.dir); err != nil {
		return nil, err
	}
	v.gitDir = filepath.Join(v.dir, "worktrees", filepath.Base(g.GitDir))
	var config settings
	config.set("include.path", filepath.Join(g.CommonDir, "config"))
	shareRefs := g.shareRefs
	if g.Reftable() {
		shareRefs = g.copyHead
	}
	if err := errors.Join(
		os.MkdirAll(v.gitDir, 0o777), os.MkdirAll(v.in("refs"), 0o777), os.MkdirAll(v.in("logs/refs"), 0o777),
		os.WriteFile(v.in("config"), []byte(g.Format+config.text()), 0o666),
		os.WriteFile(filepath.Join(v.gitDir, "commondir"), []byte("../..\n"), 0o666),
		// Were these two made in the view, they would go with it.
		link(g.CommonDir, v.dir, "lfs", "shallow"),
		linkAll(g.CommonDir, v.dir, "config", "refs", "logs", "worktrees", "reftable", "packed-refs", "packed-refs.lock", "packed-refs.new", "lfs", "shallow", "info"),
		// lefthook puts unstaged changes aside here while a hook runs.
		os.Mkdir(v.in("info"), 0o777), linkAll(filepath.Join(g.CommonDir, "info"), v.in("info")),
		shareRefs(v),
		v.lend(v.in("refs/stash"), filepath.Join(g.GitDir, worktree.OwnStash)),
		v.lend(v.in("logs/refs/stash"), filepath.Join(g.GitDir, "logs", worktree.OwnStash)),
		v.writeLoans(),
	); err != nil {
		return nil, errors.Join(err, os.RemoveAll(v.dir))
	}
	return v, nil
}

func (v *view) in(path string) string { return filepath.Join(v.dir, path) }

// shareRefs is for a repository that keeps its refs in files.
func (g *Guard) shareRefs(v *view) error {
	packed, err := os.ReadFile(filepath.Join(g.CommonDir, "packed-refs"))
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	} else if err == nil {
		if bytes.Contains(packed, []byte(" refs/stash\n")) {
			packed = regexp.MustCompile(`(?m)^[0-9a-f]+ refs/stash\n`).ReplaceAll(packed, nil)
		}
		err = os.WriteFile(v.in("packed-refs"), packed, 0o666)
	}
	return errors.Join(err,
		linkAll(filepath.Join(g.CommonDir, "refs"), v.in("refs"), "stash", "stash.lock"),
		linkAll(filepath.Join(g.CommonDir, "logs/refs"), v.in("logs/refs"), "stash", "stash.lock"),
		os.MkdirAll(filepath.Join(g.GitDir, "refs"), 0o777), os.MkdirAll(filepath.Join(g.GitDir, "logs"), 0o777),
		os.MkdirAll(filepath.Join(g.GitDir, "modules"), 0o777), link(g.GitDir, v.gitDir, sharedState...),
		v.lend(v.gitDir, g.GitDir, slices.Concat(sharedState, []string{viewsName, "commondir", "index.lock", "HEAD.lock"})...),
	)
}

// copyHead is for a reftable, which holds the user's stash with every other ref. Only
// the stash's commands come here, and they move no branch.
func (g *Guard) copyHead(v *view) error {
	in := command{options: []string{"--git-dir=" + g.GitDir}}
	commit, ref := g.ask(in, "rev-parse", "HEAD"), g.ask(in, "symbolic-ref", "-q", "HEAD")
	head := commit
	if ref != "" {
		head = "ref: " + ref
		if err := write(v.in(ref), []byte(commit+"\n")); err != nil {
			return err
		}
	}
	return errors.Join(write(filepath.Join(v.gitDir, "HEAD"), []byte(head+"\n")), link(g.GitDir, v.gitDir, "index", "modules", "info", "git-crypt", "config.worktree"))
}

func link(from, to string, names ...string) (err error) {
	for _, name := range names {
		err = errors.Join(err, os.Symlink(filepath.Join(from, name), filepath.Join(to, name)))
	}
	return err
}

func linkAll(from, to string, except ...string) (err error) {
	entries, _ := os.ReadDir(from) // a repository may keep no logs
	for _, entry := range entries {
		if !slices.Contains(except, entry.Name()) {
			err = errors.Join(err, link(from, to, entry.Name()))
		}
	}
	return err
}

func write(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o666)
}
