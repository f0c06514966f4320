package mockmodel

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Request is what a CLI has sent to a [Relay], in forms to be read.
type Request struct {
	Conversation int
	Number       int // within the conversation, from 1

	sent    request
	meaning conversation
}

// CLI is claude, codex or pi.
func (r Request) CLI() string { return r.meaning.tools.cli() }

// Heading says in one line whose request it is.
func (r Request) Heading() string {
	return fmt.Sprintf("conversation %d, request %d: %s in %s", r.Conversation, r.Number, r.CLI(), r.meaning.dir)
}

// foldedLength is how many characters are shown of what a CLI adds by itself, which can be pages.
const foldedLength = 160

// News returns the messages and tool results since the model last spoke.
// Unless whole is set, text that the CLI added by itself is cut short.
func (r Request) News(whole bool) string {
	var news strings.Builder
	add := func(label, text string) { fmt.Fprintf(&news, "── %s\n%s\n", label, strings.TrimRight(text, "\n")) }
	for _, message := range slices.Concat(r.sent.Messages, r.sent.Input) {
		if message.byModel() {
			news.Reset()
			continue
		}
		if strings.HasSuffix(message.Type, "_call_output") {
			add("tool result", message.Output.text())
		}
		for _, part := range message.Content {
			added := message.Role != "user" || injected.MatchString(part.Text)
			line := strings.Join(strings.Fields(part.Text), " ")
			switch {
			case part.Type == "tool_result" && part.IsError:
				add("tool result (error)", part.Content.text())
			case part.Type == "tool_result":
				add("tool result", part.Content.text())
			case part.Text == "":
				add(message.Role, "("+part.Type+")")
			case !added:
				add("user", part.Text)
			case whole || len(line) <= foldedLength || strings.Contains(line, "<task-notification>"):
				add("added by "+r.CLI(), part.Text)
			default:
				add("added by "+r.CLI()+", cut short", fmt.Sprintf("%.*s…", foldedLength, line))
			}
		}
	}
	return news.String()
}

// System returns the system prompt.
func (r Request) System() string {
	parts := []string{cmp.Or(r.sent.Instructions, r.sent.System.text())}
	for _, message := range slices.Concat(r.sent.Messages, r.sent.Input) {
		if message.Role == "developer" || message.Role == "system" {
			parts = append(parts, message.Content.text())
		}
	}
	return strings.TrimSpace(strings.Join(parts, "\n\n")) + "\n"
}

// Tools returns the names of the tools on offer or, given one, its description and the schema of its input.
func (r Request) Tools(name string) string {
	tools := slices.Clone(r.sent.Tools)
	for _, message := range slices.Concat(r.sent.Messages, r.sent.Input) {
		tools = append(tools, message.Tools...)
	}
	var names []string
	for i := 0; i < len(tools); i++ {
		t := tools[i]
		if name != "" && t.Name == name {
			return fmt.Sprintf("%s\n\n%s%s\n", t.Description, t.InputSchema, t.Parameters)
		}
		names, tools = append(names, t.Name), append(tools, t.Tools...)
	}
	return strings.Join(names, " ") + "\n"
}
