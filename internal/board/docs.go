package board

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"muster/fault"
	"muster/markdown"
)

// Doc returns a plain document, such as "BRIEF.md" or "notes/coder.md". One
// that does not exist is empty.
func (b *Board) Doc(name string) (string, error) {
	if err := checkDocName(name); err != nil {
		return "", err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.docIn(name, b.files[name])
}

// Docs lists the documents in a folder such as "questions", by full name, shorter names first.
func (b *Board) Docs(dir string) []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	var names []string
	for name := range b.files {
		if path.Dir(name) == dir && checkDocName(name) == nil {
			names = append(names, name)
		}
	}
	slices.SortFunc(names, shortFirst)
	return names
}

// SetDoc replaces a document; empty text deletes it. It fails with EditConflict
// if the file has an edit that Doc could not have returned yet.
func (b *Board) SetDoc(name, text string) error {
	b.mu.Lock()
	known := b.files[name]
	b.mu.Unlock()
	return b.Batch(func(tx *Tx) error {
		if err := checkDocName(name); err != nil {
			return err
		}
		if f := tx.file(name); f != nil && f != known && f.byHand {
			return editConflict(name)
		}
		return tx.SetDoc(name, text)
	})
}

// Doc is as [Board.Doc], from the file as it is now. With SetDoc it makes a safe read-modify-write.
func (tx *Tx) Doc(name string) (string, error) {
	if err := checkDocName(name); err != nil {
		return "", err
	}
	return tx.board.docIn(name, tx.file(name))
}

// SetDoc replaces a document; empty text deletes it.
func (tx *Tx) SetDoc(name, text string) error {
	if _, err := tx.Doc(name); err != nil {
		return err
	}
	if text == "" {
		tx.set(name, nil)
		return nil
	}
	return tx.stageBytes(name, []byte(validText(text)))
}

func (b *Board) docIn(name string, f *file) (string, error) {
	if f == nil {
		return "", nil
	}
	if f.err != nil {
		return "", b.corrupt(name, f)
	}
	text, err := markdown.Decode(f.raw)
	if err != nil {
		return "", b.corrupt(name, &file{err: err})
	}
	return text, nil
}

func checkDocName(name string) error {
	if !fs.ValidPath(name) || !isBoardFile(name) || isRecord(strings.ToLower(name)) {
		return fault.New(fault.Usage, "%q is not the name of a board document", name).
			WithHint("use NAME.md or FOLDER/NAME.md, outside tasks/ and epics/")
	}
	return nil
}
