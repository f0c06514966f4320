package fleet

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/base/duration"
	"muster/internal/board/task"
	"muster/internal/store/record"
	"muster/internal/ui/tui/composer"
	"muster/internal/ui/tui/dialog"
	"muster/internal/ui/tui/review"
	"muster/internal/ui/tui/ui"
	"muster/internal/work/question"
)

// acts lists what can be done now, the most useful first.
func (v *view) acts() (list []ui.Act) {
	offer := func(when bool, key, does string, do func()) {
		if when {
			list = append(list, ui.Act{Key: key, Does: does, Do: do})
		}
	}
	state, it := v.fleet.State, v.chosen()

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
		offer(len(role.Tasks) > 0, "c", "abort", func() {
			v.confirm("Abort "+role.Name, "Stop its agents now, and pause it? Their work and conversations are kept, and go on when you resume it.", api.Abort, role.Name)
		})
		offer(state != api.FleetOff && role.State != api.RoleOff, "x", "retire", func() {
			v.confirm("Retire "+role.Name, "Stop it now, and keep it off until you resume it? Unfinished ticks that nobody asked for are discarded; their branches stay.", api.Retire, role.Name)
		})
	}
	offer(state != "" && state != api.FleetOff, "S", "stop", v.stop)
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

func (v *view) control(action api.FleetAction, role string) {
	change(v, api.FleetControl, api.FleetControlRequest{Action: action, Role: role}, func(fleet api.Fleet) string {
		for _, r := range fleet.Roles {
			if r.Name == role {
				return fmt.Sprintf("The role %s is %s.", role, r.State)
			}
		}
		return stateOf(fleet)
	}, v.host.Report)
}

func stateOf(fleet api.Fleet) string { return fmt.Sprintf("The fleet is %s.", fleet.State) }

func (v *view) confirm(title, question string, action api.FleetAction, role string) {
	dialog.Confirm(v.host, title, question, func() { v.control(action, role) })
}

func (v *view) stop() {
	by := func(key, does string, action api.FleetAction) dialog.Option {
		return dialog.Option{Key: key, Does: does, Choose: func() { v.control(action, "") }}
	}
	dialog.Choose(v.host, "Stop the fleet", "It starts no more work. And the runs under way?",
		by("y", "let them go on to their end", api.Stop),
		by("a", "abort: stop them now, to be resumed, and pause", api.Abort),
		by("r", "retire: stop them now; discard what nobody asked for", api.Retire))
}

// start always asks, as the fleet spends money. The first way to land is kept for `muster fleet start` too.
func (v *view) start() {
	h, about := v.host, "It goes on working when you detach"
	if limit := v.spend.Daily.Cap; limit > 0 {
		about += ", within " + record.Dollars(limit) + " a day"
	}
	landing := composer.NewLanding(h, cmp.Or(v.fleet.Land, task.LandAsk))
	length, most := composer.NewText(h.Theme, "for", "", "until you stop it; or a time, such as 8h"), composer.NewText(h.Theme, "budget", "", "none of its own; or dollars, such as 20")
	composer.Ask(h, composer.Options{
		Title: "Start the fleet", About: about + ".", Verb: "start", Fields: []composer.Field{landing, length, most},
		Submit: func() error {
			req, err := limited(length.Value(), most.Value())
			if err == nil {
				req.Remember, req.Land = v.fleet.Land == "", landing.Value()
				change(v, api.FleetStart, req, stateOf, h.Report)
			}
			return err
		},
	})
}

// limited is a start within a time and a budget, as they were typed. Either may be empty.
func limited(length, dollars string) (req api.FleetStartRequest, err error) {
	if _, err := strconv.Atoi(length); err == nil {
		return req, fault.New(fault.Usage, "the time %s has no unit", length).WithHint("write %sh or %[1]sm", length)
	}
	if length != "" {
		if req.For, err = duration.Parse(length); err != nil {
			return req, fault.New(fault.Usage, "%w", err)
		}
	}
	if dollars != "" {
		if req.Budget, err = strconv.ParseFloat(strings.TrimPrefix(dollars, "$"), 64); err != nil || !(req.Budget > 0) || math.IsInf(req.Budget, 0) {
			return req, fault.New(fault.Usage, "%q is not a budget", dollars).WithHint("write dollars above zero, such as 20, or nothing")
		}
	}
	return req, nil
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
		change(v, api.RequestCancel, api.ID{ID: request.ID}, func(api.RequestResult) string { return "Withdrew " + request.ID + "." }, v.host.Report)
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
