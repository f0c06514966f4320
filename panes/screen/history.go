package screen

import (
	"bytes"
	"slices"
	"sort"
	"sync"

	"github.com/klauspost/compress/s2"
)

const (
	blockBytes = 32 << 10
	// A row may take this much on average. History that needs more, such as a
	// long random link on every character, keeps fewer rows.
	rowBudget = 2 << 10
)

// history holds the rows that scrolled off, numbered from the first that ever
// did. They are packed end to end in blocks, and a full block is compressed.
type history struct {
	limit      int
	first, end int     // the rows that can be read
	sealed     []block // oldest first
	stored     int     // bytes in sealed
	open       block   // not compressed, and holds the newest row
	lastRow    int     // offset of that row in open
	cache      openedBlock
}

type block struct {
	first  int // number of its first row
	widest int // the least width that holds its rows unchanged
	data   []byte
}

// openedBlock is the block that was read last.
type openedBlock struct {
	first int
	data  []byte
	rows  []packedRow
}

var compressBuffers = sync.Pool{New: func() any { return new([]byte) }}

// HistoryLen returns the number of rows in history.
func (s *Screen) HistoryLen() int { return s.history.end - s.history.first }

// Scrolled returns the number of rows that have ever entered history. A line
// keeps its Scrolled()+y while output goes on, until a Resize wraps it anew.
func (s *Screen) Scrolled() int { return s.history.end }

// archive adds a row of the grid to history.
func (s *Screen) archive(r *row) {
	cells := r.content()
	s.history.add(s.pack(s.history.room(), cells, r.wrapped), len(cells))
}

// room returns the buffer to which the next row is appended before a call to add.
func (h *history) room() []byte {
	if len(h.open.data) >= blockBytes {
		h.seal()
	}
	return h.open.data
}

func (h *history) add(extended []byte, width int) {
	h.lastRow, h.open.data = len(h.open.data), extended
	if packedRow(extended[h.lastRow:]).wrapped() {
		width = MaxCols + 1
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
	buffer := compressBuffers.Get().(*[]byte)
	*buffer = s2.Encode((*buffer)[:cap(*buffer)], h.open.data)
	full := h.open
	full.data = bytes.Clone(*buffer)
	compressBuffers.Put(buffer)

	h.sealed = append(h.sealed, full)
	h.stored += len(full.data)
	h.open = block{first: h.end, data: h.open.data[:0]}
	h.cache.rows = h.cache.rows[:0]

	drop := 0
	for drop < len(h.sealed) && (h.blockEnd(drop) <= h.first || h.stored/rowBudget > h.limit+blockBytes/8) {
		h.first = max(h.first, h.blockEnd(drop))
		h.stored -= len(h.sealed[drop].data)
		drop++
	}
	clear(h.sealed[:drop])
	h.sealed = h.sealed[drop:]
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
			// Only seal writes blocks, so decoding cannot fail.
			c.data, _ = s2.Decode(c.data[:cap(c.data)], h.sealed[i].data)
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

// cut removes row n, all later ones and the rest of their blocks, and returns them.
func (h *history) cut(n int) history {
	tail, first := *h, h.first
	i := h.blockOf(n)
	if i < len(h.sealed) {
		tail.first = max(h.first, h.sealed[i].first)
	} else {
		tail.first = max(h.first, h.open.first)
	}
	*h = emptyHistory(h.limit, tail.first)
	if i > 0 {
		h.sealed = slices.Clone(tail.sealed[:i])
		h.first = first
	}
	for _, b := range h.sealed {
		h.stored += len(b.data)
	}
	return tail
}
