package worktree

import (
	"os"
	"path/filepath"
	"strings"

	"muster/fault"
)

// location is where a directory stands in its repository. Paths are canonical.
type location struct {
	top       string // empty inside a git dir
	gitDir    string
	commonDir string
}

// Locate returns the canonical git common dir of the repository that holds dir. It is
// the same from every worktree. It starts no process and ignores GIT_DIR.
func Locate(dir string) (commonDir string, err error) {
	at, err := locate(dir)
	return at.commonDir, err
}

// Top returns the canonical top folder of the checkout that holds dir. It starts no process.
func Top(dir string) (string, error) {
	at, err := locate(dir)
	if err == nil && at.top == "" {
		err = fault.New(NotARepository, "%s is inside a git directory, not a checkout", dir).
			WithHint("change to a checkout, or make one with `git worktree add`")
	}
	return at.top, err
}

func locate(start string) (location, error) {
	dir, err := canonical(start)
	if err != nil {
		return location{}, fault.New(NotARepository, "no repository at %s: %w", start, err).
			WithHint("change to a folder of a git repository")
	}
	for here := dir; ; here = filepath.Dir(here) {
		dotGit := filepath.Join(here, ".git")
		target, linked := readPointer(dotGit, "gitdir: ")
		if !linked {
			target = dotGit
		}
		if at, ok := asGitDir(target); ok {
			at.top = here
			return at, nil
		}
		if linked {
			return location{}, fault.New(NotARepository, "%s points to %s, which is not a git directory", dotGit, target).
				WithHint("if the repository was moved, run `git worktree repair` in it")
		}
		if at, ok := asGitDir(here); ok {
			return at, nil
		}
		if here == filepath.Dir(here) {
			return location{}, fault.New(NotARepository, "%s is not in a git repository", dir).
				WithHint("change to a repository, or make one with `git init`")
		}
	}
}

func asGitDir(dir string) (location, bool) {
	if !exists(filepath.Join(dir, "HEAD")) {
		return location{}, false
	}
	gitDir, err := canonical(dir)
	if err != nil {
		return location{}, false
	}
	common, linked := readPointer(filepath.Join(gitDir, "commondir"), "")
	if !linked {
		common = gitDir
	}
	common, err = canonical(common)
	ok := err == nil && exists(filepath.Join(common, "objects")) && exists(filepath.Join(common, "refs"))
	return location{gitDir: gitDir, commonDir: common}, ok
}

// readPointer reads one of git's files that hold a path, absolute or relative to the file.
func readPointer(file, prefix string) (string, bool) {
	data, err := os.ReadFile(file)
	target, ok := strings.CutPrefix(strings.TrimRight(string(data), "\r\n"), prefix)
	if err != nil || !ok {
		return "", false
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(file), target)
	}
	return target, true
}

func canonical(path string) (string, error) {
	abs, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(abs)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
