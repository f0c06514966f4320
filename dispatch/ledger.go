package dispatch

import (
	"crypto/rand"
	"encoding/json"
	"slices"
	"strings"

	"muster/detect"
	"muster/fault"
	"muster/panes"
)

// Turn is one prompt and the work that it starts. Outcome is empty until it settles.
type Turn struct {
	ID      string         `json:"id"`
	Outcome detect.Outcome `json:"outcome,omitempty"`
	Queued  bool           `json:"queued,omitempty"` // not yet delivered
}

type phase string

const (
	queued      phase = "queued"
	sending     phase = "sending" // bytes may have been written, so it is never sent again
	running     phase = "running"
	settled     phase = "settled"
	undelivered phase = "undelivered"
)

// record is all that is kept about a turn.
type record struct {
	ID      string         `json:"id"`
	Key     string         `json:"key,omitempty"` // the caller's Prompt.ID
	Phase   phase          `json:"phase"`
	Outcome detect.Outcome `json:"outcome,omitempty"`
	Text    string         `json:"text,omitempty"` // until it has arrived or failed
	Raw     bool           `json:"raw,omitempty"`
	Queue   bool           `json:"queue,omitempty"`   // its caller does not wait for its delivery
	Before  panes.Tally    `json:"before,omitzero"`   // the pane's, while it is being sent
	Failure *fault.Error   `json:"failure,omitempty"` // why it is undelivered

	message string
}

func (r *record) turn() Turn {
	return Turn{ID: r.ID, Outcome: r.Outcome, Queued: r.Phase == queued || r.Phase == sending}
}

func (r *record) over() bool { return r.Phase == settled || r.Phase == undelivered }

const (
	ledgerVersion = 1

	// How many finished turns are kept: of those with a caller's id, and of the rest.
	keptReceipts = 1000
	keptTurns    = 100
)

// ledger is an agent's turns, and the stored form of everything else that must
// outlive the server.
type ledger struct {
	Version        int           `json:"version"`
	Group          int           `json:"group,omitempty"` // the agent's process group, once it has started
	Memory         detect.Memory `json:"memory,omitzero"`
	SessionID      string        `json:"session_id,omitempty"`
	TranscriptPath string        `json:"transcript_path,omitempty"`
	Records        []*record     `json:"turns,omitempty"`
	Last           string        `json:"last,omitempty"` // the latest turn to begin
	Message        string        `json:"message,omitempty"`
	Draft          bool          `json:"draft,omitempty"` // keys were typed since the last submit

	unsaved, unannounced bool
}

func (l *ledger) touch() { l.unsaved, l.unannounced = true, true }

// unsavedBlob returns nil if nothing changed since the last call.
func (l *ledger) unsavedBlob() []byte {
	if !l.unsaved {
		return nil
	}
	l.unsaved = false
	blob, _ := json.Marshal(l) // plain data always encodes
	return blob
}

func (l *ledger) remember(memory detect.Memory, pane Pane) {
	if memory == l.Memory {
		return
	}
	if l.Group == 0 {
		l.Group = pane.ForegroundGroup()
	}
	l.Memory = memory
	l.touch()
}

func (l *ledger) noteSession(h detect.Hook) {
	if h.SessionID != "" && (h.SessionID != l.SessionID || h.TranscriptPath != l.TranscriptPath) {
		l.SessionID, l.TranscriptPath = h.SessionID, h.TranscriptPath
		l.touch()
	}
}

func (l *ledger) setDraft(draft bool) {
	if l.Draft != draft {
		l.Draft = draft
		l.touch()
	}
}

func (l *ledger) snapshot() Snapshot {
	s := Snapshot{Queued: l.queueLength(), SessionID: l.SessionID, TranscriptPath: l.TranscriptPath, Message: l.Message}
	if r := l.byID(l.Last); r != nil {
		s.LastTurn = r.turn()
	}
	return s
}

func (l *ledger) find(match func(*record) bool) *record {
	if i := slices.IndexFunc(l.Records, match); i >= 0 {
		return l.Records[i]
	}
	return nil
}

func (l *ledger) byID(id string) *record {
	return l.find(func(r *record) bool { return r.ID == id })
}

func (l *ledger) byKey(key string) *record {
	return l.find(func(r *record) bool { return key != "" && r.Key == key })
}

func (l *ledger) first(p phase) *record {
	return l.find(func(r *record) bool { return r.Phase == p })
}

func (l *ledger) queueLength() (n int) {
	for _, r := range l.Records {
		if r.Phase == queued {
			n++
		}
	}
	return n
}

// newest returns the turn that will be the last to settle, or nil if all have.
func (l *ledger) newest() *record {
	for _, p := range []phase{queued, sending, running} {
		for _, r := range slices.Backward(l.Records) {
			if r.Phase == p {
				return r
			}
		}
	}
	return nil
}

// add gives a record its id, which is random because it also tags the prompt,
// and forgets the oldest turns.
func (l *ledger) add(r *record) *record {
	r.ID = "t" + strings.ToLower(rand.Text()[:7])
	room := map[bool]int{true: keptReceipts, false: keptTurns}
	kept := []*record{r}
	for _, old := range slices.Backward(l.Records) {
		keyed := old.Key != ""
		if room[keyed]--; room[keyed] >= 0 || !old.over() {
			kept = append(kept, old)
		}
	}
	slices.Reverse(kept)
	l.Records = kept
	l.touch()
	return r
}

func (l *ledger) move(r *record, p phase) {
	r.Phase, r.Outcome, r.Failure, r.Before = p, "", nil, panes.Tally{}
	if p != queued && p != sending {
		r.Text = ""
	}
	l.touch()
}

// begin opens the turn of the prompt just confirmed, or else one of a person's.
func (l *ledger) begin() {
	r := l.first(running)
	if r == nil {
		r = l.add(&record{Phase: running})
	}
	l.Last, l.Message = r.ID, ""
	l.touch()
}

func (l *ledger) settle(outcome detect.Outcome, message string) {
	for r := l.first(running); r != nil; r = l.first(running) {
		l.move(r, settled)
		r.Outcome, r.message = outcome, message
	}
	l.Message = message
}

func (l *ledger) fail(r *record, why *fault.Error) {
	l.move(r, undelivered)
	r.Outcome, r.Failure = detect.Failed, why
}

// withdraw fails a prompt of which no byte was written, so its id may be used again.
func (l *ledger) withdraw(r *record, why *fault.Error) {
	l.fail(r, why)
	r.Key = ""
}

// takeBack returns a prompt that never arrived to the queue, or else to its caller.
func (l *ledger) takeBack(r *record, why *fault.Error) {
	if r.Queue {
		l.move(r, queued)
	} else {
		l.withdraw(r, why)
	}
}

// abandon ends every turn of an agent that is gone.
func (l *ledger) abandon(why *fault.Error) {
	l.settle(detect.Failed, l.Message)
	for r := l.first(queued); r != nil; r = l.first(queued) {
		l.withdraw(r, why)
	}
	l.Group = 0
	l.touch()
}
