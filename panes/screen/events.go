package screen

import (
	"fmt"
	"slices"
)

// EventKind says what an Event reports.
type EventKind uint8

// The kinds of event, with the fields that each one fills.
const (
	EventStatus       EventKind = iota + 1 // OSC 7501: Status, whose State may be StateClear
	EventPrompt                            // OSC 133: Mark, and its arguments in Text
	EventBell                              // bells in a row count as one
	EventNotification                      // OSC 9 and 777: Title and Text
	EventClipboard                         // OSC 52: Text, decoded and otherwise as the program sent it
	EventTitle                             // the title changed: Title
)

// Event is something that a program told its terminal.
type Event struct {
	Kind   EventKind
	Status Status
	Mark   byte // 'A' prompt, 'B' input, 'C' command started, 'D' command ended
	Title  string
	Text   string
}

const (
	maxEvents     = 256
	maxReplyBytes = 64 << 10
)

// outbox holds what the screen's owner has yet to take.
type outbox struct {
	events  []Event
	replies []byte
}

// TakeEvents returns the events since the last call, in order. Only the latest
// clipboard is kept. Past 256 events the oldest go, status reports last of all.
func (s *Screen) TakeEvents() []Event {
	events := s.outbox.events
	s.outbox.events = nil
	return events
}

// TakeReplies returns the answers to queries since the last call, to be written
// to the program. Once 64 KiB are waiting, further answers are dropped whole.
func (s *Screen) TakeReplies() []byte {
	replies := s.outbox.replies
	s.outbox.replies = nil
	return replies
}

func (o *outbox) add(event Event) {
	switch n := len(o.events); {
	case event.Kind == EventBell && n > 0 && o.events[n-1].Kind == EventBell:
		return
	case event.Kind == EventClipboard:
		o.events = slices.DeleteFunc(o.events, func(e Event) bool { return e.Kind == EventClipboard })
	}
	o.events = append(o.events, event)
	if len(o.events) > maxEvents {
		drop := max(0, slices.IndexFunc(o.events, func(e Event) bool { return e.Kind != EventStatus }))
		o.events = slices.Delete(o.events, drop, drop+1)
	}
}

func (o *outbox) reply(format string, args ...any) {
	if len(o.replies) < maxReplyBytes {
		o.replies = fmt.Appendf(o.replies, format, args...)
	}
}
