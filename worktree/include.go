package worktree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// includeFile names, in .gitignore's syntax, the ignored files that a new worktree needs.
const includeFile = ".worktreeinclude"

// copyIncluded copies the files that includeFile names and git ignores.
func (r *Repo) copyIncluded(ctx context.Context, from, to string) error {
	files, err := r.included(ctx, from, from)
	if err != nil || len(files) == 0 {
		return err
	}
	if _, err := r.copyIgnored(ctx, from, to, files); err != nil {
		return fmt.Errorf("%s: %w", includeFile, err)
	}
	return nil
}

// copyIgnored copies those of the files that the worktree to does not track, keeps them out of its commits, and returns them.
func (r *Repo) copyIgnored(ctx context.Context, from, to string, files []string) ([]string, error) {
	git := r.Git().In(to)
	tracked, err := git.Fields(ctx, "ls-files", "-z")
	if err != nil {
		return nil, err
	}
	files = without(files, tracked)
	root, err := os.OpenRoot(to)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	for _, file := range files {
		if err := errors.Join(ctx.Err(), copyEntry(from, root, file)); err != nil {
			return nil, fmt.Errorf("copying %s: %w", file, err)
		}
	}
	// The rule that ignores a file may itself be uncommitted, and so missing here.
	ignored, err := git.ignored(ctx, files)
	if err != nil {
		return nil, err
	}
	return files, r.hide(ctx, without(files, ignored)...)
}

// included lists the ignored files of the checkout dir that from's includeFile names.
func (r *Repo) included(ctx context.Context, from, dir string) ([]string, error) {
	patterns, err := readText(filepath.Join(from, includeFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	args := []string{"ls-files", "-z", "--others", "--ignored"}
	for _, pattern := range readPatterns(string(patterns)) {
		args = append(args, "--exclude="+pattern)
	}
	git := r.Git().In(dir)
	files, err := git.Fields(ctx, append(args, "--exclude=!/.git")...) // git wants at least one pattern.
	if err != nil {
		return nil, err
	}
	return git.ignored(ctx, slices.DeleteFunc(files, func(file string) bool {
		nestedRepository := strings.HasSuffix(file, "/")
		return nestedRepository || within(file, ".muster")
	}))
}

// readPatterns does what git does to the lines of a .gitignore, and not to patterns given as arguments.
func readPatterns(text string) (patterns []string) {
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(strings.TrimRight(line, "\r\n"), "\x00")
		pattern := strings.TrimRight(line, " ")
		if escapes := len(pattern) - len(strings.TrimRight(pattern, `\`)); escapes%2 == 1 && pattern != line {
			pattern += " "
		}
		if pattern != "" && pattern[0] != '#' {
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

// ignored returns those of files that git ignores.
func (g Git) ignored(ctx context.Context, files []string) ([]string, error) {
	var input strings.Builder
	for _, file := range files {
		input.WriteString("./" + file + "\x00") // A leading colon would be pathspec magic.
	}
	found, err := g.WithInput([]byte(input.String())).Fields(ctx, "check-ignore", "-z", "--no-index", "--stdin")
	if saidNo(err) {
		return nil, nil
	}
	for i, file := range found {
		found[i] = strings.TrimPrefix(file, "./")
	}
	return found, err
}

func without(all, some []string) []string {
	some = slices.Sorted(slices.Values(some))
	return slices.DeleteFunc(slices.Clone(all), func(s string) bool {
		_, found := slices.BinarySearch(some, s)
		return found
	})
}

// readText reads UTF-8, or UTF-16 with a byte order mark.
func readText(file string) ([]byte, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return data, err
}

func copyEntry(from string, to *os.Root, name string) error {
	if err := to.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	if err := to.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	target, err := os.Readlink(filepath.Join(from, name))
	if err != nil {
		return copyFile(filepath.Join(from, name), to, name)
	}
	// A relative link that leaves the checkout would dangle from the worktree.
	if reached := filepath.Join(filepath.Dir(name), target); !filepath.IsAbs(target) && !filepath.IsLocal(reached) {
		target = filepath.Join(from, reached)
	}
	return to.Symlink(target, name)
}

// copyFile keeps the mode, which guards secrets, and the time, by which git judges an index.
func copyFile(source string, to *os.Root, name string) error {
	in, err := os.Open(source)
	if err != nil {
		return err
	}
	defer in.Close()
	info, err := in.Stat()
	if err != nil {
		return err
	}
	out, err := to.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close(), to.Chtimes(name, info.ModTime(), info.ModTime()))
}
