package board

import (
	"fmt"
	"strings"

	"muster/internal/api"
	"muster/internal/task"
	"muster/internal/tui/composer"
	"muster/internal/tui/dialog"
	"muster/internal/tui/ui"
)

const taskPlaceholder = "A title, and under it as much detail as you like."

func (v *view) withDetail(id string, use func(api.TaskDetail)) {
	ui.Try(v.host, api.TaskShow, api.ID{ID: id}, func(detail api.TaskDetail, err error) {
		if err != nil {
			v.host.Fail(err)
			return
		}
		use(detail)
	})
}

func (v *view) fields(t task.Task) (after, epic *composer.Text) {
	return composer.NewText(v.host.Theme, "after", strings.Join(t.After, " "), "the ids of tasks that come first"),
		composer.NewText(v.host.Theme, "epic", t.Epic, "an epic's id")
}

func split(text string) (title, description string) {
	title, description, _ = strings.Cut(text, "\n")
	return strings.TrimSpace(title), strings.TrimSpace(description)
}

func ids(field *composer.Text) task.IDs {
	return strings.Fields(strings.ReplaceAll(field.Value(), ",", " "))
}

func (v *view) saved(verb string, done func(error)) func(api.TaskResult, error) {
	return func(result api.TaskResult, err error) {
		if done(err); err == nil {
			v.chosen = result.Task.ID
			v.host.Say(verb + " task " + result.Task.ID + ".")
			v.loading.Ask(v.load)
		}
	}
}

func (v *view) add() {
	after, epic := v.fields(task.Task{Epic: v.epic})
	composer.Open(v.host, v.drafts, composer.Form{
		Name: "add", Title: "Add a task", Placeholder: taskPlaceholder, Verb: "add", Fields: []composer.Field{after, epic},
		Submit: func(text string, done func(error)) {
			t := task.Task{After: ids(after), Epic: epic.Value()}
			t.Title, t.Description = split(text)
			ui.Try(v.host, api.TaskAdd, t, v.saved("Added", done))
		},
	})
}

func (v *view) edit(detail api.TaskDetail) {
	t := detail.Task
	after, epic := v.fields(t)
	composer.Open(v.host, v.drafts, composer.Form{
		Name: "edit " + t.ID, Title: "Edit task " + t.ID, Placeholder: taskPlaceholder, Verb: "save", Fields: []composer.Field{after, epic},
		Text: strings.TrimSpace(t.Title + "\n\n" + t.Description),
		Submit: func(text string, done func(error)) {
			title, description := split(text)
			req := api.TaskEditRequest{ID: t.ID, Title: &title, After: new(ids(after)), Epic: new(epic.Value())}
			// The text area shows a tab as spaces, which is no reason to rewrite the description.
			if description != strings.TrimSpace(strings.ReplaceAll(t.Description, "\t", "    ")) {
				req.Description = &description
			}
			ui.Try(v.host, api.TaskEdit, req, v.saved("Saved", done))
		},
	})
}

func (v *view) move(detail api.TaskDetail) {
	id := detail.Task.ID
	if len(detail.Moves) == 0 {
		v.host.Say(fmt.Sprintf("Task %s is %s, and stays so.", id, detail.Task.Status))
		return
	}
	var items []dialog.Item
	for _, status := range detail.Moves {
		items = append(items, dialog.Item{Label: string(status), Choose: func() {
			ui.Call(v.host, api.TaskMove, api.TaskMoveRequest{ID: id, Status: status}, fmt.Sprintf("Moved task %s to %s.", id, status))
		}})
	}
	dialog.Pick(v.host, "Move task "+id+" to", "", items)
}

// planned lists the tasks in view that wait to be asked for.
func (v *view) planned() (ids []string) {
	for _, c := range v.columns {
		for _, t := range c.tasks {
			if c.status == task.Planned && t.Hold == "" && v.work(t).Phase == api.Parked {
				ids = append(ids, t.ID)
			}
		}
	}
	return ids
}

func (v *view) dispatchAll() {
	if planned := v.planned(); len(planned) > 0 {
		question := "Start the " + ui.Count(len(planned), "planned task") + " in view? Each waits for those that come before it."
		dialog.Confirm(v.host, "Dispatch", question, func() { composer.Start(v.host, planned) })
	}
}
