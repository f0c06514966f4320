package devenv

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/mod/modfile"

	"muster/confine"
)

// goWork replaces the workspace that GOWORK names with one that uses the worktree's modules.
func (c *carrier) goWork(context.Context) error {
	const own = ownDir + "/go.work"
	file := c.env.Get("GOWORK")
	if !filepath.IsAbs(file) { // "off", or a mistake that go reports
		return nil
	}
	file = confine.Real(file)
	if confine.Within(file, c.places.tree) {
		return nil
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return nil //nolint:nilerr // go will say so, if it is ever run
	}
	if twin, ok := c.places.twin(file); ok && shapeOf(twin) != absent && !c.places.leavesCheckout(file, text) {
		c.env = c.env.With("GOWORK=" + twin)
		return nil
	}
	moved, changed := c.places.moveWorkspace(file, text, onDisk)
	if !changed {
		return nil
	}
	sums, err := os.ReadFile(file + ".sum")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	c.env = c.env.With("GOWORK=" + c.abs(own))
	return errors.Join(c.write(own, string(moved), 0o666), c.write(own+".sum", string(sums), 0o666))
}

// eachFolder rewrites the folders that a go.work file names. It is nil for a file that go would refuse too.
func eachFolder(file string, text []byte, rewrite func(dir string) string) []byte {
	work, err := modfile.ParseWork(file, text, nil)
	if err != nil {
		return nil
	}
	last := func(line *modfile.Line, dir string) { line.Token[len(line.Token)-1] = modfile.AutoQuote(rewrite(dir)) }
	for _, use := range work.Use {
		last(use.Syntax, use.Path)
	}
	for _, replace := range work.Replace {
		if replace.New.Version == "" {
			last(replace.Syntax, replace.New.Path)
		}
	}
	return modfile.Format(work.Syntax)
}

// leavesCheckout reports whether a go.work file names a folder that its copy in the worktree would not find there.
func (p places) leavesCheckout(file string, text []byte) (leaves bool) {
	eachFolder(file, text, func(dir string) string {
		_, inside := p.locate(filepath.Join(filepath.Dir(file), dir))
		leaves = leaves || filepath.IsAbs(dir) || !inside
		return dir
	})
	return leaves
}

// moveWorkspace makes every folder of a go.work file absolute, and those of a checkout the worktree's.
func (p places) moveWorkspace(file string, text []byte, d disk) (moved []byte, changed bool) {
	moved = eachFolder(file, text, func(dir string) string {
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(filepath.Dir(file), dir)
		}
		if twin, ok := p.twin(d.resolve(dir)); ok {
			changed = true
			return twin
		}
		return dir
	})
	return moved, changed
}
