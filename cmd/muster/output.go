package main

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"muster/dispatch"
	"muster/fault"
	"muster/internal/fleet"
)

// exitStatus ends a command that has already said all that it has to say.
type exitStatus int

// The exit statuses.
const (
	statusOK exitStatus = iota
	statusFailed
	statusUsage
	statusTimedOut
	statusNeedsPerson
)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// exit reports an error, and returns the exit status.
func (c *cli) exit(err error) int {
	if status, ok := errors.AsType[exitStatus](err); ok || err == nil {
		return int(status)
	}
	failure := c.explained(fault.From(err))
	if c.json {
		writeJSON(c.err, struct {
			Error *fault.Error `json:"error"`
		}{failure})
	} else {
		c.note("muster: %s [%s]", failure.Message, failure.Code)
		if failure.Hint != "" {
			c.note("  next: %s", failure.Hint)
		}
	}
	switch failure.Code {
	case fault.Usage:
		return int(statusUsage)
	case fault.Timeout:
		return int(statusTimedOut)
	case dispatch.Blocked, fleet.Held:
		return int(statusNeedsPerson)
	}
	return int(statusFailed)
}

// show prints a call's result: as JSON, or by forPeople. It passes an error on.
func show[Result any](c *cli, result Result, err error, forPeople func(Result)) error {
	switch {
	case err != nil:
		return err
	case c.json:
		writeJSON(c.out, struct {
			Result Result `json:"result"`
		}{result})
	default:
		forPeople(result)
	}
	return nil
}

func writeJSON[T any](w io.Writer, value T) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // results are plain data
	// JSON allows DEL and the C1 controls as they are, and terminals obey them.
	var escapes []string
	for r := '\x7f'; unicode.IsControl(r); r++ {
		escapes = append(escapes, string(r), fmt.Sprintf(`\u%04x`, r))
	}
	_, _ = strings.NewReplacer(escapes...).WriteString(w, text.String()) // a closed pipe has nobody to tell
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// say prints a line of the result.
func (c *cli) say(format string, args ...any) {
	fmt.Fprintln(c.out, harmless(fmt.Sprintf(format, args...)))
}

// note prints a line that is not part of the result.
func (c *cli) note(format string, args ...any) {
	fmt.Fprintln(c.err, harmless(fmt.Sprintf(format, args...)))
}

func (c *cli) warn(warnings []string) {
	for _, warning := range warnings {
		c.note("warning: %s", warning)
	}
}

// table prints rows in columns.
func (c *cli) table(rows [][]string) {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if row[i] = harmless(oneLine(cell)); i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], ansi.StringWidth(row[i]))
		}
	}
	const gap = 2
	var text strings.Builder
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			line.WriteString(cell + strings.Repeat(" ", widths[i]+gap-ansi.StringWidth(cell)))
		}
		text.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	fmt.Fprint(c.out, text.String())
}

// harmless keeps agents' and users' text from acting on the terminal.
func harmless(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func indent(text, by string) string {
	return by + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n"+by)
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
