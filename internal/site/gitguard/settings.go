package gitguard

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// setting is one value of git's configuration.
type setting struct{ scope, key, value string }

// settings are in git's order: the last of a key counts.
type settings []setting

// readSettings reads the fields of `git config -z --list --show-scope`.
func readSettings(fields []string) (all settings) {
	for pair := range slices.Chunk(fields, 2) {
		key, value, hasValue := strings.Cut(pair[len(pair)-1], "\n")
		if !hasValue {
			value = "true"
		}
		all = append(all, setting{pair[0], key, value})
	}
	return all
}

func (s *settings) set(key, value string) { *s = append(*s, setting{key: key, value: value}) }

func (s settings) where(wanted func(setting) bool) settings {
	return slices.DeleteFunc(slices.Clone(s), func(one setting) bool { return !wanted(one) })
}

// text is the settings as a file.
func (s settings) text() string {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	var text strings.Builder
	for _, one := range s {
		section, name, _ := strings.Cut(one.key, ".")
		if dot := strings.LastIndex(name, "."); dot >= 0 {
			section, name = section+` "`+quote(name[:dot])+`"`, name[dot+1:]
		}
		fmt.Fprintf(&text, "[%s]\n\t%s = \"%s\"\n", section, name, quote(one.value))
	}
	return text.String()
}

// personal is the user's own settings, with what they include spelled out.
func (s settings) personal() settings {
	return s.where(func(one setting) bool { return one.scope == "global" && !strings.HasPrefix(one.key, "include") })
}

// format describes a repository like this one whose refs are files, and whose objects no git may delete.
func (s settings) format() settings {
	format := s.where(func(one setting) bool {
		return one.scope == "local" && one.key != "extensions.refstorage" &&
			(one.key == "core.repositoryformatversion" || strings.HasPrefix(one.key, "extensions."))
	})
	format.set("extensions.preciousObjects", "true")
	return format
}

// hooksPath is where the repository's hooks are. It may be relative to a worktree's top.
func (s settings) hooksPath(commonDir, home string) string {
	path := filepath.Join(commonDir, "hooks")
	for _, one := range s {
		if one.key == "core.hookspath" {
			path = one.value
		}
	}
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(home, rest)
	}
	return path
}

// remotes gives the name and address of each.
func (s settings) remotes(yield func(name, url string) bool) {
	for _, one := range s {
		rest, isRemote := strings.CutPrefix(one.key, "remote.")
		if name, isURL := strings.CutSuffix(rest, ".url"); isRemote && isURL && !yield(name, one.value) {
			return
		}
	}
}

const (
	// noPush is an address that git has no way to reach, and that says why in git's error.
	noPush       = "url." + noPushScheme + "://.pushInsteadOf"
	noPushScheme = "muster-refuses-to-push"
	// noPushHelper reads git's first request, or git could die of SIGPIPE, which some CLIs take for success.
	noPushHelper = "#!/bin/sh\nread -r _\necho 'muster: " + noPushing + "' >&2\nexit 1\n"
)

// everywhere is for every repository, those that a project's tests make included, so it does the least.
func (g *Guard) everywhere(current settings, o Options, inRepository string) (s settings) {
	if !o.Signing {
		// Signing needs a key, and gpg writes beside it.
		s.set("commit.gpgSign", "false")
		s.set("tag.gpgSign", "false")
	}
	if g.Mode == Refuse {
		if !o.Credentials {
			s.set("credential.helper", "")
			s.set("core.askPass", "")
		}
		// For a clone of the same project.
		s.set(noPush, o.Checkout)
		for _, url := range current.remotes {
			if strings.Contains(url, ":") || filepath.IsAbs(url) {
				s.set(noPush, url)
			}
		}
	}
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace
	for _, gitDir := range []string{literal(g.CommonDir), literal(g.CommonDir) + "/worktrees/*", literal(g.views()) + "/*/worktrees/*"} {
		s.set("includeIf.gitdir:"+gitDir+".path", inRepository)
	}
	return s
}

// inRepository turns off what git does on the side to things that all worktrees share.
func (g *Guard) inRepository(current settings) (s settings) {
	if g.Mode != Command {
		s.set("core.hooksPath", g.hooks())
	}
	s.set("gc.auto", "0")
	s.set("maintenance.auto", "false")
	if g.Mode == Record {
		return s
	}
	for _, key := range []string{"rerere.enabled", "rebase.updateRefs", "fetch.prune"} {
		s.set(key, "false")
	}
	for name := range current.remotes {
		s.set("remote."+name+".tagOpt", "--no-tags")
		s.set("remote."+name+".prune", "false")
	}
	if g.Mode == Refuse {
		s.set(noPush, "")
		s.set("checkout.guess", "false") // or naming a remote's branch would try to make one
	}
	return s
}
