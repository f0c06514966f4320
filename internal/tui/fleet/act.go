package fleet

import (
	"cmp"
	"fmt"

	"muster/internal/api"
	"muster/internal/config"
	"muster/internal/question"
	"muster/internal/record"
	"muster/internal/tui/composer"
	"muster/internal/tui/dialog"
	"muster/internal/tui/review"
	"muster/internal/tui/ui"
)

// acts lists what can be done now, the most useful first.
func (v *view) acts() (list []ui.Act) {
	offer := func(when bool, key, does string, do func()) {
		if when {
			list = append(list, ui.Act{Key: key, Does: does, Do: do})
		}
	}
	state, it := v.fleet.State, v.chosen()
	on := state == api.FleetRunning || state == api.FleetPaused

	offer(it.question != nil, "enter", "answer", func() { v.answer(*it.question) })
	offer(state == api.FleetOff || state == api.FleetDraining, "s", "start", v.start)
	offer(state == api.FleetRunning, "p", "pause", func() { v.control(api.Pause, "") })
	offer(state == api.FleetPaused, "p", "resume", func() { v.control(api.Resume, "") })
	offer(true, "m", "prompt", v.prompt)
	offer(it.landing != nil, "enter", "review", func() { review.Open(v.host, v.drafts, it.landing.Task) })
	if request := it.request; request != nil {
		offer(request.Task != "", "enter", "watch", func() { v.show(request.Task) })
		offer(request.Task == "", "enter", "edit", func() { v.edit(*request) })
		offer(request.Task == "", "x", "withdraw", func() { v.withdraw(*request) })
	}
	if role := it.role; role != nil {
		held := role.State == api.RolePaused || role.State == api.RoleOff
		offer(len(role.Tasks) > 0, "enter", "watch", func() { v.show(role.Tasks[0]) })
		offer(state == api.FleetRunning && !held, "space", "pause role", func() { v.control(api.Pause, role.Name) })
		offer(state == api.FleetRunning && held, "space", "resume role", func() { v.control(api.Resume, role.Name) })
		offer(state == api.FleetRunning && !held && role.State != api.RoleWorking, "w", "wake", func() { v.control(api.Wake, role.Name) })
	}
	offer(on, "S", "stop", func() {
		dialog.Confirm(v.host, "Stop the fleet", "Start no more work? The runs under way go on to their end.", func() { v.control(api.Stop, "") })
	})
	return list
}

// change calls the server, tells the person what came of it, and reads the fleet again.
func change[Req, Res any](v *view, op api.Op[Req, Res], req Req, say func(Res) string, done func(error)) {
	ui.Try(v.host, op, req, func(res Res, err error) {
		if done(err); err == nil {
			v.host.Say(say(res))
			v.reload()
		}
	})
}

func (v *view) report(err error) {
	if err != nil {
		v.host.Fail(err)
	}
}

func (v *view) control(action api.FleetAction, role string) {
	change(v, api.FleetControl, api.FleetControlRequest{Action: action, Role: role}, func(fleet api.Fleet) string {
		for _, r := range fleet.Roles {
			if r.Name == role {
				return fmt.Sprintf("The role %s is %s.", role, r.State)
			}
		}
		return stateOf(fleet)
	}, v.report)
}

func stateOf(fleet api.Fleet) string { return fmt.Sprintf("The fleet is %s.", fleet.State) }

// start always asks, as the fleet spends money. The first answer is kept for `muster fleet start` too.
func (v *view) start() {
	by := func(key, does string, land config.Land) dialog.Option {
		if land == v.fleet.Land {
			does += " (the usual)"
		}
		req := api.FleetStartRequest{Remember: v.fleet.Land == "", Options: api.Options{Land: land}}
		return dialog.Option{Key: key, Does: does, Choose: func() { change(v, api.FleetStart, req, stateOf, v.report) }}
	}
	options := []dialog.Option{by("m", "merge it, once it passes its gates", config.LandMerge)}
	if v.host.Project.Remote {
		options = append(options, by("r", "push it, and open a pull request", config.LandPR))
	}
	text := "It works until you stop it, even when you detach"
	if limit := v.spend.Daily.Cap; limit > 0 {
		text += ", within " + record.Dollars(limit) + " a day"
	}
	dialog.Choose(v.host, "Start the fleet", text+".\nHow should work land?", append(options, by("l", "leave it on its branch for you", config.LandAsk))...)
}

func (v *view) prompt() {
	composer.Open(v.host, v.drafts, composer.Form{
		Name: "director", Title: "Tell the director", Verb: "queue",
		Placeholder: "A feature, a bug or a rule to keep. The director turns it into tasks or standing guidance.",
		Submit: func(text string, done func(error)) {
			change(v, api.RequestAdd, api.NewRequest{Text: text}, func(added api.RequestResult) string {
				if added.Fleet != api.FleetRunning {
					return fmt.Sprintf("Queued as %s. The fleet is %s, so it waits.", added.Request.ID, added.Fleet)
				}
				return "Queued for the director as " + added.Request.ID + "."
			}, done)
		},
	})
}

func (v *view) edit(request api.Request) {
	composer.Open(v.host, v.drafts, composer.Form{
		Name: "request " + request.ID, Title: "Edit request " + request.ID, Text: request.Text, Verb: "save",
		Submit: func(text string, done func(error)) {
			change(v, api.RequestEdit, api.RequestEditRequest{ID: request.ID, Text: text}, func(api.RequestResult) string { return "Saved " + request.ID + "." }, done)
		},
	})
}

func (v *view) withdraw(request api.Request) {
	dialog.Confirm(v.host, "Withdraw "+request.ID, fmt.Sprintf("Take “%.200s” out of the queue?", firstLine(request.Text)), func() {
		change(v, api.RequestCancel, api.ID{ID: request.ID}, func(api.RequestResult) string { return "Withdrew " + request.ID + "." }, v.report)
	})
}

func (v *view) answer(q question.Question) {
	composer.Open(v.host, v.drafts, composer.Form{
		Name: fmt.Sprint("question ", q.ID), Title: fmt.Sprint("Question ", q.ID), About: q.Text + "\n" + q.Details, Verb: "answer",
		Placeholder: cmp.Or(assumed(q), "Your answer"),
		Submit: func(text string, done func(error)) {
			change(v, api.QuestionAnswer, api.AnswerRequest{ID: q.ID, Text: text}, func(a api.Answered) string {
				return fmt.Sprintf("Question %d is answered: %s.", q.ID, a.Effect)
			}, done)
		},
	})
}

// assumed is the answer that the work went on with, if it did.
func assumed(q question.Question) string {
	if q.Answer == "" {
		return ""
	}
	return "The work went on with: " + ui.Harmless(q.Answer)
}

// show goes to a task's agent, or to its review if it has none at work.
func (v *view) show(task string) {
	if e, ok := v.host.OfTask(task); ok && e.AtPane() {
		v.host.GoTo(e.Agent.PaneID)
	} else {
		review.Open(v.host, v.drafts, task)
	}
}
