package screen

import (
	"bytes"
	"cmp"
	"strconv"
)

// Palette holds the colours reported to programs that ask. An entry that is
// not an RGB colour stands for xterm's, with light text on black.
type Palette struct {
	Foreground, Background, Cursor Color
	ANSI                           [16]Color
}

var xtermColors = [16]Color{
	0x000000, 0xcd0000, 0x00cd00, 0xcdcd00, 0x0000ee, 0xcd00cd, 0x00cdcd, 0xe5e5e5,
	0x7f7f7f, 0xff0000, 0x00ff00, 0xffff00, 0x5c5cff, 0xff00ff, 0x00ffff, 0xffffff,
}

// SetPalette sets the colours to report. If they change and the program has
// set mode 2031, a notice for it waits in TakeReplies.
func (s *Screen) SetPalette(palette Palette) {
	changed := palette != s.palette
	s.palette = palette
	if changed && s.modes.ColorScheme {
		s.reportColorScheme()
	}
}

func rgbOr(c, fallback Color) Color {
	if c&rgbColor != 0 {
		return c
	}
	return rgbColor | fallback
}

// dynamic returns the colour that OSC 10, 11 or 12 asks for.
func (p *Palette) dynamic(command int) Color {
	switch command {
	case 11:
		return rgbOr(p.Background, xtermColors[0])
	case 12:
		return rgbOr(cmp.Or(p.Cursor, p.Foreground), xtermColors[7])
	}
	return rgbOr(p.Foreground, xtermColors[7])
}

func (p *Palette) indexed(index uint8) Color {
	switch {
	case index < 16:
		return rgbOr(p.ANSI[index], xtermColors[index])
	case index < 232:
		levels, n := [6]uint8{0, 95, 135, 175, 215, 255}, index-16
		return RGB(levels[n/36], levels[n/6%6], levels[n%6])
	}
	grey := 8 + 10*(index-232)
	return RGB(grey, grey, grey)
}

func (s *Screen) reportColorScheme() {
	const dark, light = 1, 2
	scheme := dark
	if r, g, b, _ := s.palette.dynamic(11).RGB(); 299*int(r)+587*int(g)+114*int(b) > 127_500 {
		scheme = light
	}
	s.outbox.reply("\x1b[?997;%dn", scheme)
}

func (s *Screen) reportColor(name string, c Color, terminator string) {
	r, g, b, _ := c.RGB()
	s.outbox.reply("\x1b]%s;rgb:%02x%02x/%02x%02x/%02x%02x%s", name, r, r, g, g, b, b, terminator)
}

// reportIndexedColors answers OSC 4, whose arguments are pairs of index and "?".
func (s *Screen) reportIndexedColors(args []byte, terminator string) {
	for len(args) > 0 {
		var number, value []byte
		number, args = cutField(args)
		value, args = cutField(args)
		if index, err := strconv.ParseUint(string(number), 10, 8); err == nil && string(value) == "?" {
			s.reportColor("4;"+strconv.Itoa(int(index)), s.palette.indexed(uint8(index)), terminator)
		}
	}
}

// reportDynamicColors answers OSC 10 to 12. Each further argument is for the next command.
func (s *Screen) reportDynamicColors(command int, args []byte, terminator string) {
	for value := range bytes.SplitSeq(args, []byte{';'}) {
		if command <= 12 && string(value) == "?" {
			s.reportColor(strconv.Itoa(command), s.palette.dynamic(command), terminator)
		}
		command++
	}
}
