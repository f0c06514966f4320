package board

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"muster/fault"
	"muster/worktree"
)

// commitDelay lets the changes of one step share a commit.
const commitDelay = 500 * time.Millisecond

func (b *Board) commitLoop() {
	for {
		select {
		case <-b.ctx.Done():
			return
		case <-b.uncommitted:
		}
		select {
		case <-b.ctx.Done():
			return
		case <-time.After(commitDelay):
			b.report(b.commit(b.ctx, false))
		}
	}
}

// Flush takes in every hand edit and commits everything, before it returns.
// It commits nothing while a person is merging or rebasing in the checkout.
func (b *Board) Flush(ctx context.Context) error { return b.commit(ctx, true) }

// commit makes the branch equal to memory. Comparing the two, instead of
// remembering changes, also covers crashes and failed commits.
func (b *Board) commit(ctx context.Context, rescan bool) error {
	b.committing.Lock()
	defer b.committing.Unlock()
	files, err := b.snapshot(ctx, rescan)
	if files == nil || err != nil {
		return err
	}
	const attempts = 3
	for attempt := 1; ; attempt++ {
		if err := b.commitFiles(ctx, files); !fault.Is(err, worktree.RefMoved) || attempt == attempts {
			return err
		}
	}
}

// snapshot returns the files to commit, or nil if it is not the time to.
func (b *Board) snapshot(ctx context.Context, rescan bool) (map[string]*file, error) {
	b.writing.Lock()
	defer b.writing.Unlock()
	if b.watcher == nil || b.orphaned() || b.checkout.merging() {
		return nil, nil
	}
	if err := b.attach(ctx, false); err != nil {
		return nil, err
	}
	if rescan {
		if err := b.scan(); err != nil {
			return nil, err
		}
	}
	// A person may have added the highest id. If the index is corrupt, reads say so.
	if !b.broken[indexName] {
		if err := b.newTx().write(); err != nil {
			return nil, err
		}
	}
	select {
	case <-b.uncommitted:
	default:
	}
	return maps.Clone(b.files), nil
}

// tree is the board's files in one commit. A nil file is one that differs from any in memory.
type tree struct {
	commit string
	files  map[string]*file
}

// commitFiles reads the branch only if someone else has moved it.
func (b *Board) commitFiles(ctx context.Context, files map[string]*file) error {
	c := b.checkout
	tip, err := c.repo.Tip(ctx, branchRef)
	if err == nil && (b.committed.files == nil || tip != b.committed.commit) {
		b.committed, err = c.readTree(ctx, tip, files)
	}
	if err != nil {
		return err
	}
	change := b.committed.changeTo(files)
	if len(change.Write)+len(change.Delete) == 0 {
		return nil
	}
	if tip, err = c.repo.Commit(ctx, change); err != nil {
		return err
	}
	for name := range change.Write {
		b.committed.files[name] = files[name]
	}
	for _, name := range change.Delete {
		delete(b.committed.files, name)
	}
	b.committed.commit = tip
	// The index is a convenience for people, whose own git may be holding it.
	_ = c.resetIndex(ctx)
	return nil
}

func (t tree) changeTo(files map[string]*file) worktree.Change {
	change := worktree.Change{Ref: branchRef, Parent: t.commit, Write: map[string][]byte{}}
	var summary []string
	for name, f := range files {
		if old, there := t.files[name]; !f.unreadable && !sameBytes(old, f) {
			change.Write[name] = f.raw
			if name != indexName {
				summary = append(summary, describe(name, f, !there))
			}
		}
	}
	for name := range t.files {
		if files[name] == nil {
			change.Delete = append(change.Delete, name)
			summary = append(summary, "Remove "+name)
		}
	}
	change.Message = message(summary)
	return change
}

// readTree lists a commit's board files, and tells by their object ids which are the same as those in memory.
func (c checkout) readTree(ctx context.Context, commit string, memory map[string]*file) (tree, error) {
	t := tree{commit, map[string]*file{}}
	if commit == "" {
		return t, nil
	}
	entries, err := c.repo.Git().Fields(ctx, "ls-tree", "-r", "-z", "--full-tree", commit)
	if err != nil {
		return tree{}, err
	}
	for _, entry := range entries {
		if about, name, _ := strings.Cut(entry, "\t"); isBoardFile(name) {
			t.files[name] = nil
			if f, blob := memory[name], about[strings.LastIndexByte(about, ' ')+1:]; f != nil && blob == blobID(f.raw, len(blob)) {
				t.files[name] = f
			}
		}
	}
	return t, nil
}

// blobID is git's id for content, in the hash whose ids have that many digits.
func blobID(content []byte, digits int) string {
	hash := sha1.New()
	if digits == 2*sha256.Size {
		hash = sha256.New()
	}
	fmt.Fprintf(hash, "blob %d\x00", len(content))
	hash.Write(content)
	return hex.EncodeToString(hash.Sum(nil))
}

func describe(name string, f *file, added bool) string {
	verb := "Update "
	if added {
		verb = "Add "
	}
	if t := f.task; t != nil {
		return fmt.Sprintf("%s%s (%s): %.50s", verb, t.ID, strings.TrimSpace(string(t.Status)+" "+string(t.Hold)), t.Title)
	}
	return verb + name
}

func message(summary []string) string {
	const listed = 100
	switch len(summary) {
	case 0:
		return "Update " + indexName
	case 1:
		return summary[0]
	}
	slices.Sort(summary)
	return fmt.Sprintf("Change %d files\n\n%s", len(summary), strings.Join(summary[:min(len(summary), listed)], "\n"))
}
