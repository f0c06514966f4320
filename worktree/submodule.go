package worktree

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"muster/fault"
)

// clonedRef marks, in a worktree's copy of a submodule, the commit that it was cloned
// for. That came from elsewhere, though perhaps from no branch.
const clonedRef = "refs/muster/cloned"

type submodule struct {
	path, commit string
	name         string // empty if .gitmodules does not list it
	optOut       bool   // update = none
}

// submodules lists the gitlinks in a checkout's index.
func (g Git) submodules(ctx context.Context) ([]submodule, error) {
	entries, err := g.Fields(ctx, "ls-files", "--stage", "-z")
	if err != nil {
		return nil, err
	}
	subs := readGitlinks(entries)
	if len(subs) == 0 {
		return nil, nil
	}
	settings, err := g.Fields(ctx, "config", "-z", "--file", ".gitmodules", "--get-regexp", `^submodule\..*\.(path|update)$`)
	if err != nil && !saidNo(err) {
		return nil, err
	}
	nameSubmodules(subs, settings)
	return subs, nil
}

// readGitlinks reads records of the form "MODE ID STAGE\tPATH".
func readGitlinks(entries []string) (subs []submodule) {
	for _, entry := range entries {
		if rest, ok := strings.CutPrefix(entry, "160000 "); ok {
			commit, _, _ := strings.Cut(rest, " ")
			_, path, _ := strings.Cut(rest, "\t")
			subs = append(subs, submodule{path: path, commit: commit})
		}
	}
	return subs
}

// nameSubmodules reads records of the form "KEY\nVALUE". A name becomes a path, so it must not lead outside.
func nameSubmodules(subs []submodule, settings []string) {
	for _, setting := range settings {
		key, path, _ := strings.Cut(setting, "\n")
		name, isPath := strings.CutSuffix(strings.TrimPrefix(key, "submodule."), ".path")
		if i := slices.IndexFunc(subs, func(s submodule) bool { return s.path == path }); i >= 0 && isPath && filepath.IsLocal(name) {
			subs[i].name, subs[i].optOut = name, slices.Contains(settings, "submodule."+name+".update\nnone")
		}
	}
}

// gitIn runs git on a git directory whose checkout may be gone.
func (r *Repo) gitIn(gitDir string) Git {
	return r.Git().In(gitDir).WithoutHooks().WithVars("GIT_DIR="+gitDir, "GIT_WORK_TREE="+gitDir)
}

// populateSubmodules checks out dir's submodules, and theirs. from is the user's
// counterpart of dir, and stores are git directories that may hold its modules.
func (r *Repo) populateSubmodules(ctx context.Context, dir, from string, stores []string) error {
	if !exists(filepath.Join(dir, ".gitmodules")) {
		return nil
	}
	subs, err := r.Git().In(dir).submodules(ctx)
	if err != nil {
		return err
	}
	for _, sub := range subs {
		copies := []string{filepath.Join(from, sub.path, ".git")}
		for _, store := range stores {
			copies = append(copies, filepath.Join(store, "modules", sub.name))
		}
		copies = slices.DeleteFunc(copies, func(dir string) bool { return !exists(filepath.Join(dir, "HEAD")) })
		used, outsideSparse := len(copies) > 0, !exists(filepath.Join(dir, sub.path))
		if sub.name == "" || outsideSparse || sub.optOut && !used {
			continue
		}
		err := r.checkOutSubmodule(ctx, dir, sub, copies)
		switch {
		case err == nil:
			err = r.populateSubmodules(ctx, filepath.Join(dir, sub.path), filepath.Join(from, sub.path), copies)
		case !used && fault.Is(err, GitFailed):
			continue // Out of reach, and the user works without it too.
		}
		if err != nil {
			return fmt.Errorf("submodule %s: %w", sub.path, err)
		}
	}
	return nil
}

// checkOutSubmodule prefers a local copy that has the commit, which needs no network and
// has what the user has not pushed. It writes nothing to the shared configuration.
func (r *Repo) checkOutSubmodule(ctx context.Context, dir string, sub submodule, copies []string) error {
	at, err := locate(dir)
	if err != nil {
		return err
	}
	own := filepath.Join(at.gitDir, "modules", sub.name)
	fresh := !exists(own)
	git := r.Git().In(dir).WithoutHooks().WithConfig("submodule." + sub.name + ".active=true")

	const allowLocal = "protocol.file.allow=always"
	local := slices.IndexFunc(copies, func(dir string) bool {
		return r.gitIn(dir).do(ctx, "cat-file", "-e", sub.commit) == nil
	})
	switch {
	case local >= 0 && fresh:
		git = git.WithConfig(allowLocal, "submodule."+sub.name+".url="+copies[local])
	case local >= 0:
		if err := r.gitIn(own).WithConfig(allowLocal).do(ctx, "fetch", "-q", "--no-recurse-submodules", copies[local], "+"+sub.commit+":"+clonedRef); err != nil {
			return err
		}
	}
	if err := git.do(ctx, "submodule", "--quiet", "update", "--checkout", "--force", "--", literal(sub.path)); err != nil {
		return err
	}
	if !fresh {
		return git.In(filepath.Join(dir, sub.path)).do(ctx, "clean", "-ffdq")
	}
	if local >= 0 {
		// An agent's push must go where the user's would.
		url, err := r.gitIn(copies[local]).lookup(ctx, "config", "remote.origin.url")
		if err == nil && url != "" {
			err = r.gitIn(own).do(ctx, "config", "--", "remote.origin.url", url)
		}
		if err != nil {
			return err
		}
	}
	return r.gitIn(own).do(ctx, "update-ref", clonedRef, sub.commit)
}

// proveModulesStored fails if a module under a worktree's git directory has a commit
// that neither its remotes nor the main worktree's copy has.
func (r *Repo) proveModulesStored(ctx context.Context, gitDir, mainGitDir string) error {
	modules := filepath.Join(gitDir, "modules")
	if !exists(modules) {
		return nil
	}
	return filepath.WalkDir(modules, func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if _, ok := asGitDir(dir); !ok {
			return nil
		}
		name := strings.TrimPrefix(dir, modules+"/")
		mainCopy := filepath.Join(mainGitDir, "modules", name)
		if err := r.proveStored(ctx, name, dir, mainCopy); err != nil {
			return err
		}
		if err := r.proveModulesStored(ctx, dir, mainCopy); err != nil {
			return err
		}
		return fs.SkipDir
	})
}

func (r *Repo) proveStored(ctx context.Context, name, gitDir, mainCopy string) error {
	own, err := r.gitIn(gitDir).Output(ctx, "rev-list", "--ignore-missing", "HEAD", "--branches", "refs/stash",
		"--not", "--remotes", clonedRef)
	if err != nil || len(own) == 0 {
		return err
	}
	// This fails if the copy, or a commit, is absent, and prints those that no ref keeps.
	if loose, err := r.gitIn(mainCopy).WithInput(own).Run(ctx, "rev-list", "--stdin", "--not", "--all"); err == nil && loose == "" {
		return nil
	}
	return fault.New(UnsavedCommits, "the submodule %s has commits that are stored nowhere else, such as %.12s", name, own).
		WithHint("push them from %s, then try again", gitDir)
}
