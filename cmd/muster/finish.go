package main

import (
	"context"

	"github.com/spf13/cobra"

	"muster/collect"
)

func (c *cli) finishCommand() *cobra.Command {
	type finished struct {
		Result collect.Result `json:"result"`
		Commit string         `json:"commit"`
	}
	var result collect.Result
	var bodyFile string
	cmd := verb("finish", "For a run's agent: commit the result", func(ctx context.Context, _ []string) (err error) {
		if bodyFile != "" {
			if result.Body, err = readText(bodyFile, collect.MaxBody); err != nil {
				return err
			}
		}
		report, err := collect.Finish(ctx, c.dir, result)
		return show(c, finished{report.Result, report.Commit}, err, func(f finished) {
			c.say("The result (%s) is committed. End your turn now.", f.Result.Status)
		})
	})
	flags := cmd.Flags()
	flags.StringVar((*string)(&result.Status), "status", "", "done, nothing, refused, question or failed")
	flags.StringVar(&result.Summary, "summary", "", "one sentence on what happened")
	flags.StringVar(&bodyFile, "body-file", "", "a `file` with more to say, or - for standard input")
	flags.StringVar((*string)(&result.Verdict), "verdict", "", "for a reviewer: approve or reject")
	flags.StringArrayVar(&result.Denied, "denied", nil, "a `command` that the agent was not allowed to run; may be repeated")
	_ = cmd.MarkFlagRequired("status")
	_ = cmd.MarkFlagRequired("summary")
	return cmd
}
