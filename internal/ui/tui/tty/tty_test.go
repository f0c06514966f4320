package tty

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"muster/panes/keys"
	"muster/panes/screen"
)

func TestInputCutAnywhereGivesTheSameEvents(t *testing.T) {
	const input = "a한\x1b[13;2u\n\x1b[<0;3;4M\x1b[200~x\x02\x1b[A\r한\x1b[201~\x1bOP\x1b]11;rgb:ffff/ffff/ffff\x1b\\\x1bb\x1b[1;5C"
	want := new(Decoder).Feed([]byte(input))
	if len(want) != 10 || want[3] != (uv.KeyPressEvent{Code: keys.LineFeed}) || want[5] != (uv.PasteEvent{Content: "x\x02\x1b[A\r한"}) {
		t.Fatalf("the events are %#v", want)
	}
	for cut := range len(input) {
		var d Decoder
		if got := append(d.Feed([]byte(input[:cut])), d.Feed([]byte(input[cut:]))...); !reflect.DeepEqual(got, want) {
			t.Errorf("cut after %q, the events are %#v", input[:cut], got)
		}
	}
}

func TestLoneEscapeIsAKeyOnceNothingFollows(t *testing.T) {
	var d Decoder
	if early := d.Feed([]byte("\x1b")); len(early) > 0 || d.Patience() == 0 {
		t.Fatalf("it gave %v, and waits %v", early, d.Patience())
	}
	if got := d.Expire(); len(got) != 1 || got[0] != (uv.KeyPressEvent{Code: uv.KeyEscape}) || d.Patience() != 0 {
		t.Errorf("it gave %#v", got)
	}
}

func TestOversizedPasteIsDroppedWhole(t *testing.T) {
	var d Decoder
	d.Feed([]byte("\x1b[200~"))
	for range MaxPaste>>20 + 2 {
		if events := d.Feed([]byte(strings.Repeat("x", 1<<20))); len(events) > 0 || d.Patience() != 0 {
			t.Fatal("part of the paste got through")
		}
	}
	if got := d.Feed([]byte("\x1b[201~k")); len(got) != 2 || got[0] != (PasteTooLarge{}) {
		t.Errorf("it gave %d events", len(got))
	}
}

// drawn is what a frame should look like, worked out cell by cell.
func drawn(frame Frame) (rows []string) {
	for y := range frame.Height {
		cells, owners := make([]string, frame.Width+1), make([]int, frame.Width+1)
		for i, box := range frame.Boxes {
			if y < box.Y || y >= box.Y+len(box.Lines) {
				continue
			}
			var own []string
			for _, r := range ansi.Strip(box.Lines[y-box.Y]) {
				own = append(own, []string{string(r), ""}[:ansi.StringWidth(string(r))]...)
			}
			for x := box.X; x < min(box.X+box.Width, frame.Width); x++ {
				if cells[x], owners[x] = " ", i+1; x-box.X < len(own) {
					cells[x] = own[x-box.X]
				}
			}
		}
		row := ""
		for x, cell := range cells[:frame.Width] {
			if owners[x] == 0 || cell == "" && (x == 0 || owners[x-1] != owners[x]) || ansi.StringWidth(cell) == 2 && owners[x+1] != owners[x] {
				cell = " "
			}
			row += cell
		}
		rows = append(rows, strings.TrimRight(row, " "))
	}
	return rows
}

func TestPaintingAnyFramesLeavesTheLastOnScreen(t *testing.T) {
	const width, height = 20, 4
	boxes := rapid.Custom(func(t *rapid.T) Box {
		box := Box{X: rapid.IntRange(0, width).Draw(t, "x"), Y: rapid.IntRange(0, height).Draw(t, "y"), Width: rapid.IntRange(1, width).Draw(t, "width")}
		for _, line := range rapid.SliceOfN(rapid.StringOfN(rapid.RuneFrom([]rune("ab 한─")), 0, width, -1), 1, height).Draw(t, "lines") {
			box.Lines = append(box.Lines, "\x1b[31m"+ansi.Truncate(line, box.Width, "")+"\x1b[m")
		}
		return box
	})
	rapid.Check(t, func(t *rapid.T) {
		terminal, painter := screen.New(screen.Options{Cols: width, Rows: height}), Painter{}
		_, _ = terminal.Write([]byte(enter))
		for range 4 {
			frame := Frame{Width: width, Height: height, Boxes: rapid.SliceOfN(boxes, 0, 4).Draw(t, "boxes")}
			frame.Cursor = screen.Cursor{X: rapid.IntRange(0, width-1).Draw(t, "cursor"), Y: 1, Visible: rapid.Bool().Draw(t, "visible")}
			_, _ = terminal.Write(painter.Append(nil, frame))
			for y, want := range drawn(frame) {
				if got := terminal.RowText(y); got != want {
					t.Fatalf("row %d is %q, not %q", y, got, want)
				}
			}
			if again := painter.Append(nil, frame); terminal.Cursor() != frame.Cursor || len(again) > 0 {
				t.Fatalf("the cursor is %+v, and the same frame again gives %q", terminal.Cursor(), again)
			}
		}
	})
}

func FuzzInput(f *testing.F) {
	for _, sample := range []string{
		"a한\x1b[13;2u\n\x1b[<0;3;4M", "\x1b[200~x\x02\x1b[A\r한\x1b[201~k", "\x1bOP\x1b]11;rgb:ffff/ffff/ffff\x1b\\\x1bb\x1b[1;5C",
		"\x1b[27;2;13~\x1b[I\x1b[?997;1n", "\x1b[M !!\x1bP1$r0m\x1b\\\x1b\x1b[A", "\xff\xe2\x82", "\x9bM\x05\x05\x05",
	} {
		f.Add(sample, uint8(3))
	}
	f.Add("0123456789\x1b\x9bMff\x01", uint8(99)) // it fills its buffer, which the library then reads past
	f.Fuzz(func(t *testing.T, input string, size uint8) {
		feed := func(input string) (events []uv.Event, d Decoder) {
			for piece := range slices.Chunk([]byte(input), int(size)+1) {
				events = append(events, d.Feed(piece)...)
			}
			return events, d
		}
		// Whatever was typed, time or the end of a paste leaves nothing pending, and the next key is itself.
		_, d := feed(input)
		if d.Expire(); d.pasting {
			d.Feed([]byte(pasteEnd))
		}
		if got := d.Feed([]byte("\x02")); len(got) != 1 || got[0] != (uv.KeyPressEvent{Code: 'b', Mod: uv.ModCtrl}) {
			t.Fatalf("the prefix then gave %#v", got)
		}
		// Whatever was pasted, and however it was cut, it is one event and none of it is a key.
		text, _, _ := strings.Cut(input, pasteEnd)
		if got, _ := feed("\x1b[200~" + text + pasteEnd); len(got) != 1 || got[0] != (uv.PasteEvent{Content: text}) {
			t.Fatalf("the paste gave %#v", got)
		}
	})
}
