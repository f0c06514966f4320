package keys

import (
	"strings"

	"muster/panes/screen"
	"muster/printable"
)

const pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"

// Clean returns text as a paste delivers it: valid UTF-8, with every line ending
// as LF, and with no paste marker or control character but tab and LF.
func Clean(text string) string {
	text = strings.NewReplacer(pasteStart, "", pasteEnd, "", "\r\n", "\n", "\r", "\n").Replace(text)
	return printable.Strip(text, "\n\t")
}

// Paste returns the bytes that paste Clean(text). Unless the program has asked for
// brackets, it cannot tell a paste from typing, and each line ending is an Enter.
func Paste(text string, modes screen.Modes) []byte {
	if modes.BracketedPaste {
		return []byte(pasteStart + Clean(text) + pasteEnd)
	}
	return []byte(strings.ReplaceAll(Clean(text), "\n", "\r"))
}
