package site

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/confine"
	"muster/internal/base/environ"
)

// credential is one means to publish. Naming any of its files or variables in `readable` gives all of it back.
type credential struct {
	files, variables []string
	// instead are variables that keep its program from failing on a file that it cannot read. {temp} is a private folder.
	instead []string
	// git is set if it goes with git's credential helpers.
	git bool
}

var credentials = []credential{
	{files: []string{"~/.ssh"}, variables: []string{"SSH_AUTH_SOCK", "SSH_AGENT_PID", "SSH_ASKPASS"}},
	{
		files:     []string{"~/.git-credentials", "$XDG_CONFIG_HOME/git/credentials"},
		variables: []string{"GIT_ASKPASS", "VSCODE_GIT_IPC_HANDLE"}, git: true,
	},
	{files: []string{"${NETRC:-~/.netrc}"}, instead: []string{"NETRC=" + os.DevNull}},
	{
		files:     []string{"$GH_CONFIG_DIR", "$XDG_CONFIG_HOME/gh"},
		variables: []string{"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"},
		instead:   []string{"GH_CONFIG_DIR={temp}/gh"}, git: true,
	},
	{files: []string{"$XDG_CONFIG_HOME/glab-cli"}, variables: []string{"GITLAB_TOKEN"}},
	{files: []string{"~/.pypirc"}, variables: []string{"TWINE_PASSWORD", "UV_PUBLISH_TOKEN", "POETRY_PYPI_TOKEN_PYPI"}},
	{files: []string{"${CARGO_HOME:-~/.cargo}/credentials.toml"}, variables: []string{"CARGO_REGISTRY_TOKEN"}},
	{files: []string{"~/.gem/credentials", "$XDG_DATA_HOME/gem/credentials"}, variables: []string{"GEM_HOST_API_KEY"}},
}

// withheld is what an agent does not get.
type withheld struct {
	files, unset, set []string
	// helpers is set if git's credential helpers stay on.
	helpers bool
}

// withhold lists the credentials that readable does not give back.
func withhold(env environ.Env, readable []string, temp string) (w withheld) {
	given := resolve(env, readable...)
	for _, c := range credentials {
		files := resolve(env, c.files...)
		byPath := slices.ContainsFunc(files, func(file string) bool { return confine.WithinAny(file, given) || confine.Holds(file, given) })
		byName := slices.ContainsFunc(readable, func(entry string) bool { return slices.Contains(c.variables, strings.TrimPrefix(entry, "$")) })
		if byPath || byName {
			w.helpers = w.helpers || c.git
			continue
		}
		w.unset = append(w.unset, c.variables...)
		for _, entry := range c.instead {
			w.set = append(w.set, strings.ReplaceAll(entry, "{temp}", temp))
		}
		for _, file := range files {
			// A caller that is itself confined has these pointed at stand-ins.
			if exists(file) && file != os.DevNull {
				w.files = append(append(w.files, file), linkedKeys(file)...)
			}
		}
	}
	return w
}

// linkedKeys are the private keys that a folder's links point to, as people keep them among their dotfiles.
func linkedKeys(dir string) (keys []string) {
	entries, _ := os.ReadDir(dir) // it may be a file
	for _, entry := range entries {
		if name := entry.Name(); entry.Type()&os.ModeSymlink != 0 && (strings.HasPrefix(name, "id_") || filepath.Ext(name) == ".pem") {
			keys = append(keys, confine.Real(filepath.Join(dir, name)))
		}
	}
	return slices.DeleteFunc(keys, missing)
}
