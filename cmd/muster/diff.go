package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"muster/internal/api"
	"muster/internal/base/patch"
	"muster/internal/work"
	"muster/printable"
)

func (c *cli) diffCommand() *cobra.Command {
	var req api.DiffRequest
	cmd := verb("diff TASK", "Show a task's change so far, uncommitted edits included", func(ctx context.Context, args []string) error {
		req.ID = args[0]
		diff, err := inRepo(ctx, c, api.WorkDiff, req)
		return show(c, diff, err, func(diff api.Diff) {
			switch {
			case req.StatOnly:
				c.printStat(diff.Files)
			case isTerminal(c.out):
				c.printPatch(diff.Patch)
			default:
				fmt.Fprint(os.Stdout, cmp.Or(string(diff.PatchBytes), diff.Patch)) // untouched, so that it can be applied
			}
			if diff.Truncated {
				c.note("warning: the diff is cut at %d MiB; use git on the task's branch for all of it", work.MaxPatch>>20)
			}
		})
	})
	cmd.Flags().BoolVar(&req.StatOnly, "stat", false, "only list the files")
	return cmd
}

func (c *cli) printStat(files []api.FileStat) {
	var rows [][]string
	for _, file := range files {
		name, size := file.Path, fmt.Sprintf("+%d -%d", file.Added, file.Deleted)
		if file.OldPath != "" {
			name = file.OldPath + " → " + name
		}
		if file.Binary {
			size = "binary"
		}
		rows = append(rows, []string{file.Status, name, size})
	}
	c.table(rows)
}

// printPatch shows a diff on a terminal.
func (c *cli) printPatch(text string) {
	out := bufio.NewWriter(c.out)
	defer out.Flush()
	plain := c.env.Get("NO_COLOR") != ""
	for line := range patch.Lines(text) {
		var style ansi.Style
		switch kind := line.Kind; {
		case plain:
		case kind == patch.Header, kind == patch.Meta:
			style = style.Bold()
		case kind == patch.Hunk:
			style = style.ForegroundColor(ansi.Cyan)
		case kind == patch.Added:
			style = style.ForegroundColor(ansi.Green)
		case kind == patch.Removed:
			style = style.ForegroundColor(ansi.Red)
		}
		_, _ = out.WriteString(style.Styled(printable.Mark(line.Text, "\t")) + "\n")
	}
}
