package main

import (
	"context"
	"encoding"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"muster/fault"
)

// readText reads a file, or with "-" standard input, up to a limit in bytes.
func readText(path string, limit int) (string, error) {
	file := os.Stdin
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return "", fault.New(fault.Usage, "%w", err).WithHint("name a file that exists, or - for standard input")
		}
		defer file.Close()
	}
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), int64(limit)+1))
	if err != nil {
		return "", fault.New(fault.Usage, "%w", err).WithHint("name a text file")
	}
	if len(text) > limit {
		return "", fault.New(fault.TooLarge, "%s is over the limit of %d bytes (%d KiB)", path, limit, limit>>10).
			WithHint("put the long part in a file in the repository, and name that file")
	}
	return string(text), nil
}

// takes accepts exactly the arguments that a command's Use line names: NAME is
// required, [NAME] optional, and a last one with … may repeat.
func takes(cmd *cobra.Command, args []string) error {
	if dash := cmd.ArgsLenAtDash(); strings.Contains(cmd.Use, "[-- ") && dash >= 0 {
		args = args[:dash]
	}
	use, _, _ := strings.Cut(cmd.Use, " [-- ")
	names := strings.Fields(use)[1:]
	if len(args) < len(names) && !strings.HasPrefix(names[len(args)], "[") {
		return fmt.Errorf("%s is missing", strings.TrimSuffix(names[len(args)], "…"))
	}
	if len(args) > len(names) && !strings.Contains(use, "…") {
		return fmt.Errorf("unexpected argument %q; text with spaces needs quotes", args[len(names)])
	}
	return nil
}

// usageHint is the next step after arguments that could not be parsed.
func usageHint(cmd *cobra.Command, err error) string {
	hint := "see `" + cmd.CommandPath() + " --help`"
	if _, unknown := errors.AsType[*pflag.NotExistError](err); unknown && strings.Contains(cmd.Use, "TEXT") {
		return "put -- before text that starts with a dash, or " + hint
	}
	return hint
}

func knownVerb(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
		return fmt.Errorf(`unknown command %q; the nearest is "%s"`, args[0], strings.Join(near[:min(len(near), 3)], `" or "`))
	}
	return fmt.Errorf("unknown command %q", args[0])
}

// verb is a command that does something.
func verb(use, short string, run func(ctx context.Context, args []string) error) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: takes, RunE: func(cmd *cobra.Command, args []string) error {
		return run(cmd.Context(), args)
	}}
}

// choice is a flag whose type checks its own values.
type choice[T ~string, P interface {
	*T
	encoding.TextUnmarshaler
}] struct {
	value P
	name  string
}

func choiceOf[T ~string, P interface {
	*T
	encoding.TextUnmarshaler
}](value P, name string) choice[T, P] {
	return choice[T, P]{value, name}
}

func (c choice[T, P]) String() string { return string(*c.value) }
func (c choice[T, P]) Type() string   { return c.name }
func (c choice[T, P]) Set(text string) error {
	if err := c.value.UnmarshalText([]byte(text)); err != nil {
		return fmt.Errorf("it is one of %s", strings.ReplaceAll(c.name, "|", ", "))
	}
	return nil
}
