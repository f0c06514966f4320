package site

import (
	"cmp"
	"context"
	"os"
	"slices"

	"muster/confine"
	"muster/detect"
	"muster/dispatch"
	"muster/internal/base/environ"
	"muster/internal/config"
	"muster/worktree"
)

// Agent is one that is about to start.
type Agent struct {
	Name, Task  string
	Kind        detect.Kind
	Permissions dispatch.Permissions
	Settings    config.Settings
	// Dir is where it starts, and Temp its private temporary folder.
	Dir, Temp string
	// Tree is the worktree that muster made for it, if any.
	Tree worktree.Worktree
	Env  environ.Env
}

// Restraint is how an agent must be started.
type Restraint struct {
	Mode Mode
	// Launcher goes before its command.
	Launcher []string
	// Answers is set if a hook answers its requests for permission.
	Answers bool
	// These are what a CLI that goes by its own rules should allow: the
	// user's folders, the others that its commands write in, and programs.
	Writable, ToolWritable, Toolchain []string
}

// AgentMode says how an agent in a worktree of its own is restrained.
func (s *Site) AgentMode(level dispatch.Permissions, settings config.Settings, env environ.Env) Mode {
	switch {
	case level == dispatch.Work || env.Confined():
		return s.ModeFor(settings.Confine.Agents, env)
	case level == dispatch.Full:
		return Watched
	}
	return Free
}

// Restrain writes an agent's rules.
func (s *Site) Restrain(ctx context.Context, a Agent) (Restraint, error) {
	p := program{
		mode: s.AgentMode(a.Permissions, a.Settings, a.Env), settings: a.Settings, env: a.Env,
		dir: s.agentFolder(a.Name), temp: a.Temp, tree: a.Tree,
	}
	if p.mode == Free || a.Permissions == dispatch.Full && a.Task == "" { // with no task to hold, there is no use in watching
		return Restraint{}, nil
	}
	r, err := s.agentRules(ctx, a, p)
	if err != nil {
		return Restraint{}, err
	}
	r.Watch, r.Approve, r.Writable, r.Readable = watchOf(a.Kind, a.Env), approvals(a, r.Mode), a.Settings.Writable, a.Settings.Readable
	restraint := Restraint{Mode: r.Mode, Launcher: s.launcher(p.dir), Answers: r.Approve != nil}
	l := s.layout(a.Env)
	restraint.Writable, _ = l.writable(a.Settings.Writable, a.Dir)
	// A CLI's own sandbox takes whole folders, and has its own devices.
	restraint.ToolWritable = slices.DeleteFunc(slices.Clone(r.Policy.Writable), func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || !info.IsDir() || confine.Holds(path, r.Policy.ReadOnly) ||
			confine.WithinAny(path, append([]string{"/dev", "/proc"}, restraint.Writable...))
	})
	switch r.Mode {
	case Confined:
		own, err := stateOf(a.Kind, a.Env)
		if err != nil {
			return Restraint{}, err
		}
		r.Policy, r.Set = l.withState(r.Policy, own), slices.Concat(r.Set, own.vars, []string{"TMPDIR=" + a.Temp})
	case Fallback:
		restraint.Toolchain = toolchainOf(a.Dir)
	}
	return restraint, r.save(p.dir)
}

func (s *Site) agentRules(ctx context.Context, a Agent, p program) (Rules, error) {
	switch {
	case a.Tree.Path == "" && a.Env.Confined():
		// It has no place of its own, and so shares that of the caller.
		r, err := share(a.Env)
		r.Policy.Writable = append(r.Policy.Writable, confine.Real(a.Temp))
		return r, cmp.Or(err, os.MkdirAll(p.dir, 0o700))
	case a.Tree.Path == "":
		p.tree, p.mode = s.borrow(ctx, a.Dir, p)
	}
	if a.Task != "" {
		p.notes = s.notes(a.Task)
		if err := os.MkdirAll(p.notes, 0o700); err != nil {
			return Rules{}, err
		}
	}
	return s.rulesFor(ctx, p)
}

// approvals are for an agent that is started with its kind's permissions.confined.
func approvals(a Agent, mode Mode) []string {
	if a.Permissions != dispatch.Work || mode == Fallback || len(a.Kind.Permissions.Confined) == 0 || len(a.Kind.Hooks.Approve) == 0 {
		return nil
	}
	return a.Kind.Hooks.Approve
}

// Current reports whether a run's agent has the rules that it would be given now. They cannot
// change while it lives, so one whose settings have been changed to allow more must be started again.
func (s *Site) Current(agent string, level dispatch.Permissions, settings config.Settings, env environ.Env) bool {
	r, _ := loadRules(s.agentFolder(agent)) // with none, it is free
	return r.Mode == s.AgentMode(level, settings, env) &&
		(r.Mode == Free || slices.Equal(r.Writable, settings.Writable) && slices.Equal(r.Readable, settings.Readable))
}

// borrow finds the place of an agent that a person starts in a folder of their choice. One that
// holds git's folder, or anything else that must stay read-only, cannot be granted whole.
func (s *Site) borrow(ctx context.Context, dir string, p program) (worktree.Worktree, Mode) {
	top, _ := worktree.Top(dir)
	tree := worktree.Worktree{Path: confine.Real(cmp.Or(top, dir))}
	if s.repo != nil && top != "" {
		tree.Branch, _ = s.repo.CurrentBranch(ctx, top) // it may be on none
	}
	l := s.layout(p.env)
	inside := slices.DeleteFunc(slices.Clone(l.closed), func(path string) bool { return path == tree.Path })
	commonDir, _ := worktree.Locate(dir)
	foreign := commonDir != "" && (s.repo == nil || commonDir != s.repo.CommonDir)
	if p.mode == Confined && (foreign || confine.Holds(tree.Path, inside) || confine.Holds(tree.Path, resolve(p.env, "~"))) {
		return tree, Fallback
	}
	return tree, p.mode
}

// LauncherOf returns what starts a program under a caller's own rules. It is nil for a caller that is not confined.
func (s *Site) LauncherOf(env environ.Env) ([]string, error) {
	if !env.Confined() {
		return nil, nil
	}
	_, err := share(env)
	return s.launcher(env.Get(environ.RulesVariable)), err
}
