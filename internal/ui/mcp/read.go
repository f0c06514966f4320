package mcp

import (
	"cmp"
	"context"
	"maps"
	"strings"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/board/task"
)

const (
	pageSize = 50
	// recent is how many of a task's runs and pieces of evidence are shown.
	recent = 5
)

type readArgs struct {
	View   string `json:"view"`
	ID     string `json:"id"`
	Offset int    `json:"offset"`
}

func read(ctx context.Context, client *api.Client, args readArgs) (reply, error) {
	switch args.View {
	case "help":
		return reply{prose: playbook}, nil
	case "", "summary", "planning", "execution", "full":
	default:
		return reply{}, usage("unknown view %q; use summary, planning, execution, full or help", args.View)
	}
	switch {
	case args.Offset < 0:
		return reply{}, usage("the offset %d is negative", args.Offset)
	case args.ID != "":
		return readOne(ctx, client, args)
	case args.View == "":
		return readNext(ctx, client)
	}
	return readBoard(ctx, client, args)
}

// readNext is the same small size whatever the board holds.
func readNext(ctx context.Context, client *api.Client) (reply, error) {
	next, err := api.TaskNext.Call(ctx, client, api.None{})
	if err != nil || next.Task == nil {
		return reply{Note: "nothing to do; add work with manage"}, err
	}
	detail, err := api.TaskShow.Call(ctx, client, api.ID{ID: next.Task.ID})
	r := reply{ID: next.Task.ID, Title: label(next.Task.Title), Action: next.Action, Note: label(next.Reason)}
	if r.advise(detail.Work); next.Action == task.Decide {
		r.Person = next.Command
	} else if r.Next == nil && r.Person == "" {
		r.Next = readCall("full", r.ID)
	}
	return r, err
}

// readOne shows a task, the task of a run, or an epic.
func readOne(ctx context.Context, client *api.Client, args readArgs) (reply, error) {
	d, err := api.TaskShow.Call(ctx, client, api.ID{ID: args.ID})
	if fault.Is(err, task.NotFound) {
		if shown, err := api.EpicShow.Call(ctx, client, api.ID{ID: args.ID}); err == nil {
			r := reply{Epic: &shown.Epic}
			r.page(rowsOf(shown.Tasks), args)
			return r, nil
		}
	}
	if err != nil {
		return reply{}, err
	}
	t, view := d.Task, cmp.Or(args.View, "full")
	r := reply{ID: t.ID, Title: t.Title, Status: t.Status, Hold: t.Hold}
	if view == "planning" || view == "full" {
		r = reply{Task: &t, Warnings: d.Warnings}
	}
	if view == "execution" || view == "full" {
		r.Moves = d.Moves
		for _, each := range d.Runs[max(0, len(d.Runs)-recent):] {
			r.Runs = append(r.Runs, runOf(each))
		}
		for _, e := range d.Evidence[max(0, len(d.Evidence)-recent):] {
			r.Evidence = append(r.Evidence, evidence{e.Gate, e.Verdict, e.Command, strings.ToValidUTF8(e.Output[max(0, len(e.Output)-maxNote):], "")})
		}
	}
	r.Note = clip(d.Work.Note, maxNote)
	r.advise(d.Work)
	return r, nil
}

func readBoard(ctx context.Context, client *api.Client, args readArgs) (r reply, _ error) {
	req := api.TaskListRequest{All: args.View == "summary" || args.View == "full", Limit: pageSize, Offset: uint(args.Offset)}
	if args.View == "execution" {
		req.Limit = 0 // its tasks are picked below
	}
	list, err := api.TaskList.Call(ctx, client, req)
	if err != nil {
		return r, err
	}
	if args.View == "summary" {
		r.Counts = map[task.Status]int{task.Planned: 0}
		maps.Copy(r.Counts, list.Counts)
		return r, nil
	}
	now, err := api.Watch.Call(ctx, client, api.WatchRequest{})
	if err != nil {
		return r, err
	}
	work := map[string]api.Work{}
	for _, w := range now.Work {
		work[w.Task] = w
	}
	var rows []row
	for _, each := range rowsOf(list.Tasks) {
		w, asked := work[each.ID]
		if args.View == "execution" && !asked && each.Status.Unstarted() {
			continue
		}
		if args.View != "planning" {
			if each.Note = label(w.Note); w.Run != nil {
				each.Run = w.Run.ID
			}
		}
		rows = append(rows, each)
	}
	if args.View == "execution" {
		r.page(rows, args)
		return r, nil
	}
	total := 0
	for _, count := range list.Counts {
		total += count
	}
	if r.show(rows, total, args); args.Offset > 0 {
		return r, nil
	}
	epics, err := api.EpicList.Call(ctx, client, api.TaskListRequest{})
	for _, e := range epics.Epics[:min(len(epics.Epics), pageSize)] {
		r.Epics = append(r.Epics, row{ID: e.ID, Title: label(e.Title), Status: e.Status})
	}
	return r, err
}

func rowsOf(tasks []task.Task) (rows []row) {
	for _, t := range tasks {
		rows = append(rows, row{ID: t.ID, Title: label(t.Title), Status: t.Status, Hold: t.Hold, After: t.After, Epic: t.Epic})
	}
	return rows
}

func (r *reply) page(rows []row, args readArgs) {
	rest := rows[min(args.Offset, len(rows)):]
	r.show(rest[:min(len(rest), pageSize)], len(rows), args)
}

// show gives the rows at an offset of a longer list, and the call for the next.
func (r *reply) show(rows []row, total int, args readArgs) {
	if r.Tasks, r.More = rows, max(0, total-args.Offset-len(rows)); r.More > 0 {
		r.Next = &call{"read", arguments{View: args.View, ID: args.ID, Offset: args.Offset + pageSize}}
	} else if len(rows) == 0 {
		r.Note = "no tasks"
	}
}
