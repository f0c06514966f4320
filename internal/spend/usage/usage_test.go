package usage

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"muster/internal/store/record"
)

func add(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	old, _ := os.ReadFile(path)
	if err := os.WriteFile(path, append(old, text...), 0o600); err != nil {
		t.Fatal(err)
	}
}

// read adds up new charges as the store does: the last of each ID counts.
func read(t *testing.T, m *Meter, path string) (total record.Usage, midTurn bool) {
	t.Helper()
	charges, midTurn, err := m.Read(path, Prices{"mine": {Input: new(1e6), Output: new(2e6), CacheRead: new(1e5)}})
	if err != nil {
		t.Fatal(err)
	}
	byID := map[string]record.Usage{}
	for _, c := range charges {
		byID[c.ID] = c.Usage
	}
	for _, u := range byID {
		total = total.Plus(u)
	}
	total.USD = math.Round(total.USD*1e6) / 1e6
	return total, midTurn
}

func TestFormats(t *testing.T) {
	const count = `{"type":"event_msg","payload":{"type":"token_count","info":{"total_token_usage":{"total_tokens":110},` +
		`"last_token_usage":{"input_tokens":100,"cached_input_tokens":60,"output_tokens":10}}}}` + "\n"
	for name, c := range map[string]struct {
		lines   string
		want    record.Usage
		midTurn bool
	}{
		"claude repeats a response for each block": {`{"type":"user","message":{"content":"hi"}}
{"type":"assistant","message":{"id":"a","model":"mine-20260101","usage":{"input_tokens":1,"output_tokens":1}}}
not JSON
{"type":"assistant","message":{"id":"a","model":"mine-20260101","stop_reason":"end_turn","usage":{"input_tokens":1,"output_tokens":5,"cache_read_input_tokens":10,"cache_creation_input_tokens":7,"cache_creation":{"ephemeral_1h_input_tokens":3}}}}
`, record.Usage{Input: 1, Output: 5, CacheRead: 10, CacheWrite: 7, USD: 1 + 10 + 1 + 4 + 6}, false},
		"codex repeats its total, and counts its cache as input": {`{"type":"turn_context","payload":{"model":"mine"}}
{"type":"event_msg","payload":{"type":"token_count","info":null}}
` + count + count, record.Usage{Input: 40, Output: 10, CacheRead: 60, USD: 40 + 20 + 6}, true},
		"pi's own cost wins": {`{"type":"message","message":{"role":"assistant","model":"mine","stopReason":"stop","usage":{"input":3,"output":4,"cost":{"total":0.5}}}}
`, record.Usage{Input: 3, Output: 4, USD: 0.5}, false},
		"pi's zero is not free, and a near name has no price": {`{"type":"message","message":{"role":"assistant","model":"mine-pro","stopReason":"toolUse","usage":{"input":3,"output":4,"cost":{"total":0}}}}
`, record.Usage{Input: 3, Output: 4, Unpriced: 7}, true},
		"a built-in price": {`{"type":"assistant","message":{"id":"a","model":"claude-haiku-4-5-20251001","stop_reason":"end_turn","usage":{"output_tokens":1000000}}}
`, record.Usage{Output: 1e6, USD: 5}, false},
	} {
		path := filepath.Join(t.TempDir(), "s.jsonl")
		add(t, path, c.lines)
		if got, midTurn := read(t, new(Meter), path); got != c.want || midTurn != c.midTurn {
			t.Errorf("%s: %+v, %v", name, got, midTurn)
		}
	}
}

func TestMeterReadsEachWholeLineOnceWithSubagents(t *testing.T) {
	const start, end = `{"type":"assistant","message":{"model":"mine","usage":`, `{"input_tokens":1}}}` + "\n"
	var m Meter
	dir := t.TempDir()
	path := filepath.Join(dir, "s.jsonl")
	for i, step := range []struct {
		file, text string
		want       int64
	}{{"other.jsonl", start + end, 0}, {"s.jsonl", start + end + start, 1}, {"s.jsonl", end, 1}, {"s/subagents/agent-1.jsonl", start + end, 1}, {"s.jsonl", "", 0}} {
		add(t, filepath.Join(dir, step.file), step.text)
		if got, _ := read(t, &m, path); got.Input != step.want {
			t.Errorf("step %d gave %+v", i, got)
		}
	}
}

func TestPricesAreChecked(t *testing.T) {
	if err := builtin().Check(); err != nil {
		t.Error(err)
	}
	for _, bad := range []Price{{Input: new(1.0)}, {Input: new(1.0), Output: new(-1.0)}, {Input: new(math.NaN()), Output: new(1.0)}} {
		if (Prices{"m": bad}).Check() == nil {
			t.Errorf("%+v passes", bad)
		}
	}
}

// A transcript gives the same charges wherever a read cuts it, and none is negative or beyond adding up.
func FuzzTranscript(f *testing.F) {
	for _, seed := range []string{
		`{"type":"assistant","timestamp":"2027-01-02T10:00:00Z","message":{"id":"m1","model":"claude-sonnet-4-5","stop_reason":"end_turn",` +
			`"usage":{"input_tokens":3,"output_tokens":9,"cache_creation_input_tokens":40,"cache_creation":{"ephemeral_1h_input_tokens":30}}}}`,
		`{"type":"turn_context","payload":{"model":"gpt-5"}}` + "\n" + `{"type":"event_msg","payload":{"type":"token_count","info":{` +
			`"total_token_usage":{"total_tokens":70},"last_token_usage":{"input_tokens":60,"cached_input_tokens":20,"output_tokens":10}}}}`,
		`{"type":"message","message":{"role":"assistant","model":"m","stopReason":"stop","usage":{"input":5,"output":2,"cost":{"total":0.01}}}}`,
		`{"type":"message","message":{"role":"assistant","usage":{"input":9223372036854775807,"output":-2,"cost":{"total":-5}}}}`,
	} {
		f.Add(seed+"\n", uint(60))
	}
	f.Fuzz(func(t *testing.T, text string, cut uint) {
		read := func(ends ...int) (charges []record.Charge) {
			var file transcript
			for _, end := range ends {
				if err := file.scan(strings.NewReader(text[file.offset:end]), func(r response) {
					r.At = time.Time{} // a line with no time gets the present
					charges = append(charges, Prices{}.price(r))
				}); err != nil {
					t.Fatal(err)
				}
			}
			return charges
		}
		whole, pieces := read(len(text)), read(int(cut%uint(len(text)+1)), len(text))
		if !slices.Equal(whole, pieces) {
			t.Fatalf("whole: %+v\nin two: %+v", whole, pieces)
		}
		for _, c := range whole {
			if u := c.Usage; c.ID == "" || min(u.Input, u.Output, u.CacheRead, u.CacheWrite) < 0 || u.Tokens() > 1<<40 || u.USD < 0 || u.USD > 1e9 {
				t.Fatalf("%+v", c)
			}
		}
	})
}
