// Package confine has the kernel limit what a process and all its children may
// write and read: Landlock on Linux, and Seatbelt on macOS.
//
// It stops mistakes. Sockets, signals and the network stay within reach, and on Linux so do
// a file's mode and times. Call [Probe] before relying on it.
package confine

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Policy says what a confined process may touch. Each path is absolute, has no link in it
// (see [Real]), and stands for all that is beneath it.
type Policy struct {
	// Writable is all that may be written.
	Writable []string `json:"writable"`
	// Prefixes may be written too, with any ending. They count only where [HasPrefixes] is true.
	Prefixes []string `json:"prefixes,omitempty"`
	// ReadOnly are exceptions within Writable. Of the two lists, the longer path decides.
	ReadOnly []string `json:"read_only"`
	// Hidden are the files that may be neither read nor written.
	Hidden []string `json:"hidden"`
}

// Within reports whether path is dir, or beneath it.
func Within(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && dir != "" && (rest == "" || rest[0] == '/' || dir == "/")
}

// WithinAny reports whether path is one of dirs, or beneath one.
func WithinAny(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return Within(path, dir) })
}

// Holds reports whether dir is one of paths, or above one.
func Holds(dir string, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return Within(path, dir) })
}

// Real resolves the links in an absolute path, whose last parts need not exist.
func Real(path string) string {
	path = filepath.Clean(path)
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(Real(parent), filepath.Base(path))
	}
	return path
}

// AllowsWrite reports whether the policy lets a file be written or made.
func (p Policy) AllowsWrite(path string) bool {
	return slices.ContainsFunc(p.writeGrants(), func(g grant) bool { return Within(path, g.path) })
}

// grant is a file or a whole folder.
type grant struct {
	path  string
	isDir bool
}

func (p Policy) writeGrants() (grants []grant) {
	except := slices.Concat(p.ReadOnly, p.Hidden)
	for _, path := range p.Writable {
		if info, err := os.Stat(path); err == nil && !WithinAny(path, p.Hidden) {
			grants = carve(grants, grant{path, info.IsDir()}, except)
		}
	}
	return grants
}

func (p Policy) readGrants() []grant { return carve(nil, grant{"/", true}, p.Hidden) }

// carve adds grants for all of whole but the exceptions. Landlock cannot deny inside a
// grant, so a folder that holds an exception is given entry by entry, as it is now: what
// is put directly in it later is left out.
func carve(grants []grant, whole grant, except []string) []grant {
	switch {
	case slices.Contains(except, whole.path):
		return grants
	case !whole.isDir || !Holds(whole.path, except):
		return append(grants, whole)
	}
	entries, err := os.ReadDir(whole.path)
	if err != nil {
		// Some systems let nobody list /home. The way to each exception is still known.
		for _, path := range except {
			if rest, ok := strings.CutPrefix(path, strings.TrimSuffix(whole.path, "/")+"/"); ok && strings.Contains(rest, "/") {
				next, _, _ := strings.Cut(rest, "/")
				grants = carve(grants, grant{filepath.Join(whole.path, next), true}, except)
			}
		}
		return grants
	}
	for _, entry := range entries {
		// A link has the rights of what it points to, which may be an exception.
		if entry.Type()&os.ModeSymlink == 0 {
			grants = carve(grants, grant{filepath.Join(whole.path, entry.Name()), entry.IsDir()}, except)
		}
	}
	return grants
}
