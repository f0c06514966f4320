// Package patch reads the unified diffs that git writes, for the front ends that show them.
//
// It accepts any text, a patch that was cut short included, and copies none of it. Lines
// hold the files' own bytes: escape them for a terminal or a page.
package patch

import (
	"iter"
	"strconv"
	"strings"
)

// Kind is what a line of a patch is.
type Kind uint8

// The kinds of line. All but the first two belong to a hunk.
const (
	Header  Kind = iota // "diff --git", which opens a file
	Meta                // what follows it, such as "old mode" or "+++"
	Hunk                // "@@"
	Remark              // "\ No newline at end of file"
	Same                // context
	Added               // "+"
	Removed             // "-"
)

// Line is one line of a patch.
type Line struct {
	Kind Kind
	// Number is the line's in the new file or, if it was removed, in the old. A Hunk has the
	// greater of its two first numbers.
	Number int
	// Text is the whole line, sign included, without its LF or CRLF.
	Text string
}

// Body is the text after a line's sign, or after a Hunk's ranges.
func (l Line) Body() string {
	if l.Kind == Hunk {
		_, heading, _ := strings.Cut(l.Text, " @@")
		return heading
	}
	return l.Text[min(1, len(l.Text)):] // diff.suppressBlankEmpty drops an empty line's sign
}

// Lines yields every line of a patch.
func Lines(patch string) iter.Seq[Line] {
	return func(yield func(Line) bool) {
		var before, after int
		inHunk := false
		for text := range strings.Lines(patch) {
			line := Line{Text: strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r")}
			switch {
			case strings.HasPrefix(text, "diff --git "):
				line.Kind, inHunk = Header, false
			case strings.HasPrefix(text, "@@ "):
				before, after = rangeStart(text, " -"), rangeStart(text, " +")
				line.Kind, line.Number, inHunk = Hunk, max(before, after), true
			case !inHunk:
				line.Kind = Meta
			case text[0] == '\\':
				line.Kind = Remark
			case text[0] == '+':
				line.Kind, line.Number, after = Added, after, after+1
			case text[0] == '-':
				line.Kind, line.Number, before = Removed, before, before+1
			default:
				line.Kind, line.Number, before, after = Same, after, before+1, after+1
			}
			if !yield(line) {
				return
			}
		}
	}
}

// rangeStart reads the number after a sign in "@@ -7,2 +9 @@".
func rangeStart(hunk, sign string) int {
	_, rest, _ := strings.Cut(hunk, sign)
	digits := rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))]
	n, _ := strconv.ParseInt(digits, 10, 32) // 0 if there is none
	return int(n)
}

// File is one file's part of a patch.
type File struct {
	// Modes are git's words on a change of mode, which has no lines.
	Modes []string
	// Lines are those of its hunks.
	Lines []Line
}

// Files splits a patch among the count files that git listed with it, in the same order.
// It keeps at most limit lines, and reports whether that was all of them. The files past
// the end of a patch that was cut short are empty.
func Files(patch string, count, limit int) (files []File, whole bool) {
	files = make([]File, count)
	at, header := -1, ""
	for line := range Lines(patch) {
		switch {
		// A file that changes type is shown as a removal and an addition, under the same header.
		case line.Kind == Header && line.Text != header:
			at, header = at+1, line.Text
		case at < 0, line.Kind == Header:
		case at >= count, limit == 0:
			return files, false
		case line.Kind != Meta:
			files[at].Lines, limit = append(files[at].Lines, line), limit-1
		case strings.HasPrefix(line.Text, "old mode "), strings.HasPrefix(line.Text, "new mode "):
			files[at].Modes = append(files[at].Modes, line.Text)
		}
	}
	return files, true
}
