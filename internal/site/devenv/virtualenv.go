package devenv

import (
	"bufio"
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"muster/confine"
	"muster/internal/base/environ"
	"muster/internal/site/shell"
	"muster/panes"
)

// An overlay is a virtualenv of the worktree's own that sees the packages of the user's.
// What is installed in it goes no further, and it costs a few small files.
const (
	overlayDir = ownDir + "/venv"
	venvConfig = "pyvenv.cfg"
	// baseKey, in an overlay's venvConfig, names the virtualenv that it lies over.
	baseKey = "muster-base = "
)

// virtualenv gives the worktree an overlay for the active virtualenv, and makes that the active one.
func (c *carrier) virtualenv(context.Context) error {
	// With no setup to make it, `.venv/bin/pytest` would not be found.
	for _, name := range []string{".venv", "venv"} {
		if base := baseOf(filepath.Join(c.Checkout, name)); base != "" && !c.HasSetup && c.mayHoldOverlay(name) {
			if err := c.overlay(name, base); err != nil {
				return err
			}
		}
	}
	active := activeVirtualenv(c.original)
	base := baseOf(active)
	if base == "" || confine.Within(confine.Real(active), c.places.tree) {
		return nil
	}
	dir := overlayDir
	if rel, ok := c.places.locate(confine.Real(base)); ok && shapeOf(c.abs(rel+"/"+venvConfig)) != absent {
		dir = rel // made above, or by the setup
	} else if err := c.overlay(dir, base); err != nil {
		return err
	}
	search, own := filepath.SplitList(c.env.Get("PATH")), c.abs(dir+"/bin")
	for i, entry := range search {
		if filepath.IsAbs(entry) && confine.Real(entry) == confine.Real(active+"/bin") {
			search[i] = own
		}
	}
	c.env = c.env.With("VIRTUAL_ENV="+c.abs(dir), "PATH="+joinList(search))
	return nil
}

func (c *carrier) mayHoldOverlay(dir string) bool {
	_, err := c.root.Lstat(dir)
	config, _ := c.root.ReadFile(dir + "/" + venvConfig) // anything else that is there has none
	return err != nil || strings.Contains(string(config), baseKey)
}

func activeVirtualenv(env environ.Env) string {
	if dir := env.Get("VIRTUAL_ENV"); filepath.IsAbs(dir) {
		return dir
	}
	python, err := panes.LookPath("python3", "/", env)
	if err != nil {
		return ""
	}
	return filepath.Dir(filepath.Dir(python))
}

// baseOf is the user's virtualenv that dir is, or lies over. It is empty if dir is no virtualenv.
func baseOf(dir string) string {
	config, err := os.ReadFile(filepath.Join(dir, venvConfig))
	if err != nil || dir == "" {
		return ""
	}
	if _, base, isOverlay := strings.Cut(string(config), baseKey); isOverlay {
		return strings.TrimSuffix(base, "\n")
	}
	return dir
}

// overlay makes dir an overlay of base, or brings it up to date. What has been installed in it stays.
func (c *carrier) overlay(dir, base string) error {
	theirs, err := os.ReadFile(filepath.Join(base, venvConfig))
	if err != nil {
		return err
	}
	config := strings.TrimRight(string(theirs), "\n") + "\n" + baseKey + base + "\n"
	if old, _ := c.root.ReadFile(dir + "/" + venvConfig); string(old) != config {
		if err := c.root.RemoveAll(dir); err != nil {
			return err
		}
	}
	err = errors.Join(c.hide(dir), c.write(dir+"/"+venvConfig, config, 0o666), c.link(dir+"/lib64", "lib"))
	versions, _ := os.ReadDir(filepath.Join(base, "lib")) // with none, it has no packages to see
	for _, version := range versions {
		packages := path.Join("lib", version.Name(), "site-packages")
		if shapeOf(filepath.Join(base, packages)) != folder {
			continue
		}
		// The name sorts last, so that what is installed here comes before what is there.
		startup := "import os, site; site.addsitedir(" + pythonPath(filepath.Join(base, packages)) + "); import _muster_redirect; _muster_redirect.install()\n"
		err = errors.Join(err,
			c.write(path.Join(dir, packages, redirectFile), c.places.redirect(), 0o666),
			c.write(path.Join(dir, packages, "zz-muster.pth"), startup, 0o666))
	}
	return errors.Join(err, c.overlayPrograms(dir, base))
}

// overlayPrograms gives the overlay each program that it lacks. A script names its interpreter, so it is copied to name the overlay's.
func (c *carrier) overlayPrograms(dir, base string) error {
	programs, err := os.ReadDir(filepath.Join(base, "bin"))
	if err != nil {
		return err
	}
	for _, entry := range programs {
		theirs, ours := filepath.Join(base, "bin", entry.Name()), path.Join(dir, "bin", entry.Name())
		if _, err := c.root.Lstat(ours); err == nil || shapeOf(theirs) != program || strings.HasPrefix(strings.ToLower(entry.Name()), "activate") {
			continue
		}
		if body, isPython := pythonScript(scriptAt(theirs)); isPython {
			err = c.write(ours, shebang(c.abs(dir+"/bin/python"))+body, 0o777)
		} else {
			err = c.link(ours, theirs)
		}
		if err != nil {
			return err
		}
	}
	return c.write(dir+"/bin/activate", "export VIRTUAL_ENV="+shell.Quote(c.abs(dir))+"\nexport PATH=\"$VIRTUAL_ENV/bin:$PATH\"\ndeactivate() { :; }\n", 0o666)
}

// scriptAt reads a file if it is a script, and so spares the large binaries beside it.
func scriptAt(file string) string {
	f, err := os.Open(file)
	if err != nil {
		return ""
	}
	defer f.Close()
	in := bufio.NewReader(f)
	if start, _ := in.Peek(2); !slices.Equal(start, []byte("#!")) {
		return ""
	}
	var text strings.Builder
	_, _ = in.WriteTo(&text) // a script that cannot be read would not have run
	return text.String()
}

// pythonHeader is how pip and uv start a script: plainly or, for a long path or one with spaces, by way of sh.
var pythonHeader = lazyPattern(`\A(?:#!/bin/sh\n'''exec' .*(?:python|pypy).*\n' '''\n|#!.*/(?:python|pypy)[^/\n]*\n)`)

// pythonScript returns a script without the lines that name its interpreter.
func pythonScript(text string) (body string, ok bool) {
	header := pythonHeader().FindString(text)
	return text[len(header):], header != ""
}

func shebang(python string) string {
	const longest = 125 // older kernels cut the line short
	if len(python) <= longest && shell.Quote(python) == python {
		return "#!" + python + "\n"
	}
	return "#!/bin/sh\n'''exec' " + shell.Quote(python) + " \"$0\" \"$@\"\n' '''\n"
}
