package site

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"

	"muster/confine"
	"muster/internal/config"
	"muster/internal/site/shell"
	"muster/worktree"
)

// Result is how a setup or a check ended.
type Result struct {
	shell.Result
	// Refusal is set if it failed, and its output shows that confinement was in its way. It names the setting to change.
	Refusal string
}

// Conclusive reports whether the status is the command's own answer.
func (r Result) Conclusive() bool { return r.Refusal == "" && r.Result.Conclusive() }

// Run runs a setup or a check in its worktree, c.Dir. Its writes are confined
// as an agent's are, but it keeps the user's credentials.
func (s *Site) Run(ctx context.Context, c shell.Command, settings config.Settings) (Result, error) {
	if s.ModeFor(settings.Confine.Commands, c.Env) != Confined {
		result, err := c.Run(ctx)
		return Result{Result: result}, err
	}
	// A worktree runs one command at a time, so what a crash leaves here goes with the next.
	name := "command." + filepath.Base(c.Dir)
	p := program{mode: Confined, command: true, settings: settings, env: c.Env, dir: s.folder(name), tree: worktree.Worktree{Path: c.Dir}}
	defer func() { _ = release(p.dir) }()
	if usual := resolve(c.Env, "${TMPDIR:-/tmp}"); len(usual) == 0 || !confine.WithinAny(usual[0], s.layout(c.Env).temporary()) {
		p.temp = filepath.Join(s.project.Temp(), "c."+rand.Text()[:4]) // short, as sockets go in it
		if err := os.MkdirAll(p.temp, 0o700); err != nil {
			return Result{}, err
		}
		defer func() { _ = worktree.Purge(p.temp) }() // what stays is in the user's cache
	}
	r, err := s.rulesFor(ctx, p)
	if err != nil {
		return Result{}, err
	}
	if p.temp != "" {
		r.Set = append(r.Set, "TMPDIR="+p.temp)
	}
	if err := r.save(p.dir); err != nil {
		return Result{}, err
	}
	c.Launcher = s.launcher(p.dir)
	ran, err := c.Run(ctx)
	result := Result{Result: ran}
	if ran.Exit == 0 {
		return result, err
	}
	// The output is masked, and a path may have been a variable's value.
	if refusals := r.Explain(os.Expand(ran.Output, c.Env.Get), c.Dir); len(refusals) > 0 {
		result.Refusal = c.Env.Mask(refusals[0])
		result.Output += "\n[" + result.Refusal + "]"
	}
	return result, err
}
