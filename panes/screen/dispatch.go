package screen

// control runs a C0 control character.
func (s *Screen) control(b byte) {
	switch b {
	case '\r':
		s.x = 0
	case '\n', '\v', '\f':
		s.lineFeed()
		if s.modes.NewLine {
			s.x = 0
		}
	case '\b':
		s.moveToColumn(s.column() - 1)
	case '\t':
		s.tabForward(1)
	case bel:
		s.outbox.add(Event{Kind: EventBell})
	case 0x0e, 0x0f:
		s.charsets.Shifted = b == 0x0e
	case can, sub:
		s.parser.state = inGround
	case esc:
		s.parser.begin(inEscape)
	}
}

// escape runs a sequence of ESC, an optional intermediate and a final byte.
func (s *Screen) escape(intermediate, final byte) {
	switch {
	case intermediate == '(' || intermediate == ')':
		s.charsets.Drawing[intermediate-'('] = final == '0'
	case intermediate == '#' && final == '8':
		s.fillWithE()
	case intermediate != 0:
	case final == '7':
		s.saveCursor()
	case final == '8':
		s.restoreCursor()
	case final == 'D':
		s.lineFeed()
	case final == 'E':
		s.lineFeed()
		s.x = 0
	case final == 'H':
		s.tabs[s.column()] = true
	case final == 'M':
		s.reverseLineFeed()
	case final == 'Z':
		s.outbox.reply(primaryAttributes)
	case final == 'c':
		s.reset()
		s.endLineAbove(0)
		s.ClearStatuses()
	case final == '=' || final == '>':
		s.modes.AppKeypad = final == '='
	}
}

// csi runs the control sequence that the parser holds.
func (s *Screen) csi(final byte) {
	p := &s.parser
	switch {
	case p.private|p.intermediate != 0:
		s.markedCSI(p.private, p.intermediate, final, &p.params)
	case final == 'm':
		s.pen.apply(&p.params)
	case !s.moveCSI(final, &p.params):
		s.plainCSI(final, &p.params)
	}
}

// moveCSI runs the sequence if it is one that moves the cursor.
func (s *Screen) moveCSI(final byte, args *params) bool {
	n := args.get(0, 1)
	switch final {
	case 'H', 'f':
		s.moveTo(args.get(1, 1)-1, n-1)
	case 'A':
		s.moveDown(-n)
	case 'B', 'e':
		s.moveDown(n)
	case 'C', 'a':
		s.moveToColumn(s.x + n)
	case 'D':
		s.moveToColumn(s.column() - n)
	case 'E':
		s.x = 0
		s.moveDown(n)
	case 'F':
		s.x = 0
		s.moveDown(-n)
	case 'G', '`':
		s.moveToColumn(n - 1)
	case 'd':
		s.moveTo(s.x, n-1)
	case 'I':
		s.tabForward(n)
	case 'Z':
		s.tabBack(n)
	default:
		return false
	}
	return true
}

func (s *Screen) plainCSI(final byte, args *params) {
	n := args.get(0, 1)
	switch final {
	case 'K':
		s.eraseInLine(args.get(0, 0))
	case 'J':
		s.eraseInDisplay(args.get(0, 0))
	case 'X':
		s.erase(s.y, s.x, min(s.x+n, s.cols))
	case '@':
		s.insertCells(n)
	case 'P':
		s.deleteCells(n)
	case 'L':
		if s.inRegion() {
			s.insertRows(s.y, n)
			s.x = 0
		}
	case 'M':
		if s.inRegion() {
			s.deleteRows(s.y, n)
			s.endLineAbove(s.y)
			s.x = 0
		}
	case 'S':
		s.scrollUp(n)
	case 'T':
		s.insertRows(s.top, n)
	case 'b':
		s.repeat(n)
	case 'g':
		s.clearTabs(args.get(0, 0))
	case 'h', 'l':
		for _, mode := range args.all() {
			if flag := s.ansiFlag(int(mode)); flag != nil {
				*flag = final == 'h'
			}
		}
	case 'r':
		s.setRegion(n-1, args.get(1, s.rows)-1)
	case 's':
		s.saveCursor()
	case 'u':
		s.restoreCursor()
	case 'c':
		if args.get(0, 0) == 0 {
			s.outbox.reply(primaryAttributes)
		}
	case 'n':
		s.reportStatus(n)
	case 't':
		s.windowOperation(n, args.get(1, 0))
	}
}

// markedCSI runs a sequence that has a private marker or an intermediate.
func (s *Screen) markedCSI(private, intermediate, final byte, args *params) {
	type name struct{ private, intermediate, final byte }
	first := args.get(0, 0)
	switch (name{private, intermediate, final}) {
	case name{'?', 0, 'h'}, name{'?', 0, 'l'}:
		for _, mode := range args.all() {
			s.setPrivateMode(int(mode), final == 'h')
		}
	case name{'?', 0, 'J'}:
		s.eraseInDisplay(first)
	case name{'?', 0, 'K'}:
		s.eraseInLine(first)
	case name{'?', 0, 'n'}:
		s.reportPrivateStatus(first)
	case name{'?', '$', 'p'}:
		s.outbox.reply("\x1b[?%d;%d$y", first, s.privateModeState(first))
	case name{0, '$', 'p'}:
		s.outbox.reply("\x1b[%d;%d$y", first, flagState(s.ansiFlag(first)))
	case name{0, '!', 'p'}:
		s.softReset()
	case name{0, ' ', 'q'}:
		if first <= int(CursorBar) {
			s.look.Shape = CursorShape(first)
		}
	case name{'>', 0, 'c'}:
		s.outbox.reply(secondaryAttributes)
	case name{'>', 0, 'q'}:
		s.outbox.reply(versionReport)
	case name{'>', 0, 'm'}:
		if first == 4 || first == 0 {
			s.modes.ModifyOtherKeys = min(args.get(1, 0), 2)
		}
	case name{'>', 0, 'n'}:
		if first == 4 {
			s.modes.ModifyOtherKeys = 0
		}
	case name{'?', 0, 'm'}:
		if first == 4 {
			s.outbox.reply("\x1b[>4;%dm", s.modes.ModifyOtherKeys)
		}
	case name{'?', 0, 'u'}:
		s.outbox.reply("\x1b[?%du", s.keyboard().flags())
	case name{'>', 0, 'u'}:
		s.keyboard().push(first)
	case name{'<', 0, 'u'}:
		s.keyboard().pop(args.get(0, 1))
	case name{'=', 0, 'u'}:
		s.keyboard().set(first, args.get(1, 1))
	}
}
