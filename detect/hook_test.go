package detect

import (
	"strings"
	"testing"

	"muster/fault"
)

func TestParseHook(t *testing.T) {
	for payload, want := range map[string]Hook{
		`{"hook_event_name":"Stop","session_id":"s","transcript_path":null,"last_assistant_message":"a\n\u001bb","background_tasks":[{}]}`: {
			Event: "Stop", SessionID: "s", Message: "a b", Background: 1,
		},
		`{"hook_event_name":"StopFailure","error":"rate_limit","agent_id":"a1"}`: {Event: "StopFailure", Message: "rate_limit", Subagent: true},
		`{"hook_event_name":"E","prompt":"x` + strings.Repeat("é", 9000) + `"}`:  {Event: "E", Prompt: "x" + strings.Repeat("é", promptHead/2-1)},
	} {
		if got, err := ParseHook([]byte(payload)); got != want || err != nil {
			t.Errorf("got %+v, %v; want %+v", got, err, want)
		}
	}
	for _, payload := range []string{"", "{}", "[1]", "\xff"} {
		if _, err := ParseHook([]byte(payload)); !fault.Is(err, fault.Usage) {
			t.Errorf("%q: got %v", payload, err)
		}
	}
}

func TestInsideNeedsEveryMark(t *testing.T) {
	env := map[string]string{"MUSTER_ENV": "1", "MUSTER_PANE_ID": "w1:p1", "MUSTER_SOCKET": "/s"}
	for _, missing := range []string{"", "MUSTER_ENV", "MUSTER_PANE_ID", "MUSTER_SOCKET"} {
		place, ok := Inside(func(name string) string {
			if name == missing {
				return ""
			}
			return env[name]
		})
		if ok != (missing == "") || ok != (place == Place{PaneID: "w1:p1", Socket: "/s"}) {
			t.Errorf("without %q: got %+v, %v", missing, place, ok)
		}
	}
}
