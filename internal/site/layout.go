package site

import (
	"os"
	"path/filepath"
	"slices"

	"muster/confine"
	"muster/internal/base/environ"
)

// layout is what must stay read-only for one user. Paths are real.
type layout struct {
	env environ.Env
	// closed are the checkouts, and git's and muster's own folders. Nothing in them can be granted.
	closed []string
	// closedAtTop are the home folder and those on PATH. A cache within one can be granted.
	closedAtTop []string
}

func (s *Site) layout(env environ.Env) layout {
	l := layout{env: env, closedAtTop: slices.DeleteFunc(resolve(env, append(filepath.SplitList(env.Get("PATH")), "~")...), missing)}
	closed := s.project.OwnFolders()
	if s.repo != nil {
		closed = slices.Concat(closed, s.repo.Folders())
	}
	home := resolve(env, "~")
	for _, path := range closed {
		// Some keep their home folder in git. Its caches are no part of that checkout.
		if path = confine.Real(path); confine.Holds(path, home) {
			l.closedAtTop = append(l.closedAtTop, path)
		} else if exists(path) {
			l.closed = append(l.closed, path)
		}
	}
	return l
}

func (l layout) readOnly() []string { return slices.Concat(l.closed, l.closedAtTop) }

func (l layout) forbids(path string) bool {
	return confine.WithinAny(path, l.closed) || slices.Contains(l.closedAtTop, path)
}

// writable resolves the setting of that name. A relative path is in the worktree at top, or leads out of it.
func (l layout) writable(setting []string, top string) (granted, ignored []string) {
	for _, entry := range setting {
		path := expand(entry, l.env)
		if path == "" || !filepath.IsAbs(path) && (top == "" || filepath.IsLocal(path)) {
			continue
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(top, path)
		}
		if path = confine.Real(path); l.forbids(path) {
			ignored = append(ignored, entry)
		} else {
			granted = append(granted, path)
		}
	}
	return granted, ignored
}

// sharedFolders are the caches and what the setting names. It makes those that are wanted, as only what exists can be granted.
func (l layout) sharedFolders(setting []string, top string) []string {
	granted, _ := l.writable(setting, top)
	caches, toMake := cacheFolders(l.env)
	for _, dir := range slices.Concat(toMake, granted) {
		if !l.forbids(dir) {
			_ = os.MkdirAll(dir, 0o700) // one that cannot be made, its program could not make either
		}
	}
	return slices.Concat(granted, caches)
}

// temporary are the shared temporary folders that hold nothing read-only. One that does is of no
// use in part, as no new file could be made in it.
func (l layout) temporary() []string {
	return slices.DeleteFunc(temporary(l.env), func(dir string) bool {
		return missing(dir) || l.forbids(dir) || confine.Holds(dir, l.readOnly())
	})
}

// policy grants some paths, less what is read-only, and own ones, which are granted whole.
func (l layout) policy(some, own []string) confine.Policy {
	own = slices.DeleteFunc(slices.Clone(own), missing)
	some = slices.DeleteFunc(slices.Clone(some), func(path string) bool { return missing(path) || l.forbids(path) })
	writable := slices.Concat(own, some, l.temporary(), devices())
	slices.Sort(writable)
	readOnly := slices.DeleteFunc(l.readOnly(), func(path string) bool { return confine.WithinAny(path, own) })
	slices.Sort(readOnly)
	return confine.Policy{Writable: slices.Compact(writable), ReadOnly: slices.Compact(readOnly)}
}

// withState adds a CLI's state. A folder of PATH in it is no exception, as its login could then not be replaced.
func (l layout) withState(p confine.Policy, s state) confine.Policy {
	paths := slices.DeleteFunc(slices.Clone(s.paths), l.forbids)
	p.Writable, p.Prefixes = slices.Concat(p.Writable, paths), s.prefixes
	p.ReadOnly = slices.DeleteFunc(slices.Clone(p.ReadOnly), func(path string) bool {
		return confine.WithinAny(path, paths) && !slices.Contains(l.closed, path) && !slices.Contains(resolve(l.env, "~"), path)
	})
	return p
}
