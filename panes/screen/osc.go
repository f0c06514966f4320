package screen

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"

	"muster/printable"
)

const (
	maxLabelBytes = 1024 // of a title or a notification
	maxLinkBytes  = 2083
)

// osc runs an operating system command. Answers end as the question did.
func (s *Screen) osc(text []byte, terminator string) {
	number, args := cutField(text)
	command, err := strconv.ParseUint(string(number), 10, 16)
	if err != nil {
		return
	}
	switch command {
	case 0, 2:
		s.setTitle(label(args))
	case 4:
		s.reportIndexedColors(args, terminator)
	case 8:
		_, target := cutField(args)
		s.sweepTables()
		s.pen.link = s.internLink(safeLink(target))
	case 9:
		// A number in first place is one of ConEmu's commands, such as progress.
		if first, _ := cutField(args); len(bytes.Trim(first, "0123456789")) > 0 {
			s.outbox.add(Event{Kind: EventNotification, Text: label(args)})
		}
	case 10, 11, 12:
		s.reportDynamicColors(int(command), args, terminator)
	case 52:
		// "?" is not base64, so a program can never read the clipboard.
		_, encoded := cutField(args)
		if content, err := decodeBase64(encoded); err == nil && content != "" {
			s.outbox.add(Event{Kind: EventClipboard, Text: content})
		}
	case 133:
		s.promptMark(cutField(args))
	case 777:
		if kind, rest := cutField(args); string(kind) == "notify" {
			title, body := cutField(rest)
			s.outbox.add(Event{Kind: EventNotification, Title: label(title), Text: label(body)})
		}
	case 7501:
		s.programStatus(args, terminator)
	}
}

func (s *Screen) setTitle(title string) {
	if title != s.title {
		s.title = title
		s.outbox.add(Event{Kind: EventTitle, Title: title})
	}
}

func (s *Screen) promptMark(mark, args []byte) {
	if len(mark) != 1 || mark[0] < 'A' || mark[0] > 'D' {
		return
	}
	if mark[0] == 'A' {
		s.statuses.remove(Status.active)
	}
	s.outbox.add(Event{Kind: EventPrompt, Mark: mark[0], Text: label(args)})
}

func cutField(text []byte) (field, rest []byte) {
	field, rest, _ = bytes.Cut(text, []byte{';'})
	return field, rest
}

func decodeBase64(encoded []byte) (string, error) {
	decoded, err := base64.RawStdEncoding.AppendDecode(nil, bytes.TrimRight(encoded, "="))
	return string(decoded), err
}

// label makes a program's text short and safe to show.
func label(text []byte) string {
	return printable.Strip(strings.ToValidUTF8(string(text[:min(len(text), maxLabelBytes)]), ""), "")
}

func unsafeInLink(r rune) bool { return r <= ' ' || r >= del }

// safeLink percent-encodes all but printable ASCII. It drops a target that is too long.
func safeLink(target []byte) []byte {
	if len(target) <= maxLinkBytes && bytes.ContainsFunc(target, unsafeInLink) {
		var encoded []byte
		for _, b := range target {
			if unsafeInLink(rune(b)) {
				encoded = fmt.Appendf(encoded, "%%%02X", b)
			} else {
				encoded = append(encoded, b)
			}
		}
		target = encoded
	}
	if len(target) > maxLinkBytes {
		return nil
	}
	return target
}
