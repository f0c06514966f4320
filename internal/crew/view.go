package crew

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strconv"
	"time"

	"muster/internal/api"
	"muster/internal/charter"
	"muster/internal/crew/rota"
	"muster/internal/duration"
	"muster/internal/project"
	"muster/internal/question"
	"muster/internal/record"
	"muster/internal/store"
	"muster/internal/task"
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
		view.Roles = append(view.Roles, c.describe(role, decision.Verdicts[role.Name]))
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

func (c *Crew) describe(role rota.Role, verdict rota.Verdict) api.Role {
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
	return view
}

// summarise says what the spell did. What it needs is as the board is now, so it shrinks as a person acts.
func (c *Crew) summarise(s survey) *api.FleetSummary {
	spell := &c.state.Spell
	if spell.On || spell.Spent == "" {
		if used, err := c.fleet.Store.Unattended(spell.Started, ""); err == nil {
			spell.Spent = used.Cost()
		}
	}
	summary, own := spell.FleetSummary, map[string]bool{}
	summary.Landed, summary.Needs = []api.Landing{}, c.needs(s)
	for _, id := range spell.Tasks {
		if own[id] = true; s.byID[id] != nil && s.byID[id].Landed != "" {
			t := s.byID[id]
			summary.Landed = append(summary.Landed, api.Landing{Task: id, Title: t.Title, Role: t.Role, Commit: t.Landed})
		}
	}
	for _, t := range s.all {
		if own[charter.Proposer(t)] {
			summary.Filed++
		}
		if t.Status == task.Planned && !t.Hidden {
			summary.Backlog++
		}
	}
	return &summary
}

func (c *Crew) needs(s survey) []api.Need {
	needs, asking := []api.Need{}, map[string]bool{}
	questions, _ := question.List(c.fleet.Board) // `muster questions` names a file that cannot be read
	for _, q := range questions {
		if q.Status == question.Open {
			asking[q.Task] = true
			needs = append(needs, api.Need{About: "question " + strconv.Itoa(q.ID), What: q.Text, Command: fmt.Sprintf("muster questions answer %d TEXT", q.ID)})
		}
	}
	for _, t := range s.all {
		work, known := s.work[t.ID]
		blocked := work.Run != nil && work.Run.Outcome == record.Blocked
		tick := c.state.Tick(t.ID)
		switch {
		case !known, t.Hold == task.Question && asking[t.ID], work.Phase != api.Parked && !blocked, len(work.Next) == 0 && t.PR == "":
		case blocked:
			needs = append(needs, api.Need{About: t.ID, What: t.Title + ": " + work.Run.Agent + " is blocked (" + work.Run.Reason + ")", Command: work.Next[0]})
		case tick != nil && c.state.Spell.On:
		case tick != nil:
			needs = append(needs, api.Need{About: t.ID, What: t.Title + ": " + cmp.Or(work.Note, "it is unfinished"), Command: "muster fleet start"})
		case t.Hidden:
		case t.Status == task.Ready && t.Hold == "" && t.PR == "":
			needs = append(needs, api.Need{About: t.ID, What: t.Title + ": " + work.Note, Command: "muster land " + t.ID})
		default:
			needs = append(needs, api.Need{About: t.ID, What: t.Title + ": " + work.Note, Command: append(work.Next, "")[0]})
		}
	}
	for _, role := range c.policy.Roles {
		if standing := c.state.Of(role.Name); standing.Errors >= c.policy.ErrorStreak {
			needs = append(needs, api.Need{
				About: role.Name, What: fmt.Sprintf("%d errors in a row; the last: %s", standing.Errors, standing.Last), Command: "muster history --role " + role.Name,
			})
		}
	}
	return needs
}

// announce tells a person that the spell is over.
func (c *Crew) announce() {
	summary, needs := c.view.Summary, "nothing"
	if len(summary.Needs) > 0 {
		needs = count(len(summary.Needs), "thing")
	}
	c.tell(record.EventFleetEnded, "", "the fleet has ended, as %s: %s landed, with %s for you to do; see `muster fleet status`",
		summary.Reason, count(len(summary.Landed), "change"), needs)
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
