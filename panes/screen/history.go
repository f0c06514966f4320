package screen

import (
	"slices"
	"sort"
)

const (
	// A block and one more row fit in the allocator's largest size class.
	blockBytes = 28 << 10
	blockRoom  = 32 << 10
	// A block past this size gets all its room at once. Growing by steps leaves four times as much garbage.
	smallBlock = 2 << 10
	// A row may take this much on average, compressed. History that needs more,
	// such as a long random link on every character, keeps fewer rows.
	rowBudget = 2 << 10
	minBudget = 4 << 20
)

// history holds the rows that scrolled off, numbered from the first that ever
// did. They are packed end to end in blocks, and a full block is sealed.
type history struct {
	limit      int
	first, end int     // the rows that can be read
	sealed     []block // oldest first
	stored     int     // bytes in the compressed ones
	loose      int     // bytes in the others
	burst      int     // bytes sealed since history was last compacted, up to burstBytes
	open       block   // not compressed, and holds the newest row
	lastRow    int     // offset of that row in open
	cache      openedBlock
}

type block struct {
	first      int // number of its first row
	widest     int // the least width that holds its rows unchanged
	data       []byte
	compressed bool
}

// openedBlock is the block that was read last.
type openedBlock struct {
	first int
	data  []byte
	rows  []packedRow
}

// HistoryLen returns the number of rows in history.
func (s *Screen) HistoryLen() int { return s.history.end - s.history.first }

// Scrolled returns the number of rows that have ever entered history. A line
// keeps its Scrolled()+y while output goes on, until a Resize wraps it anew.
func (s *Screen) Scrolled() int { return s.history.end }

// archive adds a row to h.
func (s *Screen) archive(h *history, cells []Cell, wrapped bool) {
	if len(h.open.data) >= blockBytes {
		h.seal()
	}
	h.lastRow = len(h.open.data)
	if h.lastRow > smallBlock && cap(h.open.data) < blockBytes {
		h.open.data = append(make([]byte, 0, blockRoom), h.open.data...)
	}
	h.open.data = s.pack(h.open.data, cells, wrapped)
	width := len(cells)
	if wrapped {
		width = MaxCols + 1 // any new width changes it
	}
	h.open.widest = max(h.open.widest, width)
	h.end++
	h.first = max(h.first, h.end-h.limit)
}

// endLine stops the newest row from running on into the screen.
func (h *history) endLine() {
	if len(h.open.data) > 0 {
		h.open.data[h.lastRow] &^= 1
	}
}

func (h *history) seal() {
	full, next := h.open, h.expire()
	if h.worthCompressing(full) {
		next = full.data
		full.compress()
	}
	h.sealed = append(h.sealed, full)
	h.count(full, +1)
	h.open = block{first: h.end, data: next[:0]}
	h.cache = openedBlock{}
}

// count adds a sealed block to the totals, or with a sign of -1 takes it off.
func (h *history) count(b block, sign int) {
	if b.compressed {
		h.stored += sign * len(b.data)
	} else {
		h.loose += sign * len(b.data)
	}
}

// expire drops the blocks that are past the limits. It returns the buffer of
// one that was loose, if any, so that a flood makes no garbage.
func (h *history) expire() (spare []byte) {
	for len(h.sealed) > 0 && (h.blockEnd(0) <= h.first || h.stored > minBudget+h.limit*rowBudget) {
		h.first = max(h.first, h.blockEnd(0))
		h.count(h.sealed[0], -1)
		if !h.sealed[0].compressed {
			spare = h.sealed[0].data
		}
		h.sealed[0], h.sealed = block{}, h.sealed[1:]
	}
	return spare
}

func (h *history) blockEnd(i int) int {
	if i+1 < len(h.sealed) {
		return h.sealed[i+1].first
	}
	return h.open.first
}

func (h *history) clear() { *h = emptyHistory(h.limit, h.end) }

func emptyHistory(limit, next int) history {
	return history{limit: limit, first: next, end: next, open: block{first: next}}
}

// blockOf returns the index in sealed of the block that holds row n, or
// len(sealed) for the open one.
func (h *history) blockOf(n int) int {
	return sort.Search(len(h.sealed), func(i int) bool { return h.blockEnd(i) > n })
}

// row returns row n, which is valid until the next call.
func (h *history) row(n int) packedRow {
	c := &h.cache
	// The open block's buffer moves as it grows, and only its last row changes.
	if n == h.end-1 && n >= h.open.first {
		return h.open.data[h.lastRow:]
	}
	if n < c.first || n >= c.first+len(c.rows) {
		data := h.open.data[:min(h.lastRow, len(h.open.data))]
		c.first = h.open.first
		if i := h.blockOf(n); i < len(h.sealed) {
			c.data = h.sealed[i].expand(c.data)
			c.first, data = h.sealed[i].first, c.data
		}
		for c.rows = c.rows[:0]; len(data) > 0; {
			size := packedRow(data).size()
			c.rows, data = append(c.rows, data[:size]), data[size:]
		}
	}
	return c.rows[n-c.first]
}

// firstWiderThan returns a row before which nothing changes at the given width.
func (h *history) firstWiderThan(cols int) int {
	for _, b := range h.sealed {
		if b.widest > cols {
			return b.first
		}
	}
	return h.open.first
}

// cut removes row n, the rest of its block and all later rows, and returns them.
func (h *history) cut(n int) history {
	i, tail := h.blockOf(n), *h
	start := h.open.first
	if i < len(h.sealed) {
		start = h.sealed[i].first
	}
	tail.first, tail.sealed = max(h.first, start), h.sealed[i:]
	head := emptyHistory(h.limit, tail.first)
	if start > h.first {
		head.first, head.sealed = h.first, slices.Clone(h.sealed[:i])
	}
	for _, b := range head.sealed {
		head.count(b, +1)
		tail.count(b, -1)
	}
	*h = head
	return tail
}
