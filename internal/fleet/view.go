package fleet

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
	"muster/internal/base/duration"
	"muster/internal/fleet/schedule"
	"muster/internal/project"
	"muster/internal/store"
	"muster/internal/store/record"
	"muster/internal/work/charter"
	"muster/roles"
)

// publish stores the state, and the view of it.
func (f *Fleet) publish(s survey, world schedule.World, decision schedule.Decision, now time.Time) {
	view := api.Fleet{
		State: f.state.Mode(), Land: f.landing(), Note: world.Blocked, Warnings: f.policy.warnings,
		Requests: append([]api.Request{}, f.state.Requests...),
	}
	if f.state.Spell.On {
		view.Until = f.state.Spell.Until
		f.warn(world.Blocked, view.Warnings)
	}
	if view.State == api.FleetPaused {
		view.Note = f.state.Pause.Describe(now)
	}
	for _, role := range f.policy.Roles {
		view.Roles = append(view.Roles, f.describe(s, role, decision.Verdicts[role.Name]))
	}
	if !f.state.Spell.Started.IsZero() {
		view.Summary = f.summarise(s)
	}
	f.view = view
	if err := cmp.Or(f.save(), f.write(viewKey, &f.shown, view)); err != nil {
		slog.Error("cannot store the fleet's state", "error", err)
	}
}

// warn tells of each problem once, as it arises.
func (f *Fleet) warn(blocked string, warnings []string) {
	now := map[string]bool{blocked: true}
	if blocked != "" && !f.warned[blocked] {
		f.tell(record.EventNeedsPerson, "", "the fleet starts nothing: %s", blocked)
	}
	for _, warning := range warnings {
		if now[warning] = true; !f.warned[warning] {
			f.tell(record.EventWarning, "", "%s", warning)
		}
	}
	f.warned = now
}

func (f *Fleet) describe(s survey, role schedule.Role, verdict schedule.Verdict) api.Role {
	standing := f.state.Of(role.Name)
	view := api.Role{
		Name: role.Name, Kind: role.Kind, Purpose: role.Purpose, Enabled: role.Enabled, Instances: role.Instances,
		Interval: duration.Duration(role.Interval), QuietHours: role.Quiet.String(), Seat: cmp.Or(role.Seat, roles.Coder), Tier: role.Tier,
		State: verdict.State, Note: verdict.Note, Next: verdict.Next, Tasks: f.state.Running(role.Name), Last: standing.Last, Errors: standing.Errors,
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
func (f *Fleet) Status(ctx context.Context, caller api.Caller, _ api.None) (api.Fleet, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.active() {
		f.env = marked(caller.Env)
		f.files.stale.Store(true)
	}
	f.look(context.WithoutCancel(ctx))
	return f.view, nil
}

// Follow returns the spell's events after a cursor as soon as there are any, or the fleet is off.
func (f *Fleet) Follow(ctx context.Context, caller api.Caller, cursor api.FleetCursor) (progress api.FleetProgress, err error) {
	if waitErr := f.engine.Changes.Until(ctx, func() bool {
		f.mu.Lock()
		defer f.mu.Unlock()
		spell := f.state.Spell
		progress.Events, err = f.engine.Store.EventsOf(max(cursor.After, spell.FirstEvent), slices.Concat(spell.Tasks, []string{""})...)
		return err != nil || len(progress.Events) > 0 || !spell.On
	}); waitErr != nil || err != nil {
		return progress, cmp.Or(waitErr, err)
	}
	progress.Fleet, err = f.Status(ctx, caller, api.None{})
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
func (f *Fleet) Roles(ctx context.Context, caller api.Caller, _ api.None) (api.Roles, error) {
	view, err := f.Status(ctx, caller, api.None{})
	return api.Roles{Roles: view.Roles}, err
}

// ShowRole gives a role with its note, and the briefing of the tick that it would start next.
func (f *Fleet) ShowRole(ctx context.Context, caller api.Caller, id api.ID) (detail api.RoleDetail, _ error) {
	view, err := f.steer(ctx, caller, func(now time.Time) error {
		role, err := f.policy.role(id.ID)
		if err != nil {
			return err
		}
		detail.Source = role.Source
		if detail.Memory, err = f.engine.Board.Doc(charter.Note(role.Name)); err != nil {
			return err
		}
		s := f.survey()
		inbox, _ := f.engine.Board.Doc(charter.Inbox)
		world := schedule.World{Inbox: charter.InboxText(inbox)}
		world.Tasks = s.startable()
		tick := schedule.Upcoming(&f.state, role, world, now)
		t, err := f.hiddenTask(tick, now)
		if known := s.byID[tick.Task]; known != nil {
			t, t.Role = known.Clone(), role.Name
		} else if tick.Request == "" && tick.Inbox == "" && !schedule.FindsWork(role.Name) {
			t.Title, t.Description = "TITLE", "The next task or request for this role goes here."
		}
		if err == nil {
			t.Base = cmp.Or(t.Base, f.state.Spell.Options.Base)
			detail.Briefing, err = f.engine.NextBriefing(ctx, t, f.policy.settings)
		}
		return err
	})
	if i := slices.IndexFunc(view.Roles, func(role api.Role) bool { return role.Name == id.ID }); i >= 0 {
		detail.Role = view.Roles[i]
	}
	return detail, err
}
