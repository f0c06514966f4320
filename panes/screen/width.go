package screen

import (
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/displaywidth"
)

// maxClusterBytes has room for the longest emoji sequence. Further marks are dropped.
const maxClusterBytes = 64

// runeClass is a rune's width, and whether it can share a grapheme.
type runeClass uint8

const (
	widthMask runeClass = 3
	// Two runes never form one grapheme unless one of them is a joiner.
	joiner runeClass = 4
)

type classPage [256]runeClass

// classPages caches the library's answers for all screens, a page at a time.
var classPages [(unicode.MaxRune + 1) / 256]atomic.Pointer[classPage]

func classOf(r rune) runeClass {
	page := classPages[r>>8].Load()
	if page == nil {
		page = loadClassPage(r)
	}
	return page[uint8(r)]
}

func loadClassPage(member rune) *classPage {
	page := new(classPage)
	for i := range page {
		r := member&^0xff | rune(i)
		if !unicode.IsControl(r) {
			page[i] = runeClass(displaywidth.Rune(r))
		}
		// The library does not export break properties. Every rune that takes
		// part in a grapheme rule as more than a base also joins itself.
		var twice [2 * utf8.UTFMax]byte
		if isOneGrapheme(utf8.AppendRune(utf8.AppendRune(twice[:0], r), r)) {
			page[i] |= joiner
		}
	}
	classPages[member>>8].Store(page)
	return page
}

func isOneGrapheme(text []byte) bool {
	_, one := graphemeWidth(text)
	return one
}

// graphemeWidth measures text's first grapheme and reports whether that is all of it.
func graphemeWidth(text []byte) (width int, whole bool) {
	graphemes := displaywidth.BytesGraphemes(text)
	graphemes.Next()
	return graphemes.Width(), len(graphemes.Value()) == len(text)
}
