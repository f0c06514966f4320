package detect

import (
	"cmp"
	"encoding/json"

	"muster/fault"
)

// Moment is what a CLI's hook event means.
type Moment string

// The moments that Hooks.Events can name.
const (
	OnStart     Moment = "start"     // the session exists
	OnSubmit    Moment = "submit"    // a prompt was taken
	OnWork      Moment = "work"      // work began or resumed
	OnAsk       Moment = "ask"       // a person is about to be asked
	OnStop      Moment = "stop"      // the reply is over
	OnInterrupt Moment = "interrupt" // a person stopped the turn
	OnFail      Moment = "fail"      // a request failed, and may yet be retried
)

// Hook is one event that an agent CLI announced, cut down to what muster uses.
type Hook struct {
	Event          string `json:"event"` // the CLI's own name for it
	SessionID      string `json:"session_id,omitempty"`
	TranscriptPath string `json:"transcript_path,omitempty"`
	Prompt         string `json:"prompt,omitempty"`  // its beginning only
	Message        string `json:"message,omitempty"` // the last reply or the error, as one short line
	Background     int    `json:"background,omitempty"`
	Subagent       bool   `json:"subagent,omitempty"`
}

// promptHead is enough of a prompt to hold muster's tag, inside any wrapper.
const promptHead = 512

// ParseHook reads the JSON that a CLI gives a hook command on its stdin.
func ParseHook(payload []byte) (Hook, error) {
	var p struct {
		Event          string            `json:"hook_event_name"`
		SessionID      string            `json:"session_id"`
		TranscriptPath string            `json:"transcript_path"`
		AgentID        string            `json:"agent_id"`
		Prompt         string            `json:"prompt"`
		Message        string            `json:"last_assistant_message"`
		Error          string            `json:"error"`
		Background     []json.RawMessage `json:"background_tasks"`
	}
	if err := json.Unmarshal(payload, &p); err != nil || p.Event == "" {
		return Hook{}, fault.New(fault.Usage, "not a hook payload: %q", clip(string(payload), 80)).
			WithHint("send a JSON object with hook_event_name")
	}
	message := cmp.Or(p.Message, p.Error)
	if p.Message != "" && p.Error != "" {
		message = p.Error + ": " + p.Message
	}
	return Hook{
		Event:          p.Event,
		SessionID:      p.SessionID,
		TranscriptPath: p.TranscriptPath,
		Prompt:         clip(p.Prompt, promptHead),
		Message:        brief(message),
		Background:     len(p.Background),
		Subagent:       p.AgentID != "",
	}, nil
}
