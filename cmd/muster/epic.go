package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"muster/internal/api"
	"muster/internal/board/task"
)

func (c *cli) epicCommand() *cobra.Command {
	printEpics := func(epics ...task.Epic) {
		rows := [][]string{{"EPIC", "STATUS", "DONE", "TITLE"}}
		for _, e := range epics {
			status := string(e.Status)
			if e.Archived {
				status += ", archived"
			}
			rows = append(rows, []string{e.ID, status, fmt.Sprintf("%d/%d", e.Done, e.Tasks), e.Title})
		}
		c.table(rows)
	}
	one := func(result api.EpicResult, err error) error {
		return show(c, result, err, func(r api.EpicResult) {
			if printEpics(r.Epic); len(r.Tasks) > 0 {
				c.say("")
				c.printTasks(r.Tasks, true)
			}
		})
	}
	var body string
	add := verb("add TITLE", "Add an epic", func(ctx context.Context, args []string) error {
		return one(inRepo(ctx, c, api.EpicAdd, task.Epic{Title: args[0], Description: body}))
	})
	add.Flags().StringVar(&body, "body", "", "background for the agent of each of its tasks")
	var filter api.TaskListRequest
	list := verb("list", "List the epics", func(ctx context.Context, _ []string) error {
		list, err := inRepo(ctx, c, api.EpicList, filter)
		return show(c, list, err, func(list api.Epics) { printEpics(list.Epics...) })
	})
	list.Flags().BoolVar(&filter.All, "all", false, "archived ones too")
	detail := verb("show EPIC", "Show an epic and its tasks", func(ctx context.Context, args []string) error {
		return one(inRepo(ctx, c, api.EpicShow, api.ID{ID: args[0]}))
	})
	var undo bool
	archive := verb("archive EPIC", "Put away an epic that has no open tasks", func(ctx context.Context, args []string) error {
		return one(inRepo(ctx, c, api.EpicArchive, api.EpicArchiveRequest{ID: args[0], Archived: !undo}))
	})
	archive.Flags().BoolVar(&undo, "undo", false, "bring it back")
	return group("epic", "Add, list and archive epics", add, list, detail, archive)
}
