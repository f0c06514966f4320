package site

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"muster/confine"
	"muster/internal/base/environ"
)

// xdgDefaults are where these are when their variables are not set.
var xdgDefaults = map[string]string{
	"XDG_CACHE_HOME": "~/.cache", "XDG_CONFIG_HOME": "~/.config", "XDG_DATA_HOME": "~/.local/share", "XDG_STATE_HOME": "~/.local/state",
}

// expand fills in ~, $NAME and ${NAME:-default} at the start of a path. It is empty
// if the variable has no value. The result may be relative.
func expand(pattern string, env environ.Env) string {
	path, unset := pattern, false
	if strings.HasPrefix(pattern, "$") {
		path = os.Expand(pattern, func(reference string) string {
			name, fallback, _ := strings.Cut(reference, ":-")
			value := cmp.Or(env.Get(name), fallback, xdgDefaults[name])
			unset = unset || value == ""
			return value
		})
	}
	if rest, ok := strings.CutPrefix(path+"/", "~/"); ok {
		path, unset = filepath.Join(env.Get("HOME"), rest), env.Get("HOME") == ""
	}
	if unset {
		return ""
	}
	return path
}

// resolve gives the real path of each pattern that has an absolute one.
func resolve(env environ.Env, patterns ...string) (paths []string) {
	for _, pattern := range patterns {
		if path := expand(pattern, env); filepath.IsAbs(path) {
			paths = append(paths, confine.Real(path))
		}
	}
	return paths
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func missing(path string) bool { return !exists(path) }
