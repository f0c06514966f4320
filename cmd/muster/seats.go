package main

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/base/duration"
	"muster/internal/board/task"
	"muster/internal/store/record"
	"muster/roles"
)

func seatFlags(cmd *cobra.Command, options *api.Options) {
	cmd.Flags().StringVar(&options.Preset, "preset", "", "use the seats of the preset with this `name`")
	cmd.Flags().Func("seat", "fill a seat, as `SEAT[.TIER]=AGENT[:MODEL]`; may be repeated", func(text string) (err error) {
		options.Seats, err = options.Seats.With(text)
		return err
	})
}

func (c *cli) seatsCommand() *cobra.Command {
	var req api.SeatRequest
	list := verb("list", "Show who sits in every seat, at every tier", func(ctx context.Context, _ []string) error {
		seats, err := inRepo(ctx, c, api.SeatsList, req)
		return show(c, seats, err, func(seats api.Seats) {
			if c.printSeats(seats.Seats...); len(seats.Presets) > 0 {
				c.say("\npresets: %s; in use: %s", strings.Join(seats.Presets, ", "), cmp.Or(seats.Preset, "none"))
			}
		})
	})
	resolve := verb("resolve SEAT", "Show who sits in a seat, and which rung decided", func(ctx context.Context, args []string) error {
		req.Seat = args[0]
		seat, err := inRepo(ctx, c, api.SeatsResolve, req)
		return show(c, seat, err, func(seat api.Seat) { c.printSeats(seat) })
	})
	resolve.Flags().StringVar((*string)(&req.Tier), "tier", "", "low, medium or high (default medium)")
	for _, cmd := range []*cobra.Command{list, resolve} {
		cmd.Flags().StringVar(&req.Agent, "agent", "", "as for run: the coder's `kind`")
		cmd.Flags().StringVar(&req.Model, "model", "", "as for run: the coder's model")
		seatFlags(cmd, &req.Options)
	}
	lint := verb("lint", "Check the seats and presets", func(ctx context.Context, _ []string) error {
		none, err := inRepo(ctx, c, api.SeatsLint, api.None{})
		return show(c, none, err, func(api.None) { c.say("The seats are in order.") })
	})
	return group("seats", "Which agent and model fills each seat", list, resolve, lint)
}

func (c *cli) printSeats(seats ...api.Seat) {
	rungs := []string{"override for the tier", "override for the seat", "tiered setting", "flat setting or default"}
	rows := [][]string{{"SEAT", "TIER", "AGENT", "RUNG", "FALLBACK"}}
	for _, seat := range seats {
		var behind []string
		last := seat.Binding
		for _, last = range seat.Fallbacks {
			if behind = append(behind, last.String()); seat.Serving != nil && *seat.Serving == last {
				behind[len(behind)-1] += " (serving now)"
			}
		}
		if last.Fallback == roles.Pause {
			behind = append(behind, roles.Pause)
		}
		b := seat.Binding
		rows = append(rows, []string{seat.Seat, string(b.Tier), b.String(), fmt.Sprintf("%d (%s)", b.Rung, rungs[b.Rung-1]), strings.Join(behind, ", then ")})
	}
	c.table(rows)
}

func (c *cli) downgradesCommand() *cobra.Command {
	const statuses = "open|requeued|resolved|dismissed"
	printOne := func(r api.DowngradeResult) { c.printDowngrades([]record.Downgrade{r.Downgrade}, false) }

	var filter api.DowngradeFilter
	list := verb("list", "List them, by priority", func(ctx context.Context, _ []string) error {
		found, err := inRepo(ctx, c, api.DowngradeList, filter)
		return show(c, found, err, func(found api.Downgrades) { c.printDowngrades(found.Downgrades, filter.AllProjects) })
	})
	list.Flags().StringVar(&filter.Plan, "plan", "", "only tasks from this plan `file`")
	list.Flags().StringVar(&filter.Project, "project", "", "those of the project with this `name`")
	list.Flags().BoolVar(&filter.AllProjects, "all-projects", false, "those of all your projects")
	list.Flags().Var(choiceOf(&filter.Status, statuses), "status", "only those with this status")

	var note string
	flag := verb("flag RUN [NOTE]", "Mark a run as weaker than its task needed", func(ctx context.Context, args []string) error {
		result, err := inRepo(ctx, c, api.DowngradeFlag, api.FlagRequest{Run: args[0], Note: cmp.Or(note, strings.Join(args[1:], ""))})
		return show(c, result, err, printOne)
	})
	flag.Flags().StringVar(&note, "note", "", "what is wrong with it")

	var change api.DowngradeChange
	set := verb("set ID", "Set a downgrade's status, priority or note", func(ctx context.Context, args []string) error {
		if change == (api.DowngradeChange{}) {
			return fault.New(fault.Usage, "there is nothing to set").WithHint("give --status, --priority or --note")
		}
		change.ID = args[0]
		result, err := inRepo(ctx, c, api.DowngradeSet, change)
		return show(c, result, err, printOne)
	})
	set.Flags().Var(choiceOf(&change.Status, statuses), "status", "what has been done about it")
	set.Flags().StringVar(&change.Note, "note", "", "replace its note")
	set.Flags().Func("priority", "urgent, high, normal, low or a `number`", func(text string) error {
		priority, err := task.ParsePriority(text)
		change.Priority = &priority
		return err
	})

	var again api.RerunRequest
	rerun := verb("rerun ID", "Do the work again in a new task, and wait for the end", func(ctx context.Context, args []string) error {
		client, err := c.repoClient()
		if err != nil {
			return err
		}
		again.ID, again.Timeout = args[0], cmp.Or(again.Timeout, duration.Duration(defaultRunTime))
		report, err := c.see(ctx, client, again.Timeout, false, func() (api.Cursor, error) { return api.DowngradeRerun.Call(ctx, client, again) })
		return c.conclude(report, err, false)
	})
	optionFlags(rerun, &again.Options)
	return group("downgrades", "Work that had a weaker model than it asked for", list, flag, set, rerun)
}

func (c *cli) printDowngrades(downgrades []record.Downgrade, withProject bool) {
	if len(downgrades) == 0 {
		c.say("There are no downgrades.")
		return
	}
	rows := [][]string{{"ID", "STATUS", "PRIORITY", "TASK", "ASKED", "GOT", "CAUSE", "TITLE", "NOTE"}}
	for _, d := range downgrades {
		if withProject {
			d.ID = d.Project + "/" + d.ID
		}
		rows = append(rows, []string{d.ID, strings.TrimSpace(string(d.Status) + " " + d.Rerun), strconv.Itoa(d.Priority), d.Task, string(d.Asked), d.Got.String(), string(d.Cause), d.Title, d.Note})
	}
	c.table(rows)
}
