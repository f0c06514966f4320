package devenv

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"muster/confine"
	"muster/internal/base/environ"
)

// places are canonical paths: the user's checkouts, innermost first, and the worktree that stands in for them.
type places struct {
	checkouts []string
	tree      string
}

// shape is what is found at a path.
type shape int

const (
	absent shape = iota
	folder
	program
	data // any other file, a socket included
)

// disk is all that the decisions here need to know of the file system.
type disk struct {
	resolve func(path string) string
	shape   func(path string) shape
}

// under returns path relative to dir, if it is dir or lies in it.
func under(path, dir string) (rel string, ok bool) {
	if path == dir {
		return ".", true
	}
	return strings.CutPrefix(path, dir+"/")
}

// locate returns a canonical path relative to the checkout that holds it. git's own files are in none.
func (p places) locate(path string) (rel string, ok bool) {
	if confine.Within(path, p.tree) {
		return "", false
	}
	for _, checkout := range p.checkouts {
		if rel, ok := under(path, checkout); ok {
			return rel, !confine.Within(rel, ".git")
		}
	}
	return "", false
}

// twin returns the worktree's counterpart of a canonical path, if that is the project's own code or made from it.
func (p places) twin(path string) (string, bool) {
	rel, ok := p.locate(path)
	return filepath.Join(p.tree, rel), ok && !installed(rel)
}

// installed tells other people's code, and the state of tools, from the project's own by where it is kept.
func installed(rel string) bool {
	return rel != "." && slices.ContainsFunc(strings.Split(rel, "/"), func(part string) bool {
		return strings.HasPrefix(part, ".") || slices.Contains([]string{"node_modules", "vendor", "venv", "site-packages"}, part)
	})
}

// forgetLoaders drops the record by which direnv and mise undo their work on leaving a
// folder. In the worktree they would use it to bring back the paths of the checkout.
func forgetLoaders(env environ.Env) environ.Env {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return strings.HasPrefix(name, "__MISE_") || slices.Contains([]string{"DIRENV_DIFF", "DIRENV_DIR", "DIRENV_FILE", "DIRENV_WATCHES"}, name)
	})
}

// moveVariables points the variables that name a place in a checkout at the worktree.
func (p places) moveVariables(env environ.Env, d disk) environ.Env {
	moved := make(environ.Env, len(env))
	for i, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		switch {
		case !strings.Contains(value, "/") || stays(name):
			moved[i] = entry
		case isSearchPath(name, value):
			moved[i] = name + "=" + p.moveList(value, d)
		default:
			moved[i] = name + "=" + p.moveValue(name, value, d)
		}
	}
	return moved
}

// isSearchPath tells PYTHONPATH and LD_LIBRARY_PATH=a:b from KEY_PATH=a, which names one file.
func isSearchPath(name, value string) bool {
	return slices.Contains([]string{"NODE_PATH", "PERL5LIB", "RUBYLIB"}, name) ||
		strings.HasSuffix(name, "PATH") && (strings.Contains(value, ":") || !strings.Contains(name, "_"))
}

// stays tells the variables that are about the session, or that have a step of their own.
func stays(name string) bool {
	return slices.Contains([]string{"HOME", "TMPDIR", "SHELL", "OLDPWD", "_", "GOWORK", "VIRTUAL_ENV", "PYTHONHOME", "DIRENV_CONFIG", "MISE_STATE_DIR"}, name) ||
		slices.ContainsFunc([]string{"MUSTER_", "GIT_", "XDG_", "CONDA_"}, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// moveList moves a search path. Installed things stay on it, behind the worktree's own, so that they serve until a setup has run.
func (p places) moveList(list string, d disk) string {
	var moved []string
	for entry := range strings.SplitSeq(list, ":") {
		rel, ok := "", false
		if filepath.IsAbs(entry) {
			rel, ok = p.locate(d.resolve(entry))
		}
		switch {
		case strings.Contains(entry, "/"+ownDir+"/") && !strings.Contains(entry, "/"+overlayDir+"/"): // from an earlier move, and made anew
		case !ok:
			moved = append(moved, entry)
		case installed(rel) || d.shape(filepath.Join(entry, "..", venvConfig)) != absent || d.shape(filepath.Join(entry, "..", "conda-meta")) != absent:
			if twin := filepath.Join(p.tree, rel); !slices.Contains(moved, twin) {
				moved = append(moved, twin)
			}
			moved = append(moved, entry)
		default:
			moved = append(moved, filepath.Join(p.tree, rel))
		}
	}
	return strings.Join(moved, ":")
}

// absolutePath finds paths among flags and in URLs, as in "-I/src/include" and "sqlite:///src/db".
var absolutePath = lazyPattern(`/[^/\s:;,="'&|()<>][^\s:;,="'&|()<>]*`)

// eachPath replaces the paths in a text. Those in a checkout are found even if its own path has spaces.
func (p places) eachPath(text string, replace func(string) string) string {
	pattern := absolutePath()
	for _, checkout := range p.checkouts {
		if absolutePath().FindString(checkout) != checkout && strings.Contains(text, checkout) {
			pattern = regexp.MustCompile(regexp.QuoteMeta(checkout) + `[^\s:;,="'&|()<>]*|` + pattern.String())
		}
	}
	return pattern.ReplaceAllStringFunc(text, replace)
}

func (p places) moveValue(name, value string, d disk) string {
	return p.eachPath(value, func(path string) string {
		rel, ok := p.locate(d.resolve(path))
		if !ok {
			return path
		}
		twin := filepath.Join(p.tree, rel)
		if strings.HasSuffix(path, "/") {
			twin += "/"
		}
		switch there := d.shape(twin); {
		case there == data || there == program:
		case d.shape(path) == data: // such as a key that git ignores, which is only read
			return path
		case installed(rel) && !strings.Contains(strings.ToUpper(name), "CACHE"): // such as a toolchain, or a CLI's login
			return path
		}
		return twin
	})
}

// joinList makes a search path with no repeats.
func joinList(entries []string) string {
	var list []string
	for _, entry := range entries {
		if !slices.Contains(list, entry) {
			list = append(list, entry)
		}
	}
	return strings.Join(list, ":")
}

// lazyPattern spares every other command the time that compiling takes.
func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
