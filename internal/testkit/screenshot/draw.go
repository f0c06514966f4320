package main

import (
	"errors"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"os"
	"path/filepath"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/image/font"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"

	"muster/panes/screen"
)

func scheme(light bool) (p screen.Palette) {
	values := []uint32{0xd5d9e0, 0x16181d, 0x16181d, 0xf0717a, 0x8ccf7e, 0xebc06d, 0x6cabf0, 0xc792ea, 0x62c7d6, 0xd5d9e0}
	if light {
		values = []uint32{0x24292f, 0xffffff, 0x24292f, 0xc62f38, 0x1f7f3a, 0xb58900, 0x1466c8, 0x8250df, 0x1b7c83, 0xd0d4d9}
	}
	at := func(i int) screen.Color {
		return screen.RGB(uint8(values[i]>>16), uint8(values[i]>>8), uint8(values[i]))
	}
	p.Foreground, p.Background = at(0), at(1)
	for i := range p.ANSI {
		p.ANSI[i] = at(2 + i%8)
	}
	return p
}

func resolve(c, otherwise screen.Color, palette screen.Palette) color.NRGBA {
	if index, ok := c.Index(); ok && int(index) >= len(palette.ANSI) {
		r, g, b, _ := ansi.IndexedColor(index).RGBA()
		c = screen.RGB(uint8(r>>8), uint8(g>>8), uint8(b>>8))
	} else if ok {
		c = palette.ANSI[index]
	} else if c == 0 {
		c = otherwise
	}
	r, g, b, _ := c.RGB()
	return color.NRGBA{R: r, G: g, B: b, A: 0xff}
}

func loadFace(name string) (font.Face, error) {
	data, err := os.ReadFile(filepath.Join(*fonts, name))
	if err != nil {
		return nil, err
	}
	parsed, err := opentype.Parse(data)
	if err != nil {
		return nil, err
	}
	return opentype.NewFace(parsed, &opentype.FaceOptions{Size: *points, DPI: 72, Hinting: font.HintingFull})
}

func save(path string, s *screen.Screen, palette screen.Palette) error {
	regular, err := loadFace("DejaVuSansMono.ttf")
	bold, boldErr := loadFace("DejaVuSansMono-Bold.ttf")
	if err := errors.Join(err, boldErr); err != nil {
		return err
	}
	advance, _ := regular.GlyphAdvance('m')
	cell, ascent := image.Pt(advance.Round(), regular.Metrics().Height.Ceil()), regular.Metrics().Ascent.Round()
	cols, rows := s.Size()
	margin := image.Pt(cell.X, cell.X)
	picture := image.NewRGBA(image.Rectangle{Max: image.Pt(cols*cell.X, rows*cell.Y).Add(margin.Mul(2))})
	draw.Draw(picture, picture.Bounds(), image.NewUniform(resolve(0, palette.Background, palette)), image.Point{}, draw.Src)
	for y := range rows {
		for x, c := range s.Row(y) {
			ink, paper := resolve(c.Style.Fg, palette.Foreground, palette), resolve(c.Style.Bg, palette.Background, palette)
			if cursor := s.Cursor(); (c.Style.Attrs&screen.Reverse != 0) != (cursor.Visible && cursor.X == x && cursor.Y == y) {
				ink, paper = paper, ink
			}
			pen := font.Drawer{Dst: picture, Face: regular}
			if c.Style.Attrs&screen.Faint != 0 {
				ink.A = 0x98
			}
			if c.Style.Attrs&screen.Bold != 0 {
				pen.Face = bold
			}
			corner := image.Pt(x*cell.X, y*cell.Y).Add(margin)
			draw.Draw(picture, image.Rectangle{Min: corner, Max: corner.Add(image.Pt(cell.X*c.Width(), cell.Y))}, image.NewUniform(paper), image.Point{}, draw.Src)
			pen.Src, pen.Dot = image.NewUniform(ink), fixed.P(corner.X, corner.Y+ascent)
			pen.DrawString(s.CellText(c))
		}
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(png.Encode(file, picture), file.Close())
}
