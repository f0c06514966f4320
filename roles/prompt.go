package roles

import (
	"strings"
	"unicode"
)

// maxWords is how many bytes of a request a prompt repeats. claude hands a paste of four
// lines or 801 characters to its model as quoted material, and a small pane cannot show a tall draft.
const maxWords = 240

// Prompt is the line that sends an agent to its briefing. It opens with the
// beginning of what is asked, so that the agent's transcript makes sense by itself.
func Prompt(path string, turn int, asked string) string {
	send := "Read your briefing in " + path + " and carry it out."
	if turn > 1 {
		send = "Your briefing has changed. Read " + path + " again and do what it says now."
	}
	if words := opening(asked); words != "" {
		return words + " — " + send
	}
	return send
}

// opening is the beginning of a text as one line. It stops at a code block, which one line would garble.
func opening(text string) string {
	prose, _, cut := strings.Cut(text, "```")
	line := strings.Join(strings.FieldsFunc(prose, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
	if len(line) > maxWords {
		line, cut = strings.ToValidUTF8(line[:maxWords], ""), true
		if space := strings.LastIndexByte(line, ' '); space > maxWords/2 {
			line = line[:space]
		}
	}
	if cut && line != "" {
		line += " …"
	}
	return line
}
