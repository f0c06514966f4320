package board

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"muster/internal/api"
	"muster/internal/board/task"
	"muster/internal/ui/tui/composer"
	"muster/internal/ui/tui/dialog"
	"muster/internal/ui/tui/ui"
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
			if description != strings.TrimSpace(t.Description) {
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

// stopped lists the tasks in view that have a status, no hold, and nobody at them.
func (v *view) stopped(status task.Status) (ids []string) {
	for _, c := range v.columns {
		for _, t := range c.tasks {
			if c.status == status && t.Hold == "" && v.work(t).Phase == api.Parked {
				ids = append(ids, t.ID)
			}
		}
	}
	return ids
}

func (v *view) dispatchAll() {
	if planned := v.stopped(task.Planned); len(planned) > 0 {
		composer.Start(v.host, v.drafts, planned)
	}
}

func (v *view) landAll() {
	ready := v.stopped(task.Ready)
	if len(ready) == 0 {
		return
	}
	count := english.Plural(len(ready), "ready task", "")
	question := "Merge the " + count + " in view, one at a time, each after the check?"
	if unchecked := slices.DeleteFunc(slices.Clone(ready), func(id string) bool { return !v.work(v.byID[id]).Unchecked }); len(unchecked) > 0 {
		question += "\nNo check has passed " + strings.Join(unchecked, ", ") + "."
	}
	dialog.Confirm(v.host, "Land", question, func() {
		ui.Call(v.host, api.WorkLand, api.LandRequest{Tasks: ready, Mode: task.LandMerge}, "Landing "+count+", in order.")
	})
}

func (v *view) importPlan() {
	caller := v.host.Client.Caller
	file := composer.NewText(v.host.Theme, "file", "", "plan.md")
	composer.Ask(v.host, composer.Options{
		Title: "Import a plan", About: "Name a Markdown file, or a folder of tasks. Nothing starts yet.", Verb: "import", Fields: []composer.Field{file},
		Submit: func() error {
			path := cmp.Or(file.Value(), "plan.md")
			if rest, inHome := strings.CutPrefix(path, "~/"); inHome && caller.Env.Get("HOME") != "" {
				path = filepath.Join(caller.Env.Get("HOME"), rest)
			} else if !filepath.IsAbs(path) {
				path = filepath.Join(caller.Dir, path)
			}
			ui.Try(v.host, api.Import, api.ImportRequest{Path: path}, v.imported)
			return nil
		},
	})
}

func (v *view) imported(plan api.Imported, err error) {
	if err != nil {
		v.host.Fail(err)
		return
	}
	text := "The plan has " + english.Plural(len(plan.Tasks), "task", "") + "; D dispatches those in view."
	if len(plan.Tasks) > 0 {
		v.epic, v.chosen = plan.Tasks[0].Epic, plan.Tasks[0].ID
	}
	if slices.ContainsFunc(plan.Tasks, func(t task.Task) bool { return t.Epic != v.epic }) {
		v.epic = ""
	}
	if v.host.Say(text); len(plan.Warnings) > 0 {
		v.host.Notice = ui.Notice{Text: text + " But " + strings.Join(plan.Warnings, "; "), Failed: true}
	}
	v.loading.Ask(v.load)
}
