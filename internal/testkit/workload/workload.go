// Package workload generates terminal output for benchmarks. A workload is the
// same bytes on every run, is laid out for a raw terminal of Cols by Rows, and
// ends on a whole line or frame, so it can be repeated.
package workload

import (
	"fmt"
	"math/rand/v2"
	"unicode/utf8"
)

// The size of the terminal that workloads are laid out for.
const (
	Cols = 120
	Rows = 40
)

// Workload is one kind of output.
type Workload struct {
	Name string
	step func(*generator)
}

// The workloads. Scrolling lines fill all but the last column.
var (
	ASCII = Workload{"ascii", (*generator).logLine}    // a scrolling log
	SGR   = Workload{"sgr", (*generator).colouredLine} // a colour for each word, half of them 24-bit
	CJK   = Workload{"cjk", (*generator).wideLine}     // scrolling CJK, 5% emoji
	TUI   = Workload{"tui", (*generator).frame}        // cursor-addressed full-screen redraws
)

// All returns every workload.
func All() []Workload { return []Workload{ASCII, SGR, CJK, TUI} }

// Bytes returns at least size bytes of the workload.
func (w Workload) Bytes(size int) []byte {
	g := newGenerator()
	for len(g.out) < size {
		w.step(g)
	}
	return g.out
}

type generator struct {
	random     *rand.Rand
	vocabulary []string
	frequency  *rand.Zipf
	lines      int
	out        []byte
}

func newGenerator() *generator {
	g := &generator{random: rand.New(rand.NewPCG(1, 2)), vocabulary: make([]string, 2000)}
	for i := range g.vocabulary {
		word := make([]byte, 2+g.random.IntN(9))
		for j := range word {
			word[j] = 'a' + byte(g.random.IntN(26))
		}
		g.vocabulary[i] = string(word)
	}
	// Words recur as they do in prose, so that the text compresses no better than real logs.
	g.frequency = rand.NewZipf(g.random, 1.1, 2, uint64(len(g.vocabulary)-1))
	return g
}

// words fills width columns, and calls style before each word.
func (g *generator) words(width int, style func()) {
	for width > 0 {
		style()
		word := g.vocabulary[g.frequency.Uint64()] + " "
		if len(word) >= width {
			word = word[:width-1] + "."
		}
		g.out = append(g.out, word...)
		width -= len(word)
	}
}

func (g *generator) printf(format string, args ...any) { g.out = fmt.Appendf(g.out, format, args...) }

func (g *generator) colour() {
	if n := g.random.IntN; n(2) == 0 {
		g.printf("\x1b[38;5;%dm", n(256))
	} else {
		g.printf("\x1b[38;2;%d;%d;%dm", n(256), n(256), n(256))
	}
}

func (g *generator) logLine() {
	g.lines++
	start := len(g.out)
	g.printf("%08d %-5s ", g.lines, []string{"INFO", "DEBUG", "WARN", "ERROR"}[g.random.IntN(4)])
	g.words(Cols-1-(len(g.out)-start), func() {})
	g.printf("\r\n")
}

func (g *generator) colouredLine() {
	g.words(Cols-1, g.colour)
	g.printf("\x1b[0m\r\n")
}

func (g *generator) wideLine() {
	for range (Cols - 1) / 2 {
		r := '一' + g.random.Int32N(3000)
		if g.random.IntN(20) == 0 {
			r = '😀' + g.random.Int32N(64)
		}
		g.out = utf8.AppendRune(g.out, r)
	}
	g.printf("\r\n")
}

func (g *generator) frame() {
	g.printf("\x1b[?25l")
	for y := range Rows {
		g.printf("\x1b[%d;1H\x1b[2m│\x1b[22m ", y+1)
		g.words(40+g.random.IntN(Cols-45), func() {
			if g.random.IntN(4) == 0 {
				g.colour()
			}
		})
		g.printf("\x1b[0m\x1b[K\x1b[%d;%dH│", y+1, Cols)
	}
	g.printf("\x1b[%d;3H\x1b[?25h", Rows)
}
