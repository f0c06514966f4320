package main

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"muster/internal/testkit/shown"
)

func TestShownCommandsFitTheCommandTree(t *testing.T) {
	count := 0
	for _, page := range shown.Pages(t) {
		for _, command := range shown.Commands(t, page) {
			if err := fitsTree(command); err != nil {
				t.Errorf("%s: `muster %s`: %v\n(if that is not a command, mark its block as ```text)", command.Where, command.Text, err)
			}
			count++
		}
	}
	if count < 50 {
		t.Errorf("only %d commands were found", count)
	}
}

func TestWrongCommandsDoNotFit(t *testing.T) {
	for _, text := range []string{
		"tusk list", "task lisst", "task list --every", "task show", "task show t1 t2", "run x --land sometimes", "finish --status done",
		"task show TASK [--every]", "task list|lisst", "agent start a --pane p --cwd d",
	} {
		if fitsTree(shown.Command{Text: text}) == nil {
			t.Errorf("`muster %s` was accepted", text)
		}
	}
}

func commandTree() *cobra.Command {
	root := newCLI().root()
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	return root
}

// fitsTree parses an example as muster would. Of a synopsis or a mention, it checks the verbs and the names of the flags.
func fitsTree(command shown.Command) error {
	words, err := shellquote.Split(regexp.MustCompile(`\$\([^)]*\)|\$\{?\w+\}?`).ReplaceAllString(command.Text, "1"))
	if err != nil {
		return err
	}
	cmd, rest, err := commandTree().Find(words)
	if err != nil {
		return err
	}
	cmd.InitDefaultHelpFlag()
	if command.Inline || command.Synopsis() {
		return fitsLoosely(cmd, rest)
	}
	if err := cmd.ParseFlags(rest); err != nil || cmd.Flags().Changed("help") {
		return err
	}
	return cmp.Or(cmd.ValidateArgs(cmd.Flags().Args()), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
}

func fitsLoosely(cmd *cobra.Command, words []string) (err error) {
	candidates := []*cobra.Command{cmd}
	// A group's verb may be a choice, as in `server start|stop`.
	if len(words) > 0 && cmd.HasSubCommands() && regexp.MustCompile(`^\[?[a-z]`).MatchString(words[0]) {
		for name := range strings.SplitSeq(strings.Trim(words[0], "[]"), "|") {
			verb, _, _ := cmd.Find([]string{name})
			if verb == cmd {
				err = errors.Join(err, cmd.ValidateArgs([]string{name}))
			}
			candidates = append(candidates, verb)
		}
	}
	for _, word := range words {
		if strings.Trim(word, "[") == "--" {
			break
		}
		flag := regexp.MustCompile(`^[\[(]?--([a-z][a-z-]*)`).FindStringSubmatch(word)
		if flag == nil {
			continue
		}
		var known *pflag.Flag
		for _, candidate := range candidates {
			known = cmp.Or(known, candidate.Flag(flag[1]))
		}
		if known == nil {
			err = errors.Join(err, fmt.Errorf("`%s` has no flag --%s", cmd.CommandPath(), flag[1]))
		}
	}
	return err
}
