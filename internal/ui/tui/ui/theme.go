package ui

import (
	"image/color"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/lucasb-eyer/go-colorful"

	"muster/internal/ui/tui/listing"
)

// Theme is the session's inks. Text has the terminal's own palette, so it suits
// any scheme; fills are blends of the terminal's background, and nil if that is unknown.
type Theme struct {
	Plain, Bold, Dim             Ink
	Accent, Good, Warn, Bad, Key Ink

	Bar, Selected    color.Color
	Added, Removed   color.Color
	Gained, Departed color.Color // the changed part of an added or a removed line
}

// NewTheme suits a terminal. background is nil if it is not known.
func NewTheme(profile colorprofile.Profile, background color.Color) Theme {
	back, known := colorful.Color{}, false
	if background != nil {
		back, known = colorful.MakeColor(background)
	}
	lightness, _, _ := back.Lab()
	accent, warn, far := color.Color(lipgloss.Cyan), color.Color(lipgloss.Yellow), colorful.Color{R: 1, G: 1, B: 1}
	if lightness > 0.5 {
		if accent, far = lipgloss.Blue, (colorful.Color{}); profile >= colorprofile.ANSI256 {
			warn = lipgloss.Color("130") // the palette's yellow is unreadable on white
		}
	}
	plain := lipgloss.NewStyle()
	coloured := func(c color.Color) Ink {
		if profile < colorprofile.ANSI {
			return Ink{&plain}
		}
		return Ink{new(plain.Foreground(c))}
	}
	t := Theme{
		Plain: Ink{&plain}, Bold: Ink{new(plain.Bold(true))}, Dim: Ink{new(plain.Faint(true))},
		Accent: coloured(accent), Good: coloured(lipgloss.Green), Warn: coloured(warn), Bad: coloured(lipgloss.Red),
	}
	t.Key = t.Accent.Strong()
	if known && profile >= colorprofile.ANSI256 {
		t.Bar, t.Selected = back.BlendRgb(far, 0.06), back.BlendRgb(far, 0.1)
	}
	if known && profile == colorprofile.TrueColor {
		green, red := colorful.Color{R: 0.2, G: 0.75, B: 0.35}, colorful.Color{R: 0.95, G: 0.3, B: 0.3}
		t.Added, t.Gained = back.BlendRgb(green, 0.14), back.BlendRgb(green, 0.36)
		t.Removed, t.Departed = back.BlendRgb(red, 0.14), back.BlendRgb(red, 0.36)
	}
	return t
}

// Of is the ink for an entry's state.
func (t Theme) Of(e listing.Entry) Ink {
	if e.Failed {
		return t.Bad
	}
	return [...]Ink{listing.NeedsYou: t.Warn, listing.Finished: t.Good, listing.Working: t.Accent, listing.Resting: t.Dim, listing.Queued: t.Dim}[e.Group]
}

// Ink is a way to write text.
type Ink struct{ style *lipgloss.Style }

// Style is the ink for a Bubbles component.
func (i Ink) Style() lipgloss.Style { return *i.style }

// Strong is the ink in bold.
func (i Ink) Strong() Ink { return Ink{new(i.style.Faint(false).Bold(true))} }

// Inverse swaps the ink and the paper.
func (i Ink) Inverse() Ink { return Ink{new(i.style.Reverse(true))} }

// Badge writes a label on a block of the ink.
func (i Ink) Badge(text string) Span { return i.Strong().Inverse().Say(" " + text + " ") }
