package fleet

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"muster/fault"
	"muster/internal/base/environ"
	"muster/internal/config"
	"muster/internal/fleet/schedule"
	"muster/internal/project"
	"muster/roles"
)

// mark is in the environment of the fleet's runs.
const mark = "MUSTER_FLEET"

func marked(env environ.Env) environ.Env { return env.With(mark + "=1") }

// Owns reports whether an environment is that of the fleet or its runs.
func Owns(env environ.Env) bool { return env.Get(mark) == "1" }

// policy is the settings and the role files, as last read.
type policy struct {
	schedule.Rules
	settings config.Settings
	// broken is set if there are no good settings to go on with.
	broken   error
	warnings []string
}

func (p policy) role(name string) (schedule.Role, error) {
	for _, role := range p.Roles {
		if role.Name == name {
			return role, nil
		}
	}
	return schedule.Role{}, fault.New(roles.NotFound, "the fleet has no role %q", name).WithHint("`muster role list` shows them")
}

// rulesOf applies the settings to the roles.
func rulesOf(settings config.Settings, catalog roles.Catalog) schedule.Rules {
	rules := schedule.Rules{Fleet: settings.Fleet, Slots: settings.Parallel}
	for _, defined := range catalog.Fleet() {
		set := settings.RoleInForce(defined)
		role := schedule.Role{Role: defined, Enabled: *set.Enabled, Instances: *set.Instances, Quiet: set.QuietHours}
		role.Interval, role.Tier = time.Duration(set.Interval), set.Tier
		rules.Roles, rules.Slots = append(rules.Roles, role), max(rules.Slots, role.Instances)
	}
	return rules
}

func (f *Fleet) reload(ctx context.Context) {
	if f.state.Spell.On {
		f.files.watch(f.watched()) // first, so that no edit falls between
	} else {
		f.files.close()
	}
	var p policy
	p.settings, p.broken = f.engine.Settings(f.env)
	if _, err := f.engine.Settings(f.env.With(mark + "=")); err != nil && p.broken == nil {
		p.warnings = append(p.warnings, fmt.Sprintf("going on with the last good settings: %v", err))
	}
	catalog, err := f.engine.Briefs.Roles()
	if err != nil {
		p.warnings = append(p.warnings, fmt.Sprintf("going on with the last good roles: %v", err))
	}
	p.Rules = rulesOf(p.settings, catalog)
	if f.state.Spell.On {
		p.Slots = cmp.Or(f.state.Spell.Options.Parallel, p.Slots)
	}
	for _, name := range slices.Sorted(maps.Keys(p.settings.Roles)) {
		if _, err := p.role(name); err != nil {
			p.warnings = append(p.warnings, fmt.Sprintf("the settings have [roles.%s], but %v", name, err))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.settings.Budget.Roles)) {
		if _, err := catalog.Get(name); err != nil {
			p.warnings = append(p.warnings, fmt.Sprintf("the settings have budget.roles.%s, but %v", name, err))
		}
	}
	f.policy = p
	if !f.state.Spell.On {
		return
	}
	if f.landing() == config.LandMerge && p.settings.Check == "" {
		f.policy.warnings = append(f.policy.warnings, "there is no check, so nothing lands by itself; set one with `muster config set check COMMAND`")
	}
	if tip, err := f.engine.Repo.Tip(ctx, f.state.Spell.Options.Base); err == nil {
		f.state.SeeBase(tip)
	}
}

// landing is how work lands, or "" if nobody has said.
func (f *Fleet) landing() config.Land {
	switch spell := f.state.Spell; {
	case spell.On && spell.Options.Land != "":
		return spell.Options.Land
	case f.policy.settings.LandChosen:
		return f.policy.settings.Land
	}
	return f.state.Land
}

// watched are the folders in which a change can alter the policy or move the base.
func (f *Fleet) watched() []string {
	repo := f.engine.Repo
	return []string{
		filepath.Dir(project.UserSettings(f.env)),
		filepath.Dir(filepath.Join(repo.Root, config.ProjectFile)),
		filepath.Join(repo.Root, roles.Dir),
		filepath.Dir(filepath.Join(repo.CommonDir, "refs/heads", f.state.Spell.Options.Base)),
		filepath.Join(repo.CommonDir, "reftable"),
	}
}
