package screen_test

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"muster/fault"
	"muster/panes/screen"
)

const agentStartup = "\x1b[>1u\x1b[?1049;2004;1004;1002;1006h\x1b[>7u\x1b[>4;2m\x1b[?25l\x1b]0;✳ agent\a\x1b]7501;state=working:app=pi\a"

func TestSnapshotKeepsWhatARepaintWouldNot(t *testing.T) {
	s := newScreen(100, 30, agentStartup, "text")
	copied := restored(t, s.Snapshot(false))
	equal(t, "modes, title and records", describe(copied), describe(s))
	write(copied, "\x1b[?1049l")
	equal(t, "the main screen's keyboard flags", copied.Modes().KittyFlags, 1)
}

func TestStatusChangesFollowTheRecords(t *testing.T) {
	s := newScreen(20, 5, agentStartup)
	changes := s.StatusChanges()
	write(s, "text\r\n\x1b]7501;state=working:app=pi\a")
	equal(t, "after the same report again", s.StatusChanges(), changes)
	s.ClearStatuses()
	equal(t, "after they are cleared", s.StatusChanges(), changes+1)
}

func TestSnapshotWithoutHistory(t *testing.T) {
	s := newScreen(20, 5, numbered(0, 50, 10))
	copied := restored(t, s.Snapshot(false))
	equal(t, "text", copied.Recent(0, false), s.Visible())
}

func TestDamagedSnapshotsAreRefused(t *testing.T) {
	saved := newScreen(6, 2, agentStartup, "text").Snapshot(true)
	for i := range saved {
		flipped := slices.Clone(saved)
		flipped[i] ^= 0x10
		for _, damaged := range [][]byte{saved[:i], flipped} {
			if _, err := screen.Restore(damaged); !fault.Is(err, screen.BadSnapshot) {
				t.Fatalf("damage at byte %d: got %v", i, err)
			}
		}
	}
}

// checkRestore mends the checksum, so that the content is what gets judged.
func checkRestore(t failer, saved []byte) {
	const checksum, body = 5, 9
	if len(saved) < body {
		return
	}
	saved = slices.Clone(saved)
	binary.LittleEndian.PutUint32(saved[checksum:], crc32.ChecksumIEEE(saved[body:]))
	if s, err := screen.Restore(saved); err == nil {
		checkInvariants(t, s)
		write(s, "\x1b[b世\t\x1b8\x1b[L\x1bM\n\x1b[?1049lx")
		s.Resize(7, 3)
		checkInvariants(t, s)
	}
}

func TestForgedSnapshotsAreRefusedOrSound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		saved := newScreen(9, 3, anyOutput().Draw(t, "output")).Snapshot(true)
		replacement := rapid.SampledFrom([]byte("0179ABQg/-")).Draw(t, "replacement")
		for i := rapid.IntRange(0, 63).Draw(t, "start"); i < len(saved); i += 64 {
			checkRestore(t, slices.Concat(saved[:i], []byte{replacement}, saved[i+1:]))
		}
	})
}

func FuzzRestore(f *testing.F) {
	for seed := range 5 {
		f.Add(newScreen(9, 3, anyOutput().Example(seed)).Snapshot(true))
	}
	f.Fuzz(func(t *testing.T, saved []byte) { checkRestore(t, saved) })
}
