package screen

import (
	"math/bits"
	"strconv"
)

// attrCodes holds the SGR parameter of each attribute, by bit.
var attrCodes = [...]string{"1", "2", "3", "5", "7", "8", "9", "53", "4", "4:2", "4:3", "4:4", "4:5"}

// attrChanges holds what each plain SGR parameter turns off, then on.
var attrChanges = [...]struct{ off, on Attrs }{
	1: {on: Bold}, 2: {on: Faint}, 3: {on: Italic}, 4: {AnyUnderline, Underline},
	5: {on: Blink}, 6: {on: Blink}, 7: {on: Reverse}, 8: {on: Conceal}, 9: {on: Strike},
	21: {AnyUnderline, DoubleUnderline}, 22: {off: Bold | Faint}, 23: {off: Italic},
	24: {off: AnyUnderline}, 25: {off: Blink}, 27: {off: Reverse}, 28: {off: Conceal},
	29: {off: Strike}, 53: {on: Overline}, 55: {off: Overline},
}

// apply changes the style as an SGR sequence says.
func (st *Style) apply(args *params) {
	values := args.all()
	for i := 0; i < len(values); i++ {
		code := values[i]
		subs := bits.TrailingZeros32(^(args.colons >> (i + 1)))
		switch {
		case code == 0:
			*st = Style{link: st.link}
		case code == 38 || code == 48 || code == 58:
			target := &st.Fg
			switch code {
			case 48:
				target = &st.Bg
			case 58:
				target = &st.UnderlineColor
			}
			if subs == 0 {
				i += target.parse(values[i+1:], false)
			} else {
				target.parse(values[i+1:i+1+subs], subs > 4)
			}
		case code >= 30 && code <= 37:
			st.Fg = Indexed(uint8(code - 30))
		case code >= 40 && code <= 47:
			st.Bg = Indexed(uint8(code - 40))
		case code >= 90 && code <= 97:
			st.Fg = Indexed(uint8(code - 90 + 8))
		case code >= 100 && code <= 107:
			st.Bg = Indexed(uint8(code - 100 + 8))
		case code == 39:
			st.Fg = 0
		case code == 49:
			st.Bg = 0
		case code == 59:
			st.UnderlineColor = 0
		case code == 4 && subs > 0:
			st.Attrs &^= AnyUnderline
			if kind := values[i+1]; kind >= 1 && kind <= 5 {
				st.Attrs |= Underline << (kind - 1)
			}
		case int(code) < len(attrChanges):
			st.Attrs = st.Attrs&^attrChanges[code].off | attrChanges[code].on
		}
		i += subs
	}
}

// parse reads what follows SGR 38, 48 or 58 and returns the number of values taken.
func (c *Color) parse(values []uint16, hasColorSpace bool) int {
	switch {
	case len(values) >= 2 && values[0] == 5:
		if values[1] <= 255 {
			*c = Indexed(uint8(values[1]))
		}
		return 2
	case len(values) >= 4 && values[0] == 2:
		if hasColorSpace {
			values = values[1:]
		}
		if r, g, b := values[1], values[2], values[3]; r|g|b <= 255 {
			*c = RGB(uint8(r), uint8(g), uint8(b))
		}
		return 4
	}
	return len(values)
}

// AppendSGR appends the sequence that selects this style, whatever came before.
func (st Style) AppendSGR(dst []byte) []byte {
	return append(st.appendParams(append(dst, "\x1b["...)), 'm')
}

func (st Style) appendParams(dst []byte) []byte {
	dst = append(dst, '0')
	for bit, code := range attrCodes {
		if st.Attrs&(1<<bit) != 0 {
			dst = append(append(dst, ';'), code...)
		}
	}
	dst = st.Fg.appendParams(dst, 38)
	dst = st.Bg.appendParams(dst, 48)
	return st.UnderlineColor.appendParams(dst, 58)
}

// appendParams takes the colour's SGR code: 38, 48 or 58.
func (c Color) appendParams(dst []byte, code uint8) []byte {
	separator := byte(';')
	if code == 58 {
		// A terminal that lacks 58 would read values after semicolons as attributes.
		separator = ':'
	}
	if r, g, b, ok := c.RGB(); ok {
		dst = appendNumbers(appendNumbers(dst, ';', code), separator, 2)
		if code == 58 {
			dst = append(dst, ':')
		}
		return appendNumbers(dst, separator, r, g, b)
	}
	switch index, ok := c.Index(); {
	case !ok:
		return dst
	case index >= 16 || code == 58:
		return appendNumbers(appendNumbers(dst, ';', code), separator, 5, index)
	case index >= 8:
		return appendNumbers(dst, ';', code-8+60+index-8)
	default:
		return appendNumbers(dst, ';', code-8+index)
	}
}

func appendNumbers(dst []byte, separator byte, numbers ...uint8) []byte {
	for _, n := range numbers {
		dst = strconv.AppendUint(append(dst, separator), uint64(n), 10)
	}
	return dst
}
