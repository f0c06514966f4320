package dispatch

import (
	"regexp"
	"strings"
	"sync"

	"muster/fault"
	"muster/panes/keys"
)

// MaxPrompt is the size of the largest prompt, in bytes.
const MaxPrompt = 256 << 10

// cleanText returns a prompt with nothing in it that could end a paste or act as a key.
func cleanText(text string) (string, error) {
	if len(text) > MaxPrompt {
		return "", fault.New(fault.TooLarge, "the prompt is %d bytes; the limit is %d", len(text), MaxPrompt).
			WithHint("save it to a file and give the agent the path")
	}
	text = keys.Clean(strings.TrimPrefix(text, "\ufeff"))
	if strings.TrimSpace(text) == "" {
		return "", fault.New(fault.Usage, "the prompt is empty").WithHint("give the text to send")
	}
	return text, nil
}

// shape makes text inert. The tag in front keeps "/", "!" and "exit" from being
// commands, and the space behind keeps Enter from joining a final "\" or picking
// a completion for a final "@file".
func shape(text, turnID string) string { return tag(turnID) + " " + text + " " }

func tag(turnID string) string { return "[muster " + turnID + "]" }

var tagPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[muster (t[a-z2-7]{7})\]`) })

// taggedTurn returns the id in a prompt's tag, or "".
func taggedTurn(prompt string) string {
	if match := tagPattern().FindStringSubmatch(prompt); match != nil {
		return match[1]
	}
	return ""
}

// isCommand reports whether a CLI may run the text itself, with no turn.
func isCommand(text string) bool {
	return strings.IndexAny(strings.TrimSpace(text), "/!") == 0
}

// unspaced drops white space, which wrapping adds and removes.
func unspaced(text string) string { return strings.Join(strings.Fields(text), "") }
