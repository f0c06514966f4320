package fleet

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/dustin/go-humanize/english"

	"muster/internal/api"
	"muster/internal/board/questionfile"
	"muster/internal/board/task"
	"muster/internal/store/record"
	"muster/internal/work/charter"
	"muster/internal/work/question"
)

// summarise says what the spell did. What it needs is as the board is now, so it shrinks as a person acts.
func (f *Fleet) summarise(s survey) *api.FleetSummary {
	spell := &f.state.Spell
	if spell.On {
		spell.Spent = f.spent()
	}
	summary, own := spell.FleetSummary, map[string]bool{}
	summary.Landed, summary.Needs = []api.Landing{}, f.needs(s)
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

// spent is what unattended runs have cost since the spell began.
func (f *Fleet) spent() string {
	used, err := f.engine.Store.Unattended(f.state.Spell.Started, "")
	if err != nil {
		return "unknown"
	}
	return used.Cost()
}

func (f *Fleet) needs(s survey) []api.Need {
	needs, asking := []api.Need{}, map[string]bool{}
	questions, _ := questionfile.List(f.engine.Board) // `muster questions` names a file that cannot be read
	for _, q := range questions {
		if q.Status == question.Open {
			asking[q.Task] = true
			needs = append(needs, api.Need{About: "question " + strconv.Itoa(q.ID), What: q.Text, Command: fmt.Sprintf("muster questions answer %d TEXT", q.ID)})
		}
	}
	for _, t := range s.all {
		work, known := s.work[t.ID]
		blocked := work.Run != nil && work.Run.Outcome == record.Blocked
		tick := f.state.Tick(t.ID)
		end, dead := t.DeadEnd(s.statusOf)
		switch {
		case dead && !t.Hidden:
			needs = append(needs, api.Need{About: t.ID, What: t.Title + ": " + end.Reason, Command: end.Command})
		case !known, t.Hold == task.Question && asking[t.ID], work.Phase != api.Parked && !blocked, len(work.Next) == 0 && t.PR == "":
		case blocked:
			needs = append(needs, api.Need{About: t.ID, What: t.Title + ": " + work.Run.Agent + " is blocked (" + work.Run.Reason + ")", Command: work.Next[0]})
		case tick != nil && f.state.Spell.On:
		case tick != nil:
			needs = append(needs, api.Need{About: t.ID, What: t.Title + ": " + cmp.Or(work.Note, "it is unfinished"), Command: "muster fleet start"})
		case t.Hidden:
		case t.Status == task.Ready && t.Hold == "" && t.PR == "":
			needs = append(needs, api.Need{About: t.ID, What: t.Title + ": " + work.Note, Command: "muster land " + t.ID})
		default:
			needs = append(needs, api.Need{About: t.ID, What: t.Title + ": " + work.Note, Command: append(work.Next, "")[0]})
		}
	}
	for _, role := range f.policy.Roles {
		standing := f.state.Of(role.Name)
		if len(standing.Denied) > 0 && role.Enabled {
			needs = append(needs, api.Need{
				About: role.Name, What: "it was denied " + record.NameDenied(standing.Denied) + "; " + record.DeniedRemedy, Command: "muster history --role " + role.Name,
			})
		}
		if standing.Errors >= f.policy.ErrorStreak {
			needs = append(needs, api.Need{
				About: role.Name, What: fmt.Sprintf("%d errors in a row; the last: %s", standing.Errors, standing.Last), Command: "muster history --role " + role.Name,
			})
		}
	}
	return needs
}

// announce tells a person that the spell is over.
func (f *Fleet) announce() {
	summary, needs := f.view.Summary, "nothing"
	if len(summary.Needs) > 0 {
		needs = english.Plural(len(summary.Needs), "thing", "")
	}
	f.tell(record.EventFleetEnded, "", "the fleet has ended, as %s: %s landed, with %s for you to do; see `muster fleet status`",
		summary.Reason, english.Plural(len(summary.Landed), "change", ""), needs)
}
