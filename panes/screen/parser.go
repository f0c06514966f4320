package screen

import "unicode/utf8"

const (
	bel = 0x07
	can = 0x18
	sub = 0x1a
	esc = 0x1b
	del = 0x7f

	maxParams = 32
	maxParam  = 65535
	// maxStringBytes bounds an OSC or DCS string. A longer one is dropped whole.
	maxStringBytes = 1 << 20
	// keptStringBytes is the largest string buffer that is kept for reuse.
	keptStringBytes = 4096
)

type parserState uint8

const (
	inGround parserState = iota
	inRune
	inEscape
	inCSI
	inString
	inStringEscape
)

// parser holds a sequence between Writes. It follows Paul Williams's DEC
// parser, except that input is UTF-8, so no byte above 0x7f is a control, and
// that colons separate sub-parameters.
type parser struct {
	state        parserState
	invalid      bool // the sequence is read to its end and dropped
	private      byte
	intermediate byte
	params       params
	introducer   byte   // of a string: ] P X ^ or _
	text         []byte // of a string
	partial      []byte // the start of a rune
}

// params are the numbers of a control sequence. One left out is 0.
type params struct {
	values [maxParams]uint16
	last   int    // index of the last value
	colons uint32 // bit i is set if a colon comes before value i
	begun  bool
}

func (p *params) all() []uint16 { return p.values[:p.last+1] }

// get returns value i, or fallback if it is 0 or absent.
func (p *params) get(i, fallback int) int {
	if i > p.last || p.values[i] == 0 {
		return fallback
	}
	return int(p.values[i])
}

// Write feeds the screen a program's output. It always takes all of p.
func (s *Screen) Write(p []byte) (int, error) {
	s.damage.now++
	for rest := p; len(rest) > 0; {
		n := 1
		switch s.parser.state {
		case inGround:
			switch b := rest[0]; {
			case b == esc && len(rest) > 1 && rest[1] == '[':
				s.parser.beginCSI()
				n = 2 + s.readCSI(rest[2:])
			case b < ' ' || b == del:
				s.control(b)
			default:
				n = s.printText(rest)
			}
		case inRune:
			n = s.readRune(rest[0])
		case inEscape:
			n = s.readEscape(rest[0])
		case inCSI:
			n = s.readCSI(rest)
		case inString:
			n = s.readString(rest)
		case inStringEscape:
			n = s.readStringEscape(rest[0])
		}
		rest = rest[n:]
	}
	return len(p), nil
}

func (p *parser) begin(state parserState) {
	p.state, p.invalid, p.private, p.intermediate = state, false, 0, 0
}

func (p *parser) beginCSI() {
	p.begin(inCSI)
	p.params.values[0], p.params.last, p.params.colons, p.params.begun = 0, 0, 0, false
}

func (p *parser) addIntermediate(b byte) {
	p.invalid = p.invalid || p.intermediate != 0
	p.intermediate = b
}

// readRune continues a rune that the last Write cut short.
func (s *Screen) readRune(b byte) int {
	p := &s.parser
	p.partial = append(p.partial, b)
	if !utf8.FullRune(p.partial) {
		return 1
	}
	p.state = inGround
	if r, size := utf8.DecodeRune(p.partial); size > 1 {
		s.printRune(r)
		return 1
	}
	for range len(p.partial) - 1 {
		s.printRune(utf8.RuneError)
	}
	return 0
}

func (s *Screen) readEscape(b byte) int {
	p := &s.parser
	switch {
	case b < ' ' || b == del:
		s.control(b)
	case b > del:
		p.state = inGround
		return 0
	case b < '0':
		p.addIntermediate(b)
	case p.intermediate == 0 && b == '[':
		p.beginCSI()
	case p.intermediate == 0 && (b == ']' || b == 'P' || b == 'X' || b == '^' || b == '_'):
		p.state, p.introducer, p.text = inString, b, p.text[:0]
		p.invalid = b != ']' && b != 'P'
	default:
		p.state = inGround
		if !p.invalid {
			s.escape(p.intermediate, b)
		}
	}
	return 1
}

func (s *Screen) readCSI(input []byte) int {
	p := &s.parser
	args := &p.params
	value := uint32(args.values[args.last])
	for i, b := range input {
		if digit := b - '0'; digit <= 9 {
			value = min(value*10+uint32(digit), maxParam)
			args.begun = true
			continue
		}
		args.values[args.last] = uint16(value)
		switch {
		case b == ';' || b == ':':
			if args.last == maxParams-1 {
				p.invalid = true
				continue
			}
			args.last++
			value, args.begun = 0, true
			if b == ':' {
				args.colons |= 1 << args.last
			}
		case b >= '@' && b < del:
			p.state = inGround
			if !p.invalid {
				s.csi(b)
			}
			return i + 1
		case b >= '<' && b <= '?':
			p.invalid = p.invalid || args.begun || p.private != 0
			p.private = b
		case b >= ' ' && b < '0':
			p.addIntermediate(b)
		default:
			if s.control(b); p.state != inCSI {
				return i + 1
			}
		}
	}
	args.values[args.last] = uint16(value)
	return len(input)
}

func (s *Screen) readString(input []byte) int {
	p := &s.parser
	n := 0
	for n < len(input) && input[n] >= ' ' {
		n++
	}
	p.invalid = p.invalid || len(p.text)+n > maxStringBytes
	if !p.invalid {
		p.text = append(p.text, input[:n]...)
	}
	if n == len(input) {
		return n
	}
	switch b := input[n]; {
	case b == esc:
		p.state = inStringEscape
	case b == bel && (p.introducer == ']' || p.introducer == '_'):
		// pi ends an APC string with BEL.
		s.endString("\a")
	case b == can || b == sub:
		p.invalid = true
		s.endString("")
	}
	return n + 1
}

// readStringEscape takes the byte after an ESC, which ends a string whatever follows.
func (s *Screen) readStringEscape(b byte) int {
	s.endString("\x1b\\")
	if b == '\\' {
		return 1
	}
	s.parser.begin(inEscape)
	return 0
}

func (s *Screen) endString(terminator string) {
	p := &s.parser
	p.state = inGround
	switch {
	case p.invalid:
	case p.introducer == ']':
		s.osc(p.text, terminator)
	default:
		s.dcs(p.text)
	}
	if cap(p.text) > keptStringBytes {
		p.text = nil
	}
}
