package config

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"muster/fault"
	"muster/roles"
)

// harmless are the only keys that can neither run a command, loosen a gate nor
// spend money. Any other needs trust, so a key that is added later does too.
var harmless = []string{"base", "scrollback"}

// vetKeys goes by what is written, not by its value: an empty check or a zero
// budget would take the user's own away.
func vetKeys(path string, text []byte) error {
	var keys []string
	for _, e := range entries(text) {
		if key := e.key[0]; !slices.Contains(harmless, key) && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	if len(keys) == 0 {
		return nil
	}
	return fault.New(Untrusted, "%s sets %s, and this repository is not trusted", path, strings.Join(keys, ", ")).
		WithHint("read the file, then run `muster trust`")
}

// vetRoles refuses role files, which say what unattended agents do, how often and on which model.
func vetRoles(root string) error {
	dir := filepath.Join(root, roles.Dir)
	if files, _ := fs.Glob(os.DirFS(dir), "*.md"); len(files) > 0 {
		return fault.New(Untrusted, "%s has roles (%s), and this repository is not trusted", dir, strings.Join(files, ", ")).
			WithHint("read them, then run `muster trust`")
	}
	return nil
}

// typedByUser reports whether the project's file is just as the user's own edits left it.
func (from Sources) typedByUser(text []byte) bool {
	typed, err := os.ReadFile(from.Typed)
	return err == nil && bytes.Equal(text, typed)
}

// recordTyped vouches for an edit of the project's file, unless the file held something of someone else's.
func (from Sources) recordTyped(before, after []byte) error {
	// A file that does not parse shows no keys, and the edit may be what mends it.
	foreign := vetKeys("", before) != nil || decode("", before, new(Settings)) != nil
	if from.Root == "" || from.Typed == "" || foreign && !from.typedByUser(before) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(from.Typed), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(from.Typed, after, 0o600)
}
