package main

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"muster/dispatch"
	"muster/fault"
	"muster/internal/api"
	"muster/internal/spend/budget"
	"muster/internal/work/question"
)

// unattendedFlags say what work may spend, and what to tell its agents if they ask.
func unattendedFlags(cmd *cobra.Command, options *api.Options) {
	cmd.Flags().Func("budget", "stop once the work has cost this many US `dollars`", func(text string) (err error) {
		if options.Budget, err = strconv.ParseFloat(strings.TrimPrefix(text, "$"), 64); err != nil {
			return errors.New("it is a number of dollars, such as 5 or 0.50")
		}
		return budget.CheckAmount(options.Budget)
	})
	path := cmd.Flags().String("answers", "", "answer agents' questions from this JSON or YAML `file`")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if *path == "" {
			return nil
		}
		text, err := readText(*path, dispatch.MaxPrompt)
		if err == nil {
			options.Answers, err = question.ParseAnswers(*path, text)
		}
		return err
	}
}

// printAnswerSchema describes the answers file for a request, which may be empty.
func (c *cli) printAnswerSchema(ctx context.Context, req api.WorkRequest) error {
	var preview api.Preview
	var open api.Questions
	if req.Text != "" || req.Plan != "" || req.All || len(req.Tasks) > 0 {
		var err error
		if preview, err = inRepo(ctx, c, api.WorkPreview, req); err != nil {
			return err
		}
		if open, err = inRepo(ctx, c, api.QuestionList, api.QuestionFilter{}); err != nil {
			return err
		}
	}
	return show(c, question.SchemaFor(preview.Tasks, open.Questions), nil, func(schema question.Schema) {
		text, _ := json.MarshalIndent(schema, "", "  ") // it holds only strings
		c.say("%s", text)
	})
}

func (c *cli) questionsCommand() *cobra.Command {
	var filter api.QuestionFilter
	list := func(ctx context.Context, _ []string) error {
		found, err := inRepo(ctx, c, api.QuestionList, filter)
		c.warn(found.Warnings)
		return show(c, found, err, c.printQuestions)
	}
	cmd, alias := verb("questions", "List what agents have asked, and answer it", list), verb("list", "List the open questions", list)
	for _, cmd := range []*cobra.Command{cmd, alias} {
		cmd.Flags().BoolVar(&filter.All, "all", false, "list those that are settled too")
	}
	cmd.Args = knownVerb
	cmd.AddCommand(alias, verb("answer N TEXT…", "Answer a question, and take the answer to its task", func(ctx context.Context, args []string) error {
		id, err := strconv.Atoi(args[0])
		if err != nil {
			return fault.New(fault.Usage, "%q is not a question's number", args[0]).WithHint("`muster questions` lists them")
		}
		answered, err := inRepo(ctx, c, api.QuestionAnswer, api.AnswerRequest{ID: id, Text: strings.Join(args[1:], " ")})
		return show(c, answered, err, func(a api.Answered) { c.say("Question %d is answered: %s.", id, a.Effect) })
	}))
	return cmd
}

func (c *cli) printQuestions(list api.Questions) {
	if len(list.Questions) == 0 {
		c.say("There are no open questions.")
	}
	for i, q := range list.Questions {
		if i > 0 {
			c.say("")
		}
		c.say("%d. %s", q.ID, q.Text)
		c.field("details", q.Details)
		c.field("from", strings.TrimSpace(q.Role+" "+q.Run))
		if q.Holds {
			c.field("task", q.Task+", which waits for the answer")
		} else {
			c.field("task", q.Task)
		}
		if by := strings.ReplaceAll(string(q.By), "_", " "); q.Confidence != "" {
			c.field("answer", q.Answer+" ("+by+", "+string(q.Confidence)+" confidence)")
		} else if by != "" {
			c.field("answer", q.Answer+" ("+by+")")
		}
		if c.field("why", q.Why); q.Status == question.Open {
			c.field("next", "muster questions answer "+strconv.Itoa(q.ID)+" TEXT")
		}
	}
}
