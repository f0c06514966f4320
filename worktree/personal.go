package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// personalList is a file in a worktree's git directory that names the personal files copied into it.
const personalList = "muster-personal"

// toolFiles choose a project's tools and their environment. People often keep them out of git.
func toolFiles() []string {
	return []string{
		".envrc", ".envrc.local", ".envrc.private",
		"mise.toml", "mise.*.toml", ".mise.toml", ".mise.*.toml",
		".tool-versions", ".python-version", ".node-version", ".nvmrc", ".ruby-version",
	}
}

// copyPersonal copies the ignored files of the user's checkout that have these names, and notes which they were.
func (s *site) copyPersonal(ctx context.Context, names []string) error {
	files, err := s.repo.Git().In(s.from).IgnoredFiles(ctx, names...)
	if err != nil || len(files) == 0 {
		return err
	}
	if files, err = s.repo.copyIgnored(ctx, s.from, s.path, files); err != nil {
		return err
	}
	list := strings.Join(append(personalIn(s.path), files...), "\x00")
	return os.WriteFile(filepath.Join(s.gitDir(), personalList), []byte(list), 0o666)
}

// dropPersonal deletes the copies, which would otherwise outlast their originals in a worktree that is reused.
func (s *site) dropPersonal() error {
	root, err := os.OpenRoot(s.path)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, file := range personalIn(s.path) {
		_ = root.Remove(file) // a check may have deleted it
	}
	if err := s.unmark(personalList); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func personalIn(dir string) []string {
	at, err := locate(dir)
	if err != nil {
		return nil
	}
	list, _ := os.ReadFile(filepath.Join(at.gitDir, personalList)) // absent if nothing was copied
	return splitFields(string(list))
}

// IgnoredFiles lists ignored files. A bare name, which may have wildcards, counts in any folder that
// is not itself ignored, so node_modules is never entered. One with a slash is a file or folder from the top.
func (g Git) IgnoredFiles(ctx context.Context, names ...string) (files []string, err error) {
	list := []string{"ls-files", "-z", "--others", "--ignored", "--exclude-standard"}
	var bare, rooted []string
	for _, name := range names {
		switch clean := path.Clean(name); {
		case !strings.Contains(name, "/"):
			bare = append(bare, name)
		case inCheckout(clean) && exists(filepath.Join(g.dir, clean)):
			rooted = append(rooted, ":(literal)"+clean)
		}
	}
	if len(bare) > 0 {
		if files, err = g.Fields(ctx, append(list, "--directory")...); err != nil {
			return nil, err
		}
		files = slices.DeleteFunc(files, func(file string) bool { return !hasName(file, bare) })
	}
	if len(rooted) > 0 {
		under, err := g.Fields(ctx, slices.Concat(list, []string{"--"}, rooted)...)
		if err != nil {
			return nil, err
		}
		files = append(files, under...)
	}
	slices.Sort(files)
	return slices.DeleteFunc(slices.Compact(files), func(file string) bool { return strings.HasSuffix(file, "/") }), nil
}

func hasName(file string, patterns []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, path.Base(file)) // a malformed pattern names nothing
		return matches
	})
}

// inCheckout reports whether a clean relative path means the same place in every worktree.
func inCheckout(name string) bool {
	return filepath.IsLocal(name) && name != "." && !within(name, ".git")
}

// hooksFolder is core.hooksPath if that is relative, and so is looked for in each worktree anew.
func (g Git) hooksFolder(ctx context.Context) (string, error) {
	dir, err := g.lookup(ctx, "config", "--type=path", "core.hooksPath")
	if err != nil || dir == "" || filepath.IsAbs(dir) {
		return "", err
	}
	return path.Clean(dir), nil
}

// copyHooks copies the ignored files in the hooks' folder. git would skip missing hooks in silence.
func (s *site) copyHooks(ctx context.Context) error {
	dir, err := s.repo.Git().In(s.path).hooksFolder(ctx)
	if err != nil || dir == "" {
		return err
	}
	return s.copyPersonal(ctx, []string{"./" + dir})
}

// HooksLeftBehind says why the hooks of a checkout would not run in a worktree, or is empty if they would.
func (r *Repo) HooksLeftBehind(ctx context.Context, checkout string) string {
	dir, err := r.Git().In(checkout).hooksFolder(ctx)
	if err != nil || dir == "" || dir == "." || inCheckout(dir) || vacant(filepath.Join(checkout, dir)) {
		return ""
	}
	return fmt.Sprintf("your git hooks will not run in a worktree, from where core.hooksPath (%s) leads nowhere; make it absolute: %s",
		dir, filepath.Join(checkout, dir))
}

// Files lists those of a checkout's files whose names match a pattern: the tracked ones, and the personal ones that it was given.
func (g Git) Files(ctx context.Context, patterns ...string) ([]string, error) {
	args := []string{"ls-files", "-z", "--"}
	for _, pattern := range patterns {
		args = append(args, ":(glob)**/"+pattern)
	}
	files, err := g.Fields(ctx, args...)
	return append(files, slices.DeleteFunc(personalIn(g.dir), func(file string) bool { return !hasName(file, patterns) })...), err
}

// GitIn runs git in a folder, with an environment.
func GitIn(dir string, env []string) Git { return Git{dir: dir, env: env} }
