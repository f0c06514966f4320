package crew

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"muster/internal/api"
	"muster/internal/charter"
	"muster/internal/crew/rota"
	"muster/internal/duration"
	"muster/internal/project"
	"muster/internal/record"
	"muster/internal/store"
	"muster/roles"
)

// publish stores the state, and the view of it.
func (c *Crew) publish(s survey, world rota.World, decision rota.Decision, now time.Time) {
	view := api.Fleet{
		State: c.state.Mode(), Land: c.landing(), Note: world.Blocked, Warnings: c.policy.warnings,
		Requests: append([]api.Request{}, c.state.Requests...),
	}
	if c.state.Spell.On {
		view.Until = c.state.Spell.Until
		c.warn(world.Blocked, view.Warnings)
	}
	if view.State == api.FleetPaused {
		view.Note = c.state.Pause.Describe(now)
	}
	for _, role := range c.policy.Roles {
		view.Roles = append(view.Roles, c.describe(s, role, decision.Verdicts[role.Name]))
	}
	if !c.state.Spell.Started.IsZero() {
		view.Summary = c.summarise(s)
	}
	c.view = view
	if err := cmp.Or(c.save(), c.write(viewKey, &c.shown, view)); err != nil {
		slog.Error("cannot store the fleet's state", "error", err)
	}
}

// warn tells of each problem once, as it arises.
func (c *Crew) warn(blocked string, warnings []string) {
	now := map[string]bool{blocked: true}
	if blocked != "" && !c.warned[blocked] {
		c.tell(record.EventNeedsPerson, "", "the fleet starts nothing: %s", blocked)
	}
	for _, warning := range warnings {
		if now[warning] = true; !c.warned[warning] {
			c.tell(record.EventWarning, "", "%s", warning)
		}
	}
	c.warned = now
}

func (c *Crew) describe(s survey, role rota.Role, verdict rota.Verdict) api.Role {
	standing := c.state.Of(role.Name)
	view := api.Role{
		Name: role.Name, Kind: role.Kind, Purpose: role.Purpose, Enabled: role.Enabled, Instances: role.Instances,
		Interval: duration.Duration(role.Interval), QuietHours: role.Quiet.String(), Seat: cmp.Or(role.Seat, roles.Coder), Tier: role.Tier,
		State: verdict.State, Note: verdict.Note, Next: verdict.Next, Tasks: c.state.Running(role.Name), Last: standing.Last, Errors: standing.Errors,
	}
	if len(view.Tasks) > 0 {
		if view.State = api.RoleWorking; verdict.State != api.RolePaused && verdict.State != api.RoleOff {
			view.Note, view.Next = "", time.Time{}
		}
	}
	var blocked []string
	for _, id := range view.Tasks {
		if work := s.work[id]; work.Phase == api.Working && work.Run != nil && work.Run.Outcome == record.Blocked && work.Run.Until.IsZero() {
			blocked = append(blocked, fmt.Sprintf("%s is blocked (%s): %s", work.Run.Agent, cmp.Or(work.Run.Detail, work.Run.Reason), work.Run.Hint))
		}
	}
	if blocked != nil {
		view.State, view.Note, view.Next = api.RoleBlocked, strings.Join(blocked, "; "), time.Time{}
	}
	return view
}

// Status is the fleet as it is now.
func (c *Crew) Status(ctx context.Context, caller api.Caller, _ api.None) (api.Fleet, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.active() {
		c.env = marked(caller.Env)
		c.files.stale.Store(true)
	}
	c.look(context.WithoutCancel(ctx))
	return c.view, nil
}

// Follow returns the spell's events after a cursor as soon as there are any, or the fleet is off.
func (c *Crew) Follow(ctx context.Context, caller api.Caller, cursor api.FleetCursor) (progress api.FleetProgress, err error) {
	if waitErr := c.fleet.Changes.Until(ctx, func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		spell := c.state.Spell
		progress.Events, err = c.fleet.Store.EventsOf(max(cursor.After, spell.FirstEvent), slices.Concat(spell.Tasks, []string{""})...)
		return err != nil || len(progress.Events) > 0 || !spell.On
	}); waitErr != nil || err != nil {
		return progress, cmp.Or(waitErr, err)
	}
	progress.Fleet, err = c.Status(ctx, caller, api.None{})
	return progress, err
}

// LastSeen is the fleet as a project's last server saw it, or nil if it has never run. It starts nothing.
func LastSeen(p project.Project) *api.Fleet {
	if _, err := os.Stat(p.Database()); err != nil {
		return nil
	}
	db, err := store.Open(p.Database())
	if err != nil {
		return nil
	}
	defer db.Close()
	view, _ := store.DocumentsOf[*api.Fleet](db, documentKind).Get(viewKey)
	return view
}

// Roles lists the fleet's roles.
func (c *Crew) Roles(ctx context.Context, caller api.Caller, _ api.None) (api.Roles, error) {
	view, err := c.Status(ctx, caller, api.None{})
	return api.Roles{Roles: view.Roles}, err
}

// ShowRole gives a role with its note, and the briefing of the tick that it would start next.
func (c *Crew) ShowRole(ctx context.Context, caller api.Caller, id api.ID) (detail api.RoleDetail, _ error) {
	view, err := c.steer(ctx, caller, func(now time.Time) error {
		role, err := c.policy.role(id.ID)
		if err != nil {
			return err
		}
		detail.Source = role.Source
		if detail.Memory, err = c.fleet.Board.Doc(charter.Note(role.Name)); err != nil {
			return err
		}
		s := c.survey()
		inbox, _ := c.fleet.Board.Doc(charter.Inbox)
		world := rota.World{Inbox: charter.InboxText(inbox)}
		world.Tasks = s.startable()
		tick := rota.Upcoming(&c.state, role, world, now)
		t, err := c.hiddenTask(tick, now)
		if known := s.byID[tick.Task]; known != nil {
			t, t.Role = known.Clone(), role.Name
		} else if tick.Request == "" && tick.Inbox == "" && !rota.FindsWork(role.Name) {
			t.Title, t.Description = "TITLE", "The next task or request for this role goes here."
		}
		if err == nil {
			t.Base = cmp.Or(t.Base, c.state.Spell.Options.Base)
			detail.Briefing, err = c.fleet.NextBriefing(ctx, t, c.policy.settings)
		}
		return err
	})
	if i := slices.IndexFunc(view.Roles, func(role api.Role) bool { return role.Name == id.ID }); i >= 0 {
		detail.Role = view.Roles[i]
	}
	return detail, err
}
