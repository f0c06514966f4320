package devenv

import (
	"context"
	"path"
	"path/filepath"

	"muster/internal/site/shell"
)

// linkedPrograms shadows the programs on PATH that are links to the checkout's own, as `npm link` and workspaces make them.
func (c *carrier) linkedPrograms(context.Context) error {
	const dir = ownDir + "/bin"
	return c.shadow("PATH", dir, links, func(name, twin string) error {
		// A link that dangles until the worktree is built would be passed over for the user's.
		return c.write(path.Join(dir, name), "#!/bin/sh\nexec "+shell.Quote(twin)+" \"$@\"\n", 0o777)
	})
}

// linkedPackages does the same for the packages on NODE_PATH.
func (c *carrier) linkedPackages(context.Context) error {
	const dir = ownDir + "/node_modules"
	return c.shadow("NODE_PATH", dir, packageLinks, func(name, twin string) error { return c.link(path.Join(dir, name), twin) })
}

// shadow fills dir with stand-ins for the links on a search path that lead to a checkout's code, and puts it first.
func (c *carrier) shadow(variable, dir string, linksIn func(string) map[string]string, standIn func(name, twin string) error) error {
	search, made := filepath.SplitList(c.env.Get(variable)), map[string]bool{}
	for i, entry := range search {
		if !filepath.IsAbs(entry) {
			continue
		}
		for name, target := range linksIn(entry) {
			twin, ok := c.places.twin(target)
			// A run's own commands have to work whatever state the change is in, even in muster's repository.
			if !ok || name == "muster" || made[name] || foundIn(search[:i], name) {
				continue
			}
			if err := standIn(name, twin); err != nil {
				return err
			}
			made[name] = true
		}
	}
	if len(made) > 0 {
		c.prepend(variable, c.abs(dir))
	}
	return nil
}

func foundIn(search []string, name string) bool {
	for _, dir := range search {
		if shapeOf(filepath.Join(dir, name)) != absent {
			return true
		}
	}
	return false
}
