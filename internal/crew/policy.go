package crew

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"muster/fault"
	"muster/internal/config"
	"muster/internal/crew/rota"
	"muster/internal/environ"
	"muster/internal/project"
	"muster/roles"
)

// mark is in the environment of the fleet's runs.
const mark = "MUSTER_FLEET"

func marked(env environ.Env) environ.Env { return env.With(mark + "=1") }

// LastGood lets the fleet's runs go on through a bad edit of the settings. Its zero value is ready.
type LastGood struct {
	kept config.LastGood
}

// Or passes on settings that were read for an environment. For the fleet's, it replaces invalid ones.
func (l *LastGood) Or(env environ.Env, settings config.Settings, err error) (config.Settings, error) {
	if env.Get(mark) == "1" && (err == nil || fault.Is(err, config.Invalid)) {
		if good, usable := l.kept.Or(settings, err); usable {
			return good, nil
		}
	}
	return settings, err
}

// policy is the settings and the role files, as last read.
type policy struct {
	rota.Rules
	settings config.Settings
	// broken is set if there are no good settings to go on with.
	broken   error
	warnings []string
}

func (p policy) role(name string) (rota.Role, error) {
	for _, role := range p.Roles {
		if role.Name == name {
			return role, nil
		}
	}
	return rota.Role{}, fault.New(roles.NotFound, "the fleet has no role %q", name).WithHint("`muster role list` shows them")
}

// rulesOf applies the settings to the roles.
func rulesOf(settings config.Settings, catalog roles.Catalog) rota.Rules {
	rules := rota.Rules{Fleet: settings.Fleet, Slots: settings.Parallel}
	for _, defined := range catalog.Fleet() {
		set := settings.RoleInForce(defined)
		role := rota.Role{Role: defined, Enabled: *set.Enabled, Instances: *set.Instances, Quiet: set.QuietHours}
		role.Interval, role.Tier = time.Duration(set.Interval), set.Tier
		rules.Roles, rules.Slots = append(rules.Roles, role), max(rules.Slots, role.Instances)
	}
	return rules
}

func (c *Crew) reload(ctx context.Context) {
	if c.state.Spell.On {
		c.files.watch(c.watched()) // first, so that no edit falls between
	} else {
		c.files.close()
	}
	var p policy
	p.settings, p.broken = c.fleet.Settings(c.env)
	if _, err := c.fleet.Settings(c.env.With(mark + "=")); err != nil && p.broken == nil {
		p.warnings = append(p.warnings, fmt.Sprintf("going on with the last good settings: %v", err))
	}
	catalog, err := c.fleet.Briefs.Roles()
	if err != nil {
		p.warnings = append(p.warnings, fmt.Sprintf("going on with the last good roles: %v", err))
	}
	p.Rules = rulesOf(p.settings, catalog)
	if c.state.Spell.On {
		p.Slots = cmp.Or(c.state.Spell.Options.Parallel, p.Slots)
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
	c.policy = p
	if !c.state.Spell.On {
		return
	}
	if c.landing() == config.LandMerge && p.settings.Check == "" {
		c.policy.warnings = append(c.policy.warnings, "there is no check, so nothing lands by itself; set one with `muster config set check COMMAND`")
	}
	if tip, err := c.fleet.Repo.Tip(ctx, c.state.Spell.Options.Base); err == nil {
		c.state.SeeBase(tip)
	}
}

// landing is how work lands, or "" if nobody has said.
func (c *Crew) landing() config.Land {
	switch spell := c.state.Spell; {
	case spell.On && spell.Options.Land != "":
		return spell.Options.Land
	case c.policy.settings.LandChosen:
		return c.policy.settings.Land
	}
	return c.state.Land
}

// watched are the folders in which a change can alter the policy or move the base.
func (c *Crew) watched() []string {
	repo := c.fleet.Repo
	return []string{
		filepath.Dir(project.UserSettings(c.env)),
		filepath.Dir(filepath.Join(repo.Root, config.ProjectFile)),
		filepath.Join(repo.Root, roles.Dir),
		filepath.Dir(filepath.Join(repo.CommonDir, "refs/heads", c.state.Spell.Options.Base)),
		filepath.Join(repo.CommonDir, "reftable"),
	}
}
