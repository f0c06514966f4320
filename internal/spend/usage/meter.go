// Package usage reads what agents have used from their CLIs' own transcripts,
// and puts a price on it. A response whose price is not known is marked so, and
// never counted as free.
package usage

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"muster/internal/store/record"
)

// Meter follows transcripts as they grow. Its zero value is ready to use, by one goroutine.
type Meter struct {
	files map[string]*transcript
}

// Read returns the charges that a transcript has gained, with those of claude's
// subagents, which have files of their own. A response may come again, with the
// same ID and a fuller count. midTurn says that the last reply is not there yet.
func (m *Meter) Read(path string, prices Prices) (charges []record.Charge, midTurn bool, _ error) {
	paths := []string{path}
	err := filepath.WalkDir(filepath.Join(strings.TrimSuffix(path, ".jsonl"), "subagents"), func(path string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(path, ".jsonl") {
			paths = append(paths, path)
		}
		return nil
	})
	if m.files == nil {
		m.files = map[string]*transcript{}
	}
	for _, path := range paths {
		if m.files[path] == nil {
			m.files[path] = &transcript{name: filepath.Base(path), midTurn: true}
		}
		err = errors.Join(err, m.files[path].read(path, func(r response) { charges = append(charges, prices.price(r)) }))
	}
	return charges, m.files[path].midTurn, err
}

// transcript is a place in one file, and what the lines before it have said.
type transcript struct {
	name    string
	offset  int64
	midTurn bool
	// codex names its model once a turn, and repeats its running total.
	model string
	total int64
}

func (t *transcript) read(path string, found func(response)) error {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // a CLI writes nothing until it has something to say
	} else if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.Seek(t.offset, io.SeekStart); err != nil {
		return err
	}
	return t.scan(file, found)
}

// scan reads whole lines from the transcript's offset on.
func (t *transcript) scan(rest io.Reader, found func(response)) error {
	for lines := bufio.NewReader(rest); ; {
		text, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil // a line with no end is still being written
		} else if err != nil {
			return err
		}
		if r := t.parse(text); r.Usage.Tokens() > 0 {
			found(r)
		}
		t.offset += int64(len(text))
	}
}
