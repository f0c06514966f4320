package web

import (
	"cmp"
	"net/http"
	"strings"

	"muster/internal/api"
	"muster/internal/board/task"
)

type taskView struct {
	api.TaskDetail
	Prerequisites []task.Task
	Epics         []task.Epic
	Steps         []stepView
	StepsDone     int
	// StepsText is the steps as they are edited.
	StepsText string
}

type stepView struct {
	task.Step
	Number int
}

const ticked = "[x] "

func (s *site) taskPage(r *http.Request) (page, error) {
	ctx := r.Context()
	detail, err := api.TaskShow.Call(ctx, s.Client, api.ID{ID: r.PathValue("id")})
	if err != nil {
		return page{}, err
	}
	before, err := api.WorkReport.Call(ctx, s.Client, api.TaskIDs{Tasks: detail.Task.After})
	epics, epicsErr := api.EpicList.Call(ctx, s.Client, api.TaskListRequest{All: true})
	view := taskView{TaskDetail: detail, Prerequisites: before.Tasks, Epics: epics.Epics, StepsText: textOf(detail.Task.Steps)}
	for i, step := range detail.Task.Steps {
		view.Steps = append(view.Steps, stepView{step, i + 1})
		if step.Done {
			view.StepsDone++
		}
	}
	return page{Template: "task", Title: detail.Task.Title, Section: "/board", View: view}, cmp.Or(err, epicsErr)
}

func textOf(steps []task.Step) string {
	var text strings.Builder
	for _, step := range steps {
		if step.Done {
			text.WriteString(ticked)
		}
		text.WriteString(step.Text + "\n")
	}
	return text.String()
}

func stepsOf(text string) []task.Step {
	steps := []task.Step{}
	for _, line := range linesOf(text) {
		line, done := strings.CutPrefix(line, ticked)
		steps = append(steps, task.Step{Text: line, Done: done})
	}
	return steps
}

func idsOf(text string) task.IDs { return strings.Fields(strings.ReplaceAll(text, ",", " ")) }

func (s *site) editTask(f form) (outcome, error) {
	edit := api.TaskEditRequest{
		ID: f.id, Title: given(f, "title", asIs), Description: given(f, "description", asIs), Notes: given(f, "notes", asIs),
		Epic: given(f, "epic", asIs), Tier: given(f, "tier", asIs), After: given(f, "after", idsOf),
		Criteria: given(f, "criteria", linesOf), Steps: given(f, "steps", stepsOf),
	}
	if f.values.Has("priority") {
		priority, err := task.ParsePriority(f.text("priority"))
		if err != nil {
			return outcome{}, err
		}
		edit.Priority = &priority
	}
	edited, err := api.TaskEdit.Call(f.ctx, s.Client, edit)
	return told("Saved %s.", edited.Task.ID), err
}

func (s *site) tickStep(f form) (outcome, error) {
	step, err := number("step", f.text("step"))
	if err != nil {
		return outcome{}, err
	}
	edit, state := api.TaskEditRequest{ID: f.id, Untick: []int{step}}, "to do"
	if f.values.Has("done") {
		edit, state = api.TaskEditRequest{ID: f.id, Tick: []int{step}}, "done"
	}
	_, err = api.TaskEdit.Call(f.ctx, s.Client, edit)
	return told("Step %d is %s.", step, state), err
}

func (s *site) releaseTask(f form) (outcome, error) {
	_, err := api.TaskRelease.Call(f.ctx, s.Client, api.ID{ID: f.id})
	return told("Released %s.", f.id), err
}

func (s *site) runTask(f form) (outcome, error) {
	_, err := api.WorkStart.Call(f.ctx, s.Client, api.WorkRequest{Tasks: []string{f.id}})
	return told("Starting %s.", f.id), err
}

func (s *site) retryTask(f form) (outcome, error) {
	_, err := api.WorkRetry.Call(f.ctx, s.Client, api.RetryRequest{Task: f.id, Message: f.text("message")})
	return told("Taking %s up again.", f.id), err
}

func (s *site) landTask(f form) (outcome, error) {
	mode, err := landMode(cmp.Or(f.text("land"), string(task.LandMerge)))
	if err != nil {
		return outcome{}, err
	}
	_, err = api.WorkLand.Call(f.ctx, s.Client, api.LandRequest{Tasks: []string{f.id}, Mode: mode})
	return told("Landing %s.", f.id), err
}

func (s *site) discardTask(f form) (outcome, error) {
	_, err := api.WorkDiscard.Call(f.ctx, s.Client, api.ID{ID: f.id})
	return told("Discarded %s. Its branch stays.", f.id), err
}
