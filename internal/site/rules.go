package site

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"muster/confine"
	"muster/fault"
	"muster/internal/base/environ"
	"muster/internal/site/gitguard"
)

// The hidden commands of muster that call [Launch] and [Git].
const (
	LaunchCommand = "launch"
	GitCommand    = "guarded-git"
)

const (
	rulesVersion = 1
	rulesFile    = "rules.json"
)

// Rules is how one program, with all that it starts, is restrained. It holds no secret.
// A running agent's rules are read by whichever muster is installed at the time.
type Rules struct {
	Version int            `json:"version"`
	Mode    Mode           `json:"mode"`
	Policy  confine.Policy `json:"policy"`
	// Set and Unset change the environment, and Bin goes first on PATH.
	Set   []string `json:"set,omitempty"`
	Unset []string `json:"unset,omitempty"`
	Bin   string   `json:"bin,omitempty"`

	Git *gitguard.Guard `json:"git,omitempty"`
	// Command is set for a setup or a check.
	Command bool `json:"command,omitempty"`
	// Closed are the checkouts, and git's and muster's own folders, which no setting opens.
	Closed []string `json:"closed,omitempty"`
	// Notes is the folder in which hooks leave word for the server.
	Notes string `json:"notes,omitempty"`
	Watch Watch  `json:"watch,omitzero"`
	// Approve is the kind's, if its hook answers the CLI's requests for permission.
	Approve []string `json:"approve,omitempty"`
	// Writable and Readable are the settings that an agent's rules were made from.
	Writable []string `json:"writable,omitempty"`
	Readable []string `json:"readable,omitempty"`
}

func (r Rules) save(dir string) error {
	r.Version = rulesVersion
	text, _ := json.Marshal(r) // plain data always encodes
	return os.WriteFile(filepath.Join(dir, rulesFile), text, 0o600)
}

func loadRules(dir string) (r Rules, _ error) {
	text, err := os.ReadFile(filepath.Join(dir, rulesFile))
	if err == nil {
		err = json.Unmarshal(text, &r)
	}
	if err == nil && r.Version != rulesVersion {
		err = fmt.Errorf("their version is %d, and this muster reads %d", r.Version, rulesVersion)
	}
	if err != nil {
		return r, fault.New(fault.Confined, "cannot read the rules of this confinement: %w", err).WithHint("start the agent again")
	}
	return r, nil
}

// RulesOf returns the rules that a process with this environment is under.
func RulesOf(env environ.Env) (Rules, error) {
	dir := env.Get(environ.RulesVariable)
	if dir == "" {
		return Rules{}, fault.New(fault.Confined, "this process is confined, but has lost %s from its environment", environ.RulesVariable).
			WithHint("run muster with the environment that the agent was given")
	}
	return loadRules(dir)
}

// apply returns the environment of a program under the rules, which are in dir.
func (r Rules) apply(env environ.Env, dir string) environ.Env {
	env = withoutStandIns(env).Without(r.Unset...).With(r.Set...).With(environ.RulesVariable + "=" + dir)
	if r.Bin != "" {
		env = env.With("PATH=" + r.Bin + ":" + env.Get("PATH"))
	}
	if r.Mode == Confined {
		return env.With(environ.ConfinedVariable + "=1")
	}
	return env
}

// Undo puts back in env what the rules took from the original, or changed. The marks of confinement stay.
func (r Rules) Undo(env, original environ.Env) environ.Env {
	names := slices.Clone(r.Unset)
	for _, entry := range r.Set {
		name, _, _ := strings.Cut(entry, "=")
		names = append(names, name)
	}
	env = withoutStandIns(env).Without(names...)
	for _, name := range names {
		if value := original.Get(name); value != "" {
			env = env.With(name + "=" + value)
		}
	}
	return env
}

// Launch replaces this process with argv, under the rules in dir. argv[0] is a path.
func Launch(dir string, argv []string, env environ.Env) error {
	r, err := loadRules(dir)
	if err != nil {
		return err
	}
	if env = r.apply(env, dir); r.Mode == Confined {
		return confine.Exec(r.Policy, argv, env)
	}
	return syscall.Exec(argv[0], argv, env)
}

// Git is the thin git of the rules in dir.
func Git(dir string, args []string) (status int, _ error) {
	r, err := loadRules(dir)
	if err != nil {
		return 0, err
	}
	return r.Git.Run(args)
}
