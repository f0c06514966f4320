// Package doctor looks for what would keep muster from working here, and gives
// each finding its remedy. It starts no server and changes nothing.
package doctor

import (
	"context"
	"fmt"
	"slices"

	"muster/fault"
	"muster/internal/base/environ"
	"muster/internal/config"
	"muster/internal/project"
	"muster/internal/site/shell"
	"muster/worktree"
)

// Level is how much a finding matters.
type Level string

// The levels. Only a failure keeps muster from working.
const (
	OK      Level = "ok"
	Warning Level = "warning"
	Failure Level = "failure"
)

// Check is one thing that was looked at.
type Check struct {
	Name   string     `json:"name"`
	Level  Level      `json:"status"`
	Detail string     `json:"detail"`
	Code   fault.Code `json:"code,omitempty"`
	Remedy string     `json:"remedy,omitempty"`
}

// Report is every check.
type Report struct {
	Healthy bool    `json:"ok"`
	Checks  []Check `json:"checks"`
}

// visit is what the checks learn and pass on.
type visit struct {
	dir      string
	env      environ.Env
	project  project.Project
	repo     *worktree.Repo // nil outside a usable repository
	settings config.Settings
	checks   []Check
}

// Examine checks the machine and the repository that holds dir.
func Examine(ctx context.Context, dir string, env environ.Env) Report {
	v := &visit{dir: dir, env: env, project: project.Find(dir, env)}
	v.git(ctx)
	v.debris(ctx)
	v.readSettings()
	v.agents(ctx)
	v.confinement()
	v.server(ctx)
	if loop := v.project.Crashing(); loop != nil {
		v.flag("crashes", Failure, loop)
	}
	v.disk()
	return Report{!slices.ContainsFunc(v.checks, func(c Check) bool { return c.Level == Failure }), v.checks}
}

func (v *visit) pass(name, format string, args ...any) {
	v.checks = append(v.checks, Check{Name: name, Level: OK, Detail: fmt.Sprintf(format, args...)})
}

func (v *visit) flag(name string, level Level, err error) {
	f := fault.From(err)
	v.checks = append(v.checks, Check{name, level, f.Message, f.Code, f.Hint})
}

func (v *visit) git(ctx context.Context) {
	version, err := worktree.GitVersion(ctx)
	if err != nil {
		v.flag("git", Failure, err)
		return
	}
	v.pass("git", "version %s", version)
	if v.repo, err = worktree.Open(ctx, v.dir); fault.Is(err, worktree.NotARepository) {
		v.flag("repository", Warning, err) // panes work without one
		return
	}
	if err == nil {
		_, err = v.repo.Resolve(ctx, "HEAD")
	}
	if err != nil {
		v.flag("repository", Failure, err)
		return
	}
	v.pass("repository", "%s", v.repo.Root)
	if err := v.repo.CheckIdentity(ctx); err != nil {
		v.flag("identity", Failure, err)
		return
	}
	v.pass("identity", "git has a name and an email to commit under")
}

func (v *visit) readSettings() {
	from := config.Sources{User: project.UserSettings(v.env), Trusted: v.project.Trusted(), Typed: v.project.TypedSettings()}
	if v.repo != nil {
		from.Root = v.repo.Root
	}
	var err error
	if v.settings, err = config.Load(from); err != nil {
		v.flag("settings", Failure, err)
		return
	}
	v.pass("settings", "they read without error")
	if v.repo == nil {
		return
	}
	suggested := worktree.Suggest(v.repo.Root, v.env.Get("VIRTUAL_ENV"))
	for _, setting := range []struct{ key, value, suggestion, without string }{
		{"setup", v.settings.Setup, suggested.Setup, "a new worktree has no dependencies installed"},
		{"check", v.settings.Check, suggested.Check, "work is unchecked, and never lands by itself"},
	} {
		if setting.value == "" && setting.suggestion != "" {
			v.flag(setting.key, Warning, fault.New("unset", "it is not set, so %s", setting.without).
				WithHint("run `muster config set %s %s`", setting.key, shell.Quote(setting.suggestion)))
		}
	}
}
