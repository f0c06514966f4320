package main

import (
	"bufio"
	"bytes"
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
	"muster/internal/work"
	"muster/printable"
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
	case dispatch.Blocked, work.Held:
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
	escaped := text.String()
	for r := '\x7f'; unicode.IsControl(r); r++ {
		if strings.Contains(escaped, string(r)) {
			escaped = strings.ReplaceAll(escaped, string(r), fmt.Sprintf(`\u%04x`, r))
		}
	}
	_, _ = io.WriteString(w, escaped) // a closed pipe has nobody to tell
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// say prints a line of the result.
func (c *cli) say(format string, args ...any) {
	fmt.Fprintln(c.out, harmless(fmt.Sprintf(format, args...)))
}

// sayLong is say for a text that may run to megabytes, of which it makes no copy.
func (c *cli) sayLong(text string) {
	out := bufio.NewWriterSize(c.out, 64<<10)
	for line := range strings.SplitSeq(text, "\n") {
		_, _ = out.WriteString(harmless(line))
		_ = out.WriteByte('\n')
	}
	_ = out.Flush() // a closed pipe has nobody to tell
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
	var widths, used []int // by column, and by cell
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			width := len(cell)
			if !isPlain(cell) {
				row[i] = harmless(oneLine(cell))
				width = ansi.StringWidth(row[i])
			}
			widths[i], used = max(widths[i], width), append(used, width)
		}
	}
	const gap = 2
	var text []byte
	for _, row := range rows {
		for i, cell := range row {
			text = append(append(text, cell...), strings.Repeat(" ", widths[i]+gap-used[i])...)
		}
		text, used = append(bytes.TrimRight(text, " "), '\n'), used[len(row):]
	}
	_, _ = c.out.Write(text) // a closed pipe has nobody to tell
}

// isPlain reports whether text is words of printable ASCII, one space apart. Most cells are, and need no cleaning or measuring.
func isPlain(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) && !strings.Contains(" "+text+" ", "  ")
}

// harmless keeps agents' and users' text from acting on the terminal.
func harmless(text string) string {
	return printable.Replace(strings.ReplaceAll(text, "\r\n", "\n"), unicode.ReplacementChar, "\n\t")
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func indent(text, by string) string {
	return by + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n"+by)
}
