package shell

import "strings"

// LastLines is the end of a command's output, for a message.
func LastLines(text string, count int) string {
	lines := strings.Split(text, "\n")
	return strings.Join(lines[max(0, len(lines)-count):], "\n")
}
