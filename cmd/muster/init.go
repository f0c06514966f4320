package main

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"muster/dispatch"
	"muster/fault"
	"muster/internal/api"
	"muster/internal/board/task"
	"muster/internal/config"
	"muster/internal/project"
	"muster/internal/session/agents"
	"muster/internal/setup/scaffold"
)

type initialised struct {
	Root     string `json:"root"`
	Template string `json:"template,omitempty"`
	scaffold.Result
	Check    string     `json:"check"`
	Setup    string     `json:"setup"`
	First    *task.Task `json:"task,omitempty"`
	Warnings []string   `json:"warnings,omitempty"`
}

func (c *cli) initCommand() *cobra.Command {
	var file, template string
	var list, adopt, yes bool
	cmd := verb("init [BRIEF]", "Set a project up: its brief, its settings and, if it is new, its first files", func(ctx context.Context, args []string) (err error) {
		if list {
			return c.listTemplates()
		}
		if err := c.requirePerson(ctx, "set a project up"); err != nil {
			return err
		}
		var brief string
		if len(args) > 0 || file != "" {
			if brief, err = c.words(args, file, "--file"); err != nil {
				return err
			}
			if strings.TrimSpace(brief) == "" || len(brief) > dispatch.MaxPrompt {
				return fault.New(fault.Usage, "the brief has %d bytes; it needs some text, and at most %d", len(brief), dispatch.MaxPrompt).
					WithHint(`say what to build, as in: muster init "Build a Markdown-to-HTML CLI"`)
			}
		}
		plan, err := scaffold.Survey(ctx, c.dir, c.env.Get("HOME"), scaffold.Wish{Template: template, Adopt: adopt, Briefed: brief != "", Virtualenv: c.env.Get("VIRTUAL_ENV")})
		if err != nil {
			return err
		}
		if form := c.form(); form != nil && !yes && file != "-" && !plan.Configured {
			if err := c.askSettings(form, &plan.Settings); err != nil {
				return err
			}
		}
		done, err := c.initialise(ctx, plan, brief)
		return show(c, done, err, c.printInitialised)
	})
	cmd.Long = "init never overwrites a file. It makes a repository in a plain folder, adopts a project that already has code,\n" +
		"and trusts the project, as `muster trust` does."
	cmd.Example = "  muster init \"Build a Markdown-to-HTML CLI\" --template go-cli\n  muster init --adopt --file GOALS.md"
	flags := cmd.Flags()
	flags.StringVar(&file, "file", "", "read the brief from this `file`, or - for standard input")
	flags.StringVar(&template, "template", "", "the `name` of a new project's first files (default blank)")
	flags.BoolVar(&list, "list-templates", false, "list the templates, and change nothing")
	flags.BoolVar(&adopt, "adopt", false, "take the project as it is: no template, no first task, no commit")
	flags.BoolVarP(&yes, "yes", "y", false, "take the suggested settings without asking")
	cmd.MarkFlagsMutuallyExclusive("template", "adopt")
	return cmd
}

func (c *cli) listTemplates() error {
	type result struct {
		Templates []scaffold.Template `json:"templates"`
	}
	return show(c, result{scaffold.Templates(filepath.Base(c.dir))}, nil, func(r result) {
		rows := [][]string{{"TEMPLATE", "WHAT", "CHECK"}}
		for _, t := range r.Templates {
			rows = append(rows, []string{t.Name, t.Description, t.Check})
		}
		c.table(rows)
	})
}

func (c *cli) initialise(ctx context.Context, plan scaffold.Plan, brief string) (done initialised, err error) {
	done.Root, done.Template = plan.Root, plan.Template.Name
	if done.Result, err = plan.Apply(ctx); err != nil {
		return done, err
	}
	if err := c.project().SetTrusted(true); err != nil {
		return done, err
	}
	from, err := c.settingSources(ctx, false)
	if err != nil {
		return done, err
	}
	settings, err := config.Load(from)
	if err == nil && settings.Check == "" && plan.Template.Name != "" {
		settings.Check = plan.Settings.Check // for a settings file from an init that had no brief
		err = config.Set(from, "check", settings.Check)
	}
	if err != nil {
		return done, err
	}
	plan.Settings.Check, done.Check, done.Setup = settings.Check, settings.Check, settings.Setup
	board, err := inRepo(ctx, c, api.BoardInit, api.BoardInitRequest{Brief: brief, First: plan.FirstTask()})
	done.Created, done.Kept, done.First = append(done.Created, board.Created...), append(done.Kept, board.Kept...), board.First
	done.Warnings = board.Warnings
	return done, err
}

func (c *cli) printInitialised(done initialised) {
	for _, path := range done.Created {
		c.say("created  %s", path)
	}
	for _, path := range done.Kept {
		c.say("kept     %s", path)
	}
	c.say("\ncheck: %s", cmp.Or(done.Check, "none, so nothing lands by itself; set one with `muster config set check COMMAND`"))
	if done.Setup != "" {
		c.say("setup: %s", done.Setup)
	}
	if done.First != nil {
		c.say("first task: %s %s", done.First.ID, done.First.Title)
	}
	if c.warn(done.Warnings); done.Unborn {
		c.say("\nThe repository has no commit yet. Commit your files, since every task starts from a commit.")
	}
	c.say("\nNext: `muster fleet start --for 8h`, or `muster run \"a task\"`.")
}

func (c *cli) askSettings(f *form, settings *scaffold.Settings) error {
	own, err := config.Load(config.Sources{User: project.UserSettings(c.env)})
	if err != nil {
		return err
	}
	usual, _ := agents.DefaultKind(own, c.env) // with none installed, there is nothing to suggest
	err = f.ask("Agent", usual, func(answer string) (err error) {
		if answer != usual {
			_, err = own.Kinds.Get(answer)
			settings.Agent = answer
		} else {
			settings.Agent = ""
		}
		return err
	})
	text := func(question string, value *string) error {
		return f.ask(question, *value, func(answer string) error { *value = answer; return nil })
	}
	if err == nil {
		err = text("Check, which every change must pass", &settings.Check)
	}
	if err == nil {
		err = text("Setup, run in each new worktree", &settings.Setup)
	}
	if err == nil && !own.LandChosen {
		err = f.askLand(&settings.Land)
	}
	return err
}
