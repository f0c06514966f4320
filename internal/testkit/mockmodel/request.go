package mockmodel

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// request holds the fields of either API that the mock reads.
type request struct {
	Model        string
	Stream       bool
	System       content // Anthropic
	Instructions string  // OpenAI
	Messages     []item  // Anthropic
	Input        []item  // OpenAI
	Tools        []tool
	Text         struct {
		Format struct{ Schema json.RawMessage }
	}
}

type tool struct {
	Name, Description string
	InputSchema       json.RawMessage `json:"input_schema"` // Anthropic
	Parameters        json.RawMessage // OpenAI
	Tools             []tool          // of a namespace
}

// item is a message, a part of one, or a tool's call or output.
type item struct {
	Type, Role, Text string
	Content, Output  content
	Tools            []tool
	CallID           string `json:"call_id"`
	ToolUseID        string `json:"tool_use_id"`
	IsError          bool   `json:"is_error"`
}

func (i item) byModel() bool { return i.Role == "assistant" || strings.HasSuffix(i.Type, "_call") }

// content is a list of parts. Both APIs allow a bare string for it.
type content []item

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*c = content{{}}
		return json.Unmarshal(data, &(*c)[0].Text)
	}
	return json.Unmarshal(data, (*[]item)(c))
}

func (c content) text() string {
	var text strings.Builder
	for _, part := range c {
		text.WriteString(part.Text + "\n")
	}
	return strings.TrimSuffix(text.String(), "\n")
}

// conversation is what a request means to the model.
type conversation struct {
	model, dir string
	tools      toolset
	side       bool // the CLI asks for itself, such as for a title

	opening string // the first prompt

	// What has come since the model last spoke.
	prompts  []prompt
	outputs  []output
	remarks  []string // what the CLI added by itself
	notified bool     // of the end of a background task
}

type prompt struct {
	text string
	// place stands for the prompt and all before it, which a retry repeats and a second delivery does not.
	place [sha256.Size]byte
}

type output struct {
	callID, text string
	failed       bool
}

var (
	workingDirectory = regexp.MustCompile(`(?:Primary|Current) working directory: (.+?)(?m: \(was /|$)|<cwd>\s*(.+?)\s*</cwd>`)
	injected         = regexp.MustCompile(`^\s*(<(system-reminder|environment_context|turn_aborted|task-notification)>|\[Request interrupted|# AGENTS\.md instructions)`)
	commandFailed    = regexp.MustCompile(`(?m)^(Process exited with code|Exit code:) [1-9]|^(exec_command failed|apply_patch verification failed|patch rejected|unsupported)`)
)

func (r request) conversation() conversation {
	c := conversation{model: r.Model, tools: toolset{}}
	c.tools.add(r.Tools)
	c.findDir(r.System.text())
	var place [sha256.Size]byte
	for _, message := range slices.Concat(r.Messages, r.Input) {
		c.tools.add(message.Tools)
		if message.byModel() {
			c.prompts, c.outputs, c.remarks, c.notified = nil, nil, nil, false
			continue
		}
		if strings.HasSuffix(message.Type, "_call_output") {
			text := message.Output.text()
			c.outputs = append(c.outputs, output{message.CallID, text, commandFailed.MatchString(text)})
		}
		for _, part := range message.Content {
			switch {
			case part.Type == "tool_result":
				c.outputs = append(c.outputs, output{part.ToolUseID, part.Content.text(), part.IsError})
			case message.Role != "user" || injected.MatchString(part.Text):
				c.findDir(part.Text)
				c.remarks = append(c.remarks, part.Text)
				c.notified = c.notified || strings.Contains(part.Text, "<task-notification>")
			case part.Text != "":
				place = sha256.Sum256(append(place[:], c.dir+strings.TrimSpace(part.Text)...))
				c.opening = cmp.Or(c.opening, strings.TrimSpace(part.Text))
				c.prompts = append(c.prompts, prompt{part.Text, place})
			}
		}
	}
	c.side = len(c.tools) == 0 || r.Text.Format.Schema != nil
	return c
}

func (c *conversation) findDir(text string) {
	if match := workingDirectory.FindStringSubmatch(text); match != nil {
		c.dir = match[1] + match[2]
	}
}
