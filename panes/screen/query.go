package screen

const (
	primaryAttributes   = "\x1b[?62;22;52c" // a VT220 with colour and a clipboard
	secondaryAttributes = "\x1b[>1;10;0c"
	versionReport       = "\x1bP>|muster\x1b\\"

	// A pane has no pixels. Programs that ask get a common cell size.
	cellWidth, cellHeight = 8, 16

	maxStackedTitles = 10
)

func (s *Screen) reportStatus(query int) {
	switch query {
	case 5:
		s.outbox.reply("\x1b[0n")
	case 6:
		s.reportCursor("")
	}
}

func (s *Screen) reportPrivateStatus(query int) {
	switch query {
	case 6:
		s.reportCursor("?")
	case 996:
		s.reportColorScheme()
	}
}

func (s *Screen) reportCursor(marker string) {
	y := s.y
	if s.origin {
		y = max(0, y-s.top)
	}
	s.outbox.reply("\x1b[%s%d;%dR", marker, y+1, s.column()+1)
}

// windowOperation is XTWINOPS. It never reports the title, which would let
// any text that is printed type into the program.
func (s *Screen) windowOperation(operation, target int) {
	const iconOnly = 1
	switch operation {
	case 14:
		s.outbox.reply("\x1b[4;%d;%dt", s.rows*cellHeight, s.cols*cellWidth)
	case 16:
		s.outbox.reply("\x1b[6;%d;%dt", cellHeight, cellWidth)
	case 18, 19:
		s.outbox.reply("\x1b[%d;%d;%dt", operation-10, s.rows, s.cols)
	case 22:
		if target != iconOnly && len(s.titles) < maxStackedTitles {
			s.titles = append(s.titles, s.title)
		}
	case 23:
		if last := len(s.titles) - 1; target != iconOnly && last >= 0 {
			s.setTitle(s.titles[last])
			s.titles = s.titles[:last]
		}
	}
}

// dcs answers DECRQSS, and refuses XTGETTCAP so that the program stops waiting.
func (s *Screen) dcs(text []byte) {
	if len(text) < 2 {
		return
	}
	switch query := string(text[:2]); {
	case query == "+q":
		s.outbox.reply("\x1bP0+r\x1b\\")
	case query != "$q":
	case string(text[2:]) == "m":
		s.outbox.reply("\x1bP1$r%sm\x1b\\", s.pen.appendParams(nil))
	case string(text[2:]) == "r":
		s.outbox.reply("\x1bP1$r%d;%dr\x1b\\", s.top+1, s.bottom+1)
	case string(text[2:]) == " q":
		s.outbox.reply("\x1bP1$r%d q\x1b\\", s.look.Shape)
	default:
		s.outbox.reply("\x1bP0$r\x1b\\")
	}
}
