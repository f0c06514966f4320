package main

import (
	"cmp"
	"context"
	"os"

	"github.com/spf13/cobra"

	"muster/collect"
	"muster/internal/site/gitguard"
)

func (c *cli) finishCommand() *cobra.Command {
	type finished struct {
		Result collect.Result `json:"result"`
		Commit string         `json:"commit"`
	}
	var result collect.Result
	var bodyFile, proposalsFile, note string
	cmd := verb("finish", "For a run's agent: commit the result", func(ctx context.Context, _ []string) (err error) {
		if bodyFile != "" {
			if result.Body, err = readText(bodyFile, collect.MaxBody); err != nil {
				return err
			}
		}
		if proposalsFile != "" {
			text, err := readText(proposalsFile, collect.MaxProposals)
			if err != nil {
				return err
			}
			if result.Proposals, err = collect.ParseProposals(text); err != nil {
				return err
			}
		}
		result.Proposals.Note = cmp.Or(note, result.Proposals.Note)
		// Its git is all plumbing, which the thin git would only slow.
		if err := os.Setenv(gitguard.PlainVariable, "1"); err != nil {
			return err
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
	flags.StringVar(&proposalsFile, "propose", "", "a JSON `file` of tasks, questions and the like for the board, or - for standard input")
	flags.StringVar(&note, "note", "", "a short note for this role's next tick")
	_ = cmd.MarkFlagRequired("status")
	_ = cmd.MarkFlagRequired("summary")
	return cmd
}
