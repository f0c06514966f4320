package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"muster/bench/rig"
	"muster/internal/api"
	"muster/internal/testkit"
	"muster/internal/testkit/sandbox"
)

// The subjects' names.
const (
	muster = "muster"
	tmux   = "tmux"
	zellij = "zellij"
	bare   = "pty"
)

type subject struct {
	name, program string
	// driver is nil for the bare pty.
	driver func(*rig.Stage) driver
}

// driver works one multiplexer through its CLI. A new pane takes the focus.
type driver interface {
	// client prepares a session whose first pane runs argv, and returns the command that shows it.
	client(argv []string) (*exec.Cmd, error)
	tab(argv []string) error
	split(argv []string) error
	list() error
}

// findSubjects returns muster and the peers that are installed, and a word on each.
func findSubjects(peers []string) (subjects []subject, about []string, _ error) {
	subjects = []subject{{muster, sandbox.Binary(), func(s *rig.Stage) driver { return &musterDriver{Stage: s} }}}
	drivers := map[string]func(*rig.Stage) driver{
		tmux:   func(s *rig.Stage) driver { return tmuxDriver{s} },
		zellij: func(s *rig.Stage) driver { return &zellijDriver{Stage: s} },
	}
	for _, name := range peers {
		if name == bare {
			subjects = append(subjects, subject{name: bare})
			continue
		}
		if drivers[name] == nil {
			return nil, nil, fmt.Errorf("-peers: %q is not one of tmux, zellij, pty", name)
		}
		path, err := exec.LookPath(name)
		if err != nil {
			about = append(about, name+" is not on PATH and is left out")
			continue
		}
		version, err := rig.Output(exec.Command(path, "-V"))
		program, unresolved := filepath.EvalSymlinks(path)
		if err = errors.Join(err, unresolved); err != nil {
			return nil, nil, err
		}
		subjects, about = append(subjects, subject{name, program, drivers[name]}), append(about, strings.TrimSpace(version))
	}
	return subjects, about, nil
}

type musterDriver struct {
	*rig.Stage
	// largest holds the panes of the tab in view, so that splitting the first tiles it.
	largest []string
}

func (d *musterDriver) client(argv []string) (*exec.Cmd, error) {
	if err := d.AddSettings(fmt.Sprint("scrollback = ", *lines)); err != nil {
		return nil, err
	}
	return d.Cmd("attach"), d.create("workspace", argv)
}

func (d *musterDriver) tab(argv []string) error { return d.create("tab", argv) }

func (d *musterDriver) create(what string, argv []string) error {
	d.largest = nil
	return d.open(argv, what, "create")
}

func (d *musterDriver) split(argv []string) error {
	pane := d.largest[0]
	d.largest = append(d.largest[1:], pane)
	return d.open(argv, "pane", "split", "--pane", pane)
}

func (d *musterDriver) open(argv []string, verb ...string) error {
	out, err := d.Run(append(append(verb, "--focus", "--"), argv...)...)
	if err != nil {
		return err
	}
	var reply struct {
		Result struct {
			Pane api.Pane
			Root api.Pane `json:"root_pane"`
		}
	}
	err = json.Unmarshal([]byte(out), &reply)
	d.largest = append(d.largest, cmp.Or(reply.Result.Pane.ID, reply.Result.Root.ID))
	return err
}

func (d *musterDriver) list() error { return d.Do("pane", "list") }

type tmuxDriver struct{ *rig.Stage }

func (d tmuxDriver) client(argv []string) (*exec.Cmd, error) {
	settings := d.Root + "/tmux.conf"
	d.Env = append(d.Env, "TMUX_TMPDIR="+d.Root)
	err := testkit.WriteFile(settings, fmt.Sprintf("set -g status off\nset -g history-limit %d\n", *lines))
	if err == nil {
		err = d.Do(append([]string{"-f", settings, "new-session", "-d"}, argv...)...)
	}
	if err != nil {
		return nil, err
	}
	d.OnClose(func() error { return d.Do("kill-server") })
	return d.Cmd("-T", "RGB", "attach"), nil
}

func (d tmuxDriver) tab(argv []string) error { return d.Do(append([]string{"new-window"}, argv...)...) }

func (d tmuxDriver) split(argv []string) error {
	return d.Do(append(append([]string{"split-window"}, argv...), ";", "select-layout", "tiled")...)
}

func (d tmuxDriver) list() error { return d.Do("list-panes", "-a") }

type zellijDriver struct {
	*rig.Stage
	layouts int
}

const zellijSettings = `pane_frames false
show_startup_tips false
show_release_notes false
session_serialization false
scroll_buffer_size %d
`

func (d *zellijDriver) client(argv []string) (*exec.Cmd, error) {
	settings := d.Root + "/zellij.kdl"
	d.Env = append(d.Env, "ZELLIJ_SOCKET_DIR="+d.Root+"/zellij", "ZELLIJ_CONFIG_FILE="+settings)
	layout, err := d.layout(argv)
	d.OnClose(func() error { return d.Do("kill-session", "bench") })
	return d.Cmd("--session", "bench", "--new-session-with-layout", layout), errors.Join(err, testkit.WriteFile(settings, fmt.Sprintf(zellijSettings, *lines)))
}

// layout writes one with a single pane and no bars: only so can a new tab be given a command.
func (d *zellijDriver) layout(argv []string) (string, error) {
	d.layouts++
	path, args := fmt.Sprintf("%s/layout%d.kdl", d.Root, d.layouts), ""
	for _, arg := range argv[1:] {
		args += " " + strconv.Quote(arg)
	}
	return path, testkit.WriteFile(path, fmt.Sprintf("layout {\npane command=%q {\nargs%s\n}\n}\n", argv[0], args))
}

func (d *zellijDriver) action(args ...string) error {
	return d.Do(append([]string{"--session", "bench", "action"}, args...)...)
}

func (d *zellijDriver) tab(argv []string) error {
	layout, err := d.layout(argv)
	if err != nil {
		return err
	}
	return d.action("new-tab", "--layout", layout)
}

func (d *zellijDriver) split(argv []string) error {
	return d.action(append([]string{"new-pane", "--"}, argv...)...)
}

func (d *zellijDriver) list() error { return d.action("query-tab-names") }
