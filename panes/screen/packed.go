package screen

import (
	"encoding/binary"
	"slices"
	"unicode/utf8"
)

// packedRow is a row as history and snapshots hold it. It refers to no table.
//
//	uint32  length of the text << 1 | wrapped
//	uint32  length of the runs
//	text    UTF-8, so that reading and searching need no decoding
//	runs    each a byte of flags, the fields that they name, and a uvarint
//	        count of the bytes of text that the run covers
//
// Each rune is one character, except in a run marked as a cluster.
type packedRow []byte

const packedHeader = 8

const (
	runFg = 1 << iota
	runBg
	runUnderlineColor
	runAttrs
	runLink
	runCluster
	runWide
)

// maxRunBytes bounds a row's runs: once past it, the row's further links are dropped.
const maxRunBytes = 32 << 10

var le = binary.LittleEndian

func (p packedRow) wrapped() bool { return p[0]&1 != 0 }
func (p packedRow) textEnd() int  { return packedHeader + int(le.Uint32(p)>>1) }
func (p packedRow) size() int     { return p.textEnd() + int(le.Uint32(p[4:])) }
func (p packedRow) text() []byte  { return p[packedHeader:p.textEnd()] }

// pack appends cells to dst as a packedRow.
func (s *Screen) pack(dst []byte, cells []Cell, wrapped bool) []byte {
	start := len(dst)
	dst = append(dst, make([]byte, packedHeader)...)
	runs := s.runs[:0]
	var previous Style
	for len(cells) > 0 {
		first, from := &cells[0], len(dst)
		var flags byte
		var n int
		if first.content&clusterBit != 0 {
			flags, n = runCluster, first.Width()
			if n == 2 {
				flags |= runWide
			}
			dst = s.AppendCellText(dst, *first)
		} else {
			dst, n = appendRunText(dst, cells)
		}
		runs = s.appendRunStyle(runs, flags, &previous, &first.Style)
		runs = binary.AppendUvarint(runs, uint64(len(dst)-from))
		previous, cells = first.Style, cells[n:]
	}
	header := uint32(len(dst)-start-packedHeader) << 1
	if wrapped {
		header |= 1
	}
	le.PutUint32(dst[start:], header)
	le.PutUint32(dst[start+4:], uint32(len(runs)))
	s.runs = runs
	return append(dst, runs...)
}

// appendRunText appends the text of the leading cells that share a style and
// hold no cluster, and counts them.
func appendRunText(dst []byte, cells []Cell) ([]byte, int) {
	dst = slices.Grow(dst, len(cells)*utf8.UTFMax)
	low, high := cells[0].Style.words()
	ascii := dst[len(dst):cap(dst)][:len(cells)]
	n := 0
	for ; n < len(cells); n++ {
		cell := &cells[n]
		if l, h := cell.Style.words(); l != low || h != high || cell.content-1 >= del {
			break
		}
		ascii[n] = byte(cell.content)
	}
	dst = dst[:len(dst)+n]
	for ; n < len(cells); n++ {
		cell := &cells[n]
		if l, h := cell.Style.words(); l != low || h != high || cell.content&clusterBit != 0 {
			break
		}
		dst = utf8.AppendRune(dst, rune(max(cell.content&valueMask, ' ')))
		if cell.content&wideBit != 0 {
			n++
		}
	}
	return dst, n
}

func (s *Screen) appendRunStyle(runs []byte, flags byte, from, to *Style) []byte {
	at := len(runs)
	runs = append(runs, 0)
	if to.Fg != from.Fg {
		flags, runs = flags|runFg, le.AppendUint32(runs, uint32(to.Fg))
	}
	if to.Bg != from.Bg {
		flags, runs = flags|runBg, le.AppendUint32(runs, uint32(to.Bg))
	}
	if to.UnderlineColor != from.UnderlineColor {
		flags, runs = flags|runUnderlineColor, le.AppendUint32(runs, uint32(to.UnderlineColor))
	}
	if to.Attrs != from.Attrs {
		flags, runs = flags|runAttrs, le.AppendUint32(runs, uint32(to.Attrs))
	}
	if to.link != from.link {
		target := ""
		if len(runs) < maxRunBytes {
			target = s.links.get(uint32(to.link))
		}
		flags, runs = flags|runLink, append(le.AppendUint32(runs, uint32(len(target))), target...)
	}
	runs[at] = flags
	return runs
}

// runReader walks the runs of a packedRow, which may be corrupt.
type runReader struct {
	restText, rest []byte
	corrupt        bool

	flags byte
	style Style
	link  []byte
	text  []byte
}

func (p packedRow) runs() runReader {
	return runReader{restText: p.text(), rest: p[p.textEnd():p.size()]}
}

func (r *runReader) next() bool {
	if len(r.rest) == 0 {
		return false
	}
	r.flags, r.rest = r.rest[0], r.rest[1:]
	r.style.Fg = Color(r.field(runFg, uint32(r.style.Fg)))
	r.style.Bg = Color(r.field(runBg, uint32(r.style.Bg)))
	r.style.UnderlineColor = Color(r.field(runUnderlineColor, uint32(r.style.UnderlineColor)))
	r.style.Attrs = Attrs(r.field(runAttrs, uint32(r.style.Attrs)))
	if r.flags&runLink != 0 {
		r.link = r.take(&r.rest, uint64(r.field(runLink, 0)))
	}
	length, n := binary.Uvarint(r.rest)
	if n <= 0 {
		r.corrupt = true
		return false
	}
	r.rest = r.rest[n:]
	r.text = r.take(&r.restText, length)
	return !r.corrupt
}

func (r *runReader) field(flag byte, unchanged uint32) uint32 {
	if r.flags&flag != 0 {
		if b := r.take(&r.rest, 4); b != nil {
			return le.Uint32(b)
		}
	}
	return unchanged
}

func (r *runReader) take(from *[]byte, n uint64) []byte {
	if n > uint64(len(*from)) {
		r.corrupt = true
		return nil
	}
	taken := (*from)[:n]
	*from = (*from)[n:]
	return taken
}

// unpack appends the row's cells to dst. Table entries that only earlier calls
// refer to may be freed.
func (s *Screen) unpack(dst []Cell, p packedRow) []Cell {
	s.sweepTables()
	for run := p.runs(); run.next(); {
		if run.flags&runLink != 0 {
			run.style.link = s.internLink(run.link)
		}
		if run.flags&runCluster != 0 {
			dst = appendCharacter(dst, run.style, s.internCluster(run.text), run.flags&runWide != 0)
			continue
		}
		for text := run.text; len(text) > 0; {
			dst = slices.Grow(dst, len(text))
			if n := fillASCII(dst[len(dst):cap(dst)], text, &run.style); n > 0 {
				dst, text = dst[:len(dst)+n], text[n:]
				continue
			}
			r, size := utf8.DecodeRune(text)
			dst = appendCharacter(dst, run.style, uint32(r), size > 1 && classOf(r)&widthMask == 2)
			text = text[size:]
		}
	}
	return dst
}

func appendCharacter(dst []Cell, style Style, content uint32, wide bool) []Cell {
	if wide {
		return append(dst, Cell{style, content | wideBit}, Cell{style, tailBit})
	}
	return append(dst, Cell{style, content})
}

// valid reports whether untrusted bytes are one row that is safe to unpack and show.
func (p packedRow) valid() bool {
	if len(p) < packedHeader || p.size() != len(p) {
		return false
	}
	run := p.runs()
	for run.next() {
		badCluster := run.flags&runCluster != 0 && (len(run.text) == 0 || len(run.text) > maxClusterBytes)
		if badCluster || !isPlainText(string(run.text)) || len(safeLink(run.link)) != len(run.link) {
			return false
		}
	}
	return !run.corrupt && len(run.restText) == 0
}
