package main

import (
	"context"

	"github.com/spf13/cobra"

	"muster/internal/setup/doctor"
)

func (c *cli) doctorCommand() *cobra.Command {
	return verb("doctor", "Check git, the agents, the settings, the socket and the disk", func(ctx context.Context, _ []string) error {
		report := doctor.Examine(ctx, c.dir, c.env)
		_ = show(c, report, nil, func(report doctor.Report) {
			glyphs := map[doctor.Level]string{doctor.OK: "✓", doctor.Warning: "!", doctor.Failure: "✗"}
			var rows [][]string
			for _, check := range report.Checks {
				if rows = append(rows, []string{glyphs[check.Level], check.Name, check.Detail}); check.Remedy != "" {
					rows = append(rows, []string{"", "", "next: " + check.Remedy})
				}
			}
			c.table(rows)
		})
		if !report.Healthy {
			return statusFailed
		}
		return nil
	})
}
