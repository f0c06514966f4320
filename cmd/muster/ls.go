package main

import (
	"context"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"muster/detect"
	"muster/internal/api"
	"muster/internal/project"
)

func (c *cli) lsCommand() *cobra.Command {
	return verb("ls", "List this machine's servers, and what needs you in each; starts nothing", func(ctx context.Context, _ []string) error {
		list, err := project.Survey(ctx, c.env)
		return show(c, list, err, c.printProjects)
	})
}

func (c *cli) printProjects(list api.Projects) {
	if len(list.Projects) == 0 {
		c.say("No server is running.")
		return
	}
	rows := [][]string{{"PROJECT", "PANES", "AGENTS", "WORKING", "NEED YOU", "FOLDER"}}
	var waiting [][]string
	for _, p := range list.Projects {
		rows = append(rows, []string{p.Name, strconv.Itoa(p.Server.Panes), strconv.Itoa(p.Server.Agents), strconv.Itoa(p.Working), strconv.Itoa(p.NeedsPerson()), p.Dir})
		if p.Problem != "" {
			waiting = append(waiting, []string{p.Name, "server", p.Problem, "muster status"})
		}
		for _, a := range p.Agents {
			waiting = append(waiting, []string{p.Name, a.Name, detect.State{Status: a.Status, Reason: a.Reason}.String(), "muster attach " + a.Name})
		}
		for _, work := range p.Tasks {
			waiting = append(waiting, []string{p.Name, work.Task, fmt.Sprintf("%s: %.50s", state(work), work.Title), "muster task show " + work.Task})
		}
	}
	if c.table(rows); len(waiting) > 0 {
		c.say("")
		c.table(append([][]string{{"PROJECT", "WHO", "STATE", "NEXT"}}, waiting...))
	}
}
