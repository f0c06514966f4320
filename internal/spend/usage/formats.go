package usage

import (
	"cmp"
	"encoding/json"
	"fmt"
	"time"

	"muster/internal/store/record"
)

// response is a charge before it has a price.
type response struct {
	record.Charge
	// keptAnHour is the part of the cache's writes that costs more.
	keptAnHour int64
}

// bound keeps a damaged line from paying money back into a budget, or overflowing the ledger's sums.
func (r *response) bound() {
	const maxTokens, maxUSD = 1 << 32, 1e6
	u := &r.Usage
	for _, tokens := range []*int64{&u.Input, &u.Output, &u.CacheRead, &u.CacheWrite} {
		*tokens = min(max(*tokens, 0), maxTokens)
	}
	u.USD, r.keptAnHour = min(max(u.USD, 0), maxUSD), min(max(r.keptAnHour, 0), u.CacheWrite)
}

// line has what is needed of a transcript's line. The three CLIs' types do not
// overlap, so a line tells its own format, whatever the user calls the agent.
type line struct {
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Message   message   `json:"message"`
	Payload   struct {
		Type  string `json:"type"`
		Model string `json:"model"`
		Info  struct {
			Last  counts `json:"last_token_usage"`
			Total counts `json:"total_token_usage"`
		} `json:"info"`
	} `json:"payload"`
}

type message struct {
	ID         string `json:"id"`
	Role       string `json:"role"`
	Model      string `json:"model"`
	ClaudeStop string `json:"stop_reason"`
	PiStop     string `json:"stopReason"`
	Usage      counts `json:"usage"`
}

type counts struct {
	Input  int64 `json:"input_tokens"`
	Output int64 `json:"output_tokens"`

	ClaudeRead  int64 `json:"cache_read_input_tokens"`
	ClaudeWrite int64 `json:"cache_creation_input_tokens"`
	ClaudeCache struct {
		Hour int64 `json:"ephemeral_1h_input_tokens"`
	} `json:"cache_creation"`

	CodexRead  int64 `json:"cached_input_tokens"`
	CodexWrite int64 `json:"cache_write_input_tokens"`
	CodexTotal int64 `json:"total_tokens"`

	PiInput  int64 `json:"input"`
	PiOutput int64 `json:"output"`
	PiRead   int64 `json:"cacheRead"`
	PiWrite  int64 `json:"cacheWrite"`
	// PiCost is zero for a model that pi has no price for.
	PiCost struct {
		Total float64 `json:"total"`
	} `json:"cost"`
}

// parse returns the response on a line, or one with no tokens.
func (t *transcript) parse(text []byte) (r response) {
	var l line
	_ = json.Unmarshal(text, &l) // other lines use the same keys for other things, and what fits is still read
	m, u := l.Message, l.Message.Usage
	r.At, r.Model = l.Timestamp, m.Model
	switch kind := cmp.Or(l.Payload.Type, l.Type); {
	case kind == "assistant": // claude, with a line for each block of one response
		t.midTurn = m.ClaudeStop == "" || m.ClaudeStop == "tool_use"
		r.ID, r.keptAnHour = m.ID, u.ClaudeCache.Hour
		r.Usage = record.Usage{Input: u.Input, Output: u.Output, CacheRead: u.ClaudeRead, CacheWrite: u.ClaudeWrite}
	case l.Type == "message" && m.Role == "assistant": // pi
		t.midTurn = m.PiStop == "toolUse"
		r.Usage = record.Usage{Input: u.PiInput, Output: u.PiOutput, CacheRead: u.PiRead, CacheWrite: u.PiWrite, USD: u.PiCost.Total}
	case l.Type == "message" && m.Role == "user", kind == "task_started":
		t.midTurn = true
	case kind == "task_complete":
		t.midTurn = false
	case kind == "turn_context":
		t.model = l.Payload.Model
	case kind == "token_count" && l.Payload.Info.Total.CodexTotal != t.total && l.Payload.Info.Total.CodexTotal > 0:
		u, t.total, r.Model = l.Payload.Info.Last, l.Payload.Info.Total.CodexTotal, t.model
		r.Usage = record.Usage{Input: max(0, u.Input-u.CodexRead-u.CodexWrite), Output: u.Output, CacheRead: u.CodexRead, CacheWrite: u.CodexWrite}
	}
	r.bound()
	if r.ID == "" {
		r.ID = fmt.Sprintf("%s@%d", t.name, t.offset)
	}
	if r.At.IsZero() {
		r.At = time.Now()
	}
	return r
}
