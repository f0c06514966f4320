package dispatch

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
)

type arrival int

const (
	unknown arrival = iota
	arrived
	absent
)

// transcribed looks for a prompt's tag in the CLI's own record of the conversation.
func (l *ledger) transcribed(r *record) arrival {
	if l.TranscriptPath == "" || r.Raw {
		return unknown
	}
	found, err := fileHolds(l.TranscriptPath, tag(r.ID))
	switch {
	case found:
		return arrived
	case errors.Is(err, io.EOF), errors.Is(err, fs.ErrNotExist): // a CLI makes the file once it has something to keep
		return absent
	}
	return unknown
}

// fileHolds reads a file, which may be huge, up to the text or an error.
func fileHolds(path, text string) (bool, error) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false, err
	}
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	return holds(file, text)
}

func holds(r io.Reader, text string) (bool, error) {
	for reader := bufio.NewReader(r); ; {
		_, err := reader.ReadSlice(text[0])
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if err != nil {
			return false, err
		}
		if rest, _ := reader.Peek(len(text) - 1); string(rest) == text[1:] {
			return true, nil
		}
	}
}
