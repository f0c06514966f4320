package detect

import (
	"slices"
	"strings"

	"muster/panes/screen"
)

// View is the text of a screen at one moment.
type View struct {
	Rows   []string // without trailing spaces
	Solid  []string // the same rows with faint hint text blanked
	Cursor int      // the row of the cursor, or -1 if it is hidden
	Width  int
}

// Capture copies the text of a screen, so that rules can run without its lock.
func Capture(s *screen.Screen) View {
	width, height := s.Size()
	v := View{Rows: make([]string, height), Solid: make([]string, height), Cursor: -1, Width: width}
	if cursor := s.Cursor(); cursor.Visible {
		v.Cursor = cursor.Y
	}
	for y := range height {
		v.Rows[y] = s.RowText(y)
		v.Solid[y] = v.Rows[y]
		if cells := s.Row(y); slices.ContainsFunc(cells, isFaint) {
			v.Solid[y] = solidText(s, cells)
		}
	}
	return v
}

func isFaint(c screen.Cell) bool { return c.Style.Attrs&screen.Faint != 0 }

func solidText(s *screen.Screen, cells []screen.Cell) string {
	text := make([]byte, 0, len(cells))
	for x, cell := range cells {
		// A painted cursor takes the faintness from a hint's first character.
		next := x + max(1, cell.Width())
		if isFaint(cell) || cell.Style.Attrs&screen.Reverse != 0 && next < len(cells) && isFaint(cells[next]) {
			text = append(text, ' ')
		} else {
			text = s.AppendCellText(text, cell)
		}
	}
	return strings.TrimRight(string(text), " ")
}

// Tail returns the last n rows that hold any text.
func (v View) Tail(n int) []string {
	rows := slices.DeleteFunc(slices.Clone(v.Rows), func(row string) bool { return row == "" })
	return rows[max(0, len(rows)-n):]
}
