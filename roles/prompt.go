package roles

import (
	"strings"

	"muster/printable"
)

// maxWords is how many bytes of a request a prompt repeats. claude hands a paste of four
// lines or 801 characters to its model as quoted material.
const maxWords = 240

// Prompt is the line that sends an agent to its briefing. It opens with as much
// of what is asked as fits, so that the agent's transcript makes sense by itself.
func Prompt(path string, turn int, asked string, fits func(prompt string) bool) string {
	send := "Read your briefing in " + path + " and carry it out."
	if turn > 1 {
		send = "Your briefing has changed. Read " + path + " again and do what it says now."
	}
	for size := maxWords; size > 0; size -= maxWords / 8 {
		if words := opening(asked, size); words != "" && fits(words+" — "+send) {
			return words + " — " + send
		}
	}
	return send
}

// opening is the beginning of a text as one line. It stops at a code block, which one line would garble.
func opening(text string, size int) string {
	prose, _, cut := strings.Cut(text, "```")
	line := printable.Line(prose)
	if len(line) > size {
		line, cut = strings.ToValidUTF8(line[:size], ""), true
		if space := strings.LastIndexByte(line, ' '); space > size/2 {
			line = line[:space]
		}
	}
	if cut && line != "" {
		line += " …"
	}
	return line
}
