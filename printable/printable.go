// Package printable keeps text from agents, programs and files from acting on a terminal.
package printable

import (
	"strings"
	"unicode"
)

// Replace puts a rune in place of each control character that is not in keep.
// Bytes that are not UTF-8 become U+FFFD.
func Replace(text string, with rune, keep string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && !strings.ContainsRune(keep, r) {
			return with
		}
		return r
	}, text)
}

// Strip drops the control characters that are not in keep.
func Strip(text, keep string) string { return Replace(text, -1, keep) }

// Mark shows as U+FFFD the control characters that are not in keep, and those that
// reorder text, with which code could read as other than it is.
func Mark(text, keep string) string {
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r) {
			return unicode.ReplacementChar
		}
		return r
	}, Replace(text, unicode.ReplacementChar, keep))
}

// Line returns the words of a text, one space apart. A control character counts as a space.
func Line(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}
