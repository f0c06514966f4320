package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// The text of the reference that no command holds.
const (
	manualUsage = "With --json, a result is one object on standard output, and an error is one object on the last line of standard error. " +
		"A duration is written as 90s, 1h30m, 1d or a number of milliseconds."
	manualStatuses = "The exit status is 0 for success, 1 for failure, 2 for wrong usage, 3 for a timeout, and 4 when a person is needed."
)

// manualCommand prints the reference, for `make docs` and `make dist`.
func (c *cli) manualCommand(root *cobra.Command) *cobra.Command {
	var man bool
	cmd := verb("manual", "Print the reference of every command, as Markdown", func(context.Context, []string) error {
		var format manualFormat = markdownManual{c.out}
		if man {
			format = roffManual{c.out}
		}
		writeManual(format, root)
		return nil
	})
	cmd.Flags().BoolVar(&man, "man", false, "print it as a man page")
	cmd.Hidden = true
	return cmd
}

// manualFormat writes the parts of the reference, given as plain text.
type manualFormat interface {
	title(summary string)
	section(title string)
	command(path, synopsis string)
	paragraph(text string)
	example(text string)
	flags(flags []manualFlag)
}

type manualFlag struct{ name, meaning string }

func writeManual(format manualFormat, root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	format.title(root.Short)
	describeCommand(format, root)
	format.paragraph(manualUsage)
	format.paragraph(manualStatuses)
	var describeTree func(*cobra.Command)
	describeTree = func(cmd *cobra.Command) {
		if !cmd.IsAvailableCommand() {
			return
		}
		synopsis := cmd.Parent().CommandPath() + " " + cmd.Use
		if cmd.HasAvailableSubCommands() {
			synopsis = ""
		}
		format.command(cmd.CommandPath(), synopsis)
		describeCommand(format, cmd)
		if cmd.Name() == "completion" {
			return // each shell's own help is a page of installing; see docs/install.md
		}
		for _, each := range cmd.Commands() {
			describeTree(each)
		}
	}
	for _, group := range root.Groups() {
		format.section(strings.TrimSuffix(group.Title, ":"))
		for _, cmd := range root.Commands() {
			if cmd.GroupID == group.ID {
				describeTree(cmd)
			}
		}
	}
}

func describeCommand(format manualFormat, cmd *cobra.Command) {
	if cmd.HasParent() {
		format.paragraph(cmd.Short + ".")
	}
	if cmd.Long != "" {
		format.paragraph(strings.TrimSpace(cmd.Long))
	}
	if cmd.Example != "" {
		format.example(strings.TrimSpace(strings.ReplaceAll(cmd.Example, "\n  ", "\n")))
	}
	var flags []manualFlag
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden && flag.Name != "help" {
			flags = append(flags, describeFlag(flag))
		}
	})
	if len(flags) > 0 {
		format.flags(flags)
	}
}

// describeFlag says what --help does.
func describeFlag(flag *pflag.Flag) manualFlag {
	alone := pflag.NewFlagSet("", pflag.ContinueOnError)
	alone.AddFlag(flag)
	name, meaning, _ := strings.Cut(strings.TrimSpace(alone.FlagUsages()), "  ")
	return manualFlag{name, strings.TrimSpace(meaning)}
}

type markdownManual struct{ io.Writer }

func (m markdownManual) title(string) {
	fmt.Fprint(m, "# Commands\n\n<!-- Generated from the command tree by `make docs`. -->\n")
}

func (m markdownManual) section(title string) { fmt.Fprintf(m, "\n## %s\n", title) }

func (m markdownManual) command(path, synopsis string) {
	if fmt.Fprintf(m, "\n### %s\n", path); synopsis != "" && synopsis != path {
		m.example(synopsis)
	}
}

func (m markdownManual) paragraph(text string) { fmt.Fprintf(m, "\n%s\n", m.escape(text)) }
func (m markdownManual) example(text string)   { fmt.Fprintf(m, "\n```text\n%s\n```\n", text) }

func (m markdownManual) flags(flags []manualFlag) {
	fmt.Fprint(m, "\n| Flag | Meaning |\n|---|---|\n")
	cell := strings.NewReplacer("|", `\|`, "\n", " ").Replace
	for _, flag := range flags {
		fmt.Fprintf(m, "| `%s` | %s |\n", cell(flag.name), cell(m.escape(flag.meaning)))
	}
}

// escape leaves alone what is in backticks, which marks code in help too.
func (markdownManual) escape(text string) string {
	parts := strings.Split(text, "`")
	for i := 0; i < len(parts); i += 2 {
		parts[i] = strings.NewReplacer("<", `\<`, "*", `\*`).Replace(parts[i])
	}
	return strings.Join(parts, "`")
}

type roffManual struct{ io.Writer }

func (r roffManual) title(summary string) {
	fmt.Fprintf(r, ".TH MUSTER 1 \"\" \"muster %s\"\n.SH NAME\nmuster \\- %s\n", r.escape(thisBuild().Version), r.escape(summary))
	fmt.Fprint(r, ".SH SYNOPSIS\n.B muster\n[COMMAND] [FLAGS]\n.SH DESCRIPTION\n")
}

func (r roffManual) section(title string) { fmt.Fprintf(r, ".SH %s\n", strings.ToUpper(title)) }

func (r roffManual) command(path, synopsis string) {
	fmt.Fprintf(r, ".SS %s\n", r.escape(cmp.Or(synopsis, path)))
}

func (r roffManual) paragraph(text string) { fmt.Fprintf(r, ".PP\n%s\n", r.escape(text)) }
func (r roffManual) example(text string)   { fmt.Fprintf(r, ".IP\n.nf\n%s\n.fi\n", r.escape(text)) }

func (r roffManual) flags(flags []manualFlag) {
	for _, flag := range flags {
		fmt.Fprintf(r, ".TP\n.B %s\n%s\n", r.escape(flag.name), r.escape(flag.meaning))
	}
}

// escape keeps a line from being read as a request, and the page to ASCII, which is all that troff reads unaided.
func (roffManual) escape(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		if line[0] == '.' {
			out.WriteString(`\&`)
		}
		for _, r := range line {
			if named, ok := map[rune]string{'\\': `\e`, '-': `\-`, '"': `\(dq`, '\'': `\(aq`, '`': `\(ga`}[r]; ok {
				out.WriteString(named)
			} else if r > unicode.MaxASCII {
				fmt.Fprintf(&out, `\[u%04X]`, r)
			} else {
				out.WriteRune(r)
			}
		}
	}
	return out.String()
}
