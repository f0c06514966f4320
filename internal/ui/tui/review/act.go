package review

import (
	"fmt"
	"strings"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/board/task"
	"muster/internal/ui/tui/composer"
	"muster/internal/ui/tui/dialog"
	"muster/internal/ui/tui/listing"
	"muster/internal/ui/tui/ui"
)

// Keys lists what can be done about a task as it stands.
func Keys(h *ui.Host, work api.Work) []ui.Hint { return ui.HintsOf(acts(h, nil, work)) }

// Act does what a key stands for, if it is one of Keys.
func Act(h *ui.Host, drafts *composer.Drafts, key string, work api.Work) {
	ui.Press(acts(h, drafts, work), key)
}

func acts(h *ui.Host, drafts *composer.Drafts, work api.Work) (list []ui.Act) {
	offer := func(when bool, key, does string, do func()) {
		if when && !work.Status.Closed() {
			list = append(list, ui.Act{Key: key, Does: does, Do: do})
		}
	}
	id, stopped, begun := work.Task, work.Phase == api.Parked, work.Run != nil
	ready := stopped && work.Status == task.Ready
	entry, _ := h.OfTask(id)
	rivals := listing.Rivals(h.Entries, entry)
	reply := "feedback"
	if work.Hold == task.Question {
		reply = "answer"
	}

	offer(stopped && !begun && work.Hold == "", "d", "dispatch", func() { composer.Start(h, drafts, []string{id}) })
	offer(ready, "L", "land", func() { land(h, work) })
	offer(stopped && work.Gate, "y", "approve", func() { approve(h, id) })
	offer(stopped && begun, "f", reply, func() { composer.Feedback(h, drafts, work) })
	offer(ready && len(rivals) > 0, "P", "pick", func() { pick(h, entry, rivals) })
	offer(stopped && begun && !ready && !work.Gate, "R", "retry", func() { composer.Retry(h, id) })
	offer(stopped && work.Hold != "", "u", "release", func() { ui.Call(h, api.TaskRelease, api.ID{ID: id}, "Released task "+id+".") })
	offer(!stopped, "c", "cancel", func() {
		dialog.Confirm(h, "Cancel", fmt.Sprintf("Stop “%s”? Its work stays as it is, and you can retry it.", work.Title), func() {
			if work.Phase == api.Working && begun {
				ui.Call(h, api.RunCancel, api.ID{ID: work.Run.ID}, "Cancelled task "+id+".")
			} else {
				ui.Call(h, api.WorkStop, api.TaskIDs{Tasks: []string{id}}, "Stopped task "+id+".")
			}
		})
	})
	offer(begun, "x", "discard", func() {
		dialog.Confirm(h, "Discard", fmt.Sprintf("Give up “%s”? Its pane and worktree go. Its work is kept on the branch %s.", work.Title, work.Run.Branch), func() { discard(h, id) })
	})
	return list
}

func discard(h *ui.Host, id string) {
	ui.Call(h, api.WorkDiscard, api.ID{ID: id}, "Discarded task "+id+"; its branch stays.")
}

func pick(h *ui.Host, best listing.Entry, rivals []listing.Entry) {
	var names []string
	for _, rival := range rivals {
		names = append(names, fmt.Sprintf("%s's (task %s)", rival.Kind(), rival.Work.Task))
	}
	question := fmt.Sprintf("Keep %s's work, and discard %s? The branches stay.", best.Kind(), strings.Join(names, " and "))
	dialog.Confirm(h, "Pick", question, func() {
		for _, rival := range rivals {
			discard(h, rival.Work.Task)
		}
	})
}

// approve passes a person's gate. The way on is always a task's first move.
func approve(h *ui.Host, id string) {
	ui.Try(h, api.TaskShow, api.ID{ID: id}, func(detail api.TaskDetail, err error) {
		if err != nil {
			h.Fail(err)
		} else if len(detail.Moves) > 0 && detail.Work.Gate {
			ui.Call(h, api.TaskMove, api.TaskMoveRequest{ID: id, Status: detail.Moves[0]}, fmt.Sprintf("Task %s goes on to %s.", id, detail.Moves[0]))
		}
	})
}

// land offers the ways to land. Those that touch a remote are offered only where there is one.
func land(h *ui.Host, work api.Work) {
	by := func(key, does string, mode task.LandMode, push bool) dialog.Option {
		return dialog.Option{Key: key, Does: does, Choose: func() {
			h.Say("Landing task " + work.Task + "…")
			ui.Try(h, api.WorkLand, api.LandRequest{Tasks: []string{work.Task}, Mode: mode, Push: push}, func(cursor api.Cursor, err error) {
				awaitLanding(h, cursor, err)
			})
		}}
	}
	options := []dialog.Option{by("m", "merge it into its base, after the check", task.LandMerge, false)}
	if h.Project.Remote {
		options = append(options, by("p", "push the branch, and merge it", task.LandMerge, true), by("r", "push the branch, and open a pull request", task.LandPR, false))
	}
	question := work.Title
	if work.Unchecked {
		question += "\nNo check has passed this work."
	}
	dialog.Choose(h, "Land task "+work.Task, question, append(options, by("l", "leave it on its branch", task.LandAsk, false))...)
}

func awaitLanding(h *ui.Host, cursor api.Cursor, err error) {
	if err != nil {
		h.Fail(err)
		return
	}
	ui.Follow(h, api.FollowRequest{Cursor: cursor}, nil, func(err error) {
		if err != nil {
			h.Fail(err)
			return
		}
		ui.Try(h, api.TaskShow, api.ID{ID: cursor.Tasks[0]}, func(detail api.TaskDetail, err error) {
			switch t := detail.Task; {
			case err != nil:
				h.Fail(err)
			case t.Status == task.Done:
				h.Say(fmt.Sprintf("Task %s has landed on %s.", t.ID, t.Base))
			case t.Hold != "" || t.Status != task.Ready:
				h.Fail(fault.New(task.InvalidMove, "task %s did not land: %s", t.ID, detail.Work.Note))
			case t.PR != "":
				h.Say("The pull request is " + t.PR)
			default:
				h.Say(fmt.Sprintf("Task %s stays on %s.", t.ID, t.Branch))
			}
		})
	})
}
