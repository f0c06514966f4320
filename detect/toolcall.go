package detect

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
)

// ToolCall is a hook's account of an agent's use of a tool.
type ToolCall struct {
	Event string
	ID    string
	Dir   string
	// Input and Output are all the text in them, whatever the tool.
	Input, Output string
	// Payload is the whole account.
	Payload []byte
}

// The events of a tool call. Any other comes after it.
const (
	BeforeTool = "PreToolUse"
	AskForTool = "PermissionRequest"
)

// ParseToolCall reads a hook's payload, and reports false if it is not about a tool call.
func ParseToolCall(payload []byte) (ToolCall, bool) {
	var p struct {
		Event    string          `json:"hook_event_name"`
		ID       string          `json:"tool_use_id"`
		Dir      string          `json:"cwd"`
		Input    json.RawMessage `json:"tool_input"`
		Response json.RawMessage `json:"tool_response"`
		Error    json.RawMessage `json:"error"`
	}
	if json.Unmarshal(payload, &p) != nil || p.Event != BeforeTool && p.Event != AskForTool && !strings.HasPrefix(p.Event, "PostToolUse") {
		return ToolCall{}, false
	}
	return ToolCall{Event: p.Event, ID: p.ID, Dir: p.Dir, Input: textOf(p.Input), Output: textOf(p.Response) + textOf(p.Error), Payload: payload}, true
}

// textOf joins the strings in a JSON value, a line each.
func textOf(raw json.RawMessage) string {
	var text strings.Builder
	var walk func(_, value gjson.Result) bool
	walk = func(_, value gjson.Result) bool {
		switch value.Type {
		case gjson.String:
			text.WriteString(value.Str + "\n")
		case gjson.JSON:
			value.ForEach(walk)
		}
		return true
	}
	walk(gjson.Result{}, gjson.ParseBytes(raw))
	return text.String()
}

// hookReply is what a hook prints.
type hookReply struct {
	Event    string `json:"hookEventName"`
	Context  string `json:"additionalContext,omitempty"`
	Decision struct {
		Behavior string `json:"behavior"`
		Message  string `json:"message,omitempty"`
	} `json:"decision,omitzero"`
}

func (r hookReply) encode() []byte {
	text, _ := json.Marshal(struct { // plain data always encodes
		Reply hookReply `json:"hookSpecificOutput"`
	}{r})
	return text
}

// Remark is what the hook prints to have the model told something beside the tool's output.
func (c ToolCall) Remark(text string) []byte {
	return hookReply{Event: c.Event, Context: text}.encode()
}

// Answer is what the hook prints to allow the call or, given a reason, to deny it.
func (c ToolCall) Answer(denial string) []byte {
	reply := hookReply{Event: c.Event}
	if reply.Decision.Behavior, reply.Decision.Message = "allow", denial; denial != "" {
		reply.Decision.Behavior = "deny"
	}
	return reply.encode()
}
