package clis

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/kballard/go-shellquote"

	"muster/internal/testkit"
)

// Home is a user who has never run anything.
type Home struct {
	Root string   // holds all of it, and is the caller's to remove
	Dir  string   // $HOME
	Bin  string   // first on PATH
	Env  []string // the whole environment
}

// goEnv is shared with the host so that builds in a Home start warm.
type goEnv struct{ GOROOT, GOCACHE, GOMODCACHE string }

var hostGo = sync.OnceValues(func() (env goEnv, err error) {
	cmd := exec.Command("go", "env", "-json", "GOROOT", "GOCACHE", "GOMODCACHE")
	cmd.Dir = testkit.Root()
	out, err := cmd.Output()
	if err != nil {
		return env, fmt.Errorf("go env: %w", err)
	}
	return env, json.Unmarshal(out, &env)
})

// NewHome makes a home with no agent CLI on its PATH.
func NewHome() (*Home, error) {
	host, err := hostGo()
	if err != nil {
		return nil, err
	}
	system, err := systemPath()
	if err != nil {
		return nil, err
	}
	// codex's sandbox leaves /tmp writable, which would hide a missing grant.
	// The path is also short enough to hold a socket.
	root, err := os.MkdirTemp("/var/tmp", "muster")
	if err != nil {
		return nil, err
	}
	if root, err = filepath.EvalSymlinks(root); err != nil {
		return nil, err
	}
	h := &Home{Root: root, Dir: root + "/home", Bin: root + "/bin"}
	path := h.Bin + ":" + system
	h.Env = []string{
		"PATH=" + path, "SHELL=/bin/sh", "TERM=xterm-256color", "LANG=C.UTF-8", "USER=tester",
		"GIT_CONFIG_NOSYSTEM=1",
		"GOCACHE=" + host.GOCACHE, "GOMODCACHE=" + host.GOMODCACHE, "GOPROXY=off", "GOTOOLCHAIN=local",
	}
	for _, dir := range [][2]string{
		{"HOME", h.Dir}, {"TMPDIR", root + "/tmp"}, {"XDG_RUNTIME_DIR", root + "/run"},
		{"XDG_CONFIG_HOME", h.Dir + "/.config"}, {"XDG_CACHE_HOME", h.Dir + "/.cache"},
		{"XDG_DATA_HOME", h.Dir + "/.local/share"}, {"XDG_STATE_HOME", h.Dir + "/.local/state"},
	} {
		h.Env = append(h.Env, dir[0]+"="+dir[1])
		err = errors.Join(err, os.MkdirAll(dir[1], 0o700))
	}
	return h, errors.Join(err,
		os.Mkdir(h.Bin, 0o700),
		h.Link("go", host.GOROOT+"/bin/go"),
		h.Link("gofmt", host.GOROOT+"/bin/gofmt"),
		h.linkFromHost("git", "make", "tmux", "vim", "less", "htop"),
		// A login shell would otherwise get the system's PATH from /etc/profile.
		h.write(".profile", "export PATH="+shellquote.Join(path)+"\n"),
		h.write(".config/go/telemetry/mode", "off"),
	)
}

// Link puts a program on the PATH under a name, unless that name is taken.
func (h *Home) Link(name, program string) error { return link(program, filepath.Join(h.Bin, name)) }

// Getenv returns a variable of the environment.
func (h *Home) Getenv(name string) string {
	for _, pair := range slices.Backward(h.Env) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return ""
}

// Command prepares a program from the Home's PATH to run in dir, with only the Home's environment.
func (h *Home) Command(dir, name string, args ...string) *exec.Cmd {
	cmd := &exec.Cmd{Path: name, Args: append([]string{name}, args...), Dir: dir, Env: slices.Clone(h.Env)}
	if strings.Contains(name, "/") {
		return cmd
	}
	for _, bin := range filepath.SplitList(h.Getenv("PATH")) {
		if cmd.Path, cmd.Err = exec.LookPath(filepath.Join(bin, name)); cmd.Err == nil {
			break
		}
	}
	return cmd
}

func (h *Home) write(name, content string) error {
	return testkit.WriteFile(filepath.Join(h.Dir, name), content)
}

func (h *Home) linkFromHost(names ...string) (err error) {
	for _, name := range names {
		if program, missing := exec.LookPath(name); missing == nil {
			err = errors.Join(err, h.Link(name, program))
		}
	}
	return err
}

// systemPath returns a directory of links to the system's programs, less any
// agent CLI or muster that is installed among them.
var systemPath = sync.OnceValues(func() (string, error) {
	// Not in the checkout, which may be in /tmp: a folder of PATH there would close all of it to confined agents.
	links := fmt.Sprintf("/var/tmp/muster-test-path-%d", os.Getuid())
	if err := os.MkdirAll(links, 0o777); err != nil {
		return "", err
	}
	for _, dir := range []string{"/usr/bin", "/bin"} {
		programs, err := os.ReadDir(dir)
		if err != nil {
			return "", err
		}
		for _, program := range programs {
			name := program.Name()
			if name == "muster" || slices.ContainsFunc(All(), func(c CLI) bool { return c.Kind == name }) {
				continue
			}
			if err := link(filepath.Join(dir, name), filepath.Join(links, name)); err != nil {
				return "", err
			}
		}
	}
	return links, nil
})

func link(target, name string) error {
	if err := os.Symlink(target, name); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
