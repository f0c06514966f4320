package tui

import (
	"image/color"

	"github.com/charmbracelet/colorprofile"
	uv "github.com/charmbracelet/ultraviolet"

	"muster/internal/api"
	"muster/internal/config"
	"muster/internal/ui/tui/tty"
	"muster/internal/ui/tui/ui"
	"muster/panes/screen"
)

// colours is what is known of the terminal's. Its answers are never waited for, as some give none.
type colours struct {
	profile                colorprofile.Profile
	foreground, background color.Color
	// fixed is set when the settings name a theme.
	fixed bool
}

func newColours(options Options, profile colorprofile.Profile) colours {
	c := colours{profile: profile}
	if options.Env.Get("NO_COLOR") != "" {
		c.profile = colorprofile.ASCII
	}
	switch options.Settings.Theme {
	case config.ThemeDark:
		c.foreground, c.background, c.fixed = color.Gray{Y: 0xe5}, color.Gray{Y: 0x1c}, true
	case config.ThemeLight:
		c.foreground, c.background, c.fixed = color.Black, color.White, true
	}
	return c
}

func (c *colours) theme() ui.Theme { return ui.NewTheme(c.profile, c.background) }

// hear takes a terminal's report, and says whether the theme has changed.
func (c *colours) hear(h *ui.Host, event uv.Event) (changed bool) {
	if c.fixed {
		return false
	}
	switch event := event.(type) {
	case uv.DarkColorSchemeEvent, uv.LightColorSchemeEvent:
		h.Raw += tty.AskColours
	case uv.ForegroundColorEvent:
		c.foreground = event.Color
	case uv.BackgroundColorEvent:
		c.background, changed = event.Color, true
		h.Theme = c.theme()
		c.report(h)
	}
	return changed
}

// report passes the colours on, for the programs in panes that choose a theme by them.
func (c *colours) report(h *ui.Host) {
	if c.background != nil {
		h.Send(api.Command{Verb: api.SetPalette, Palette: &screen.Palette{Foreground: rgb(c.foreground), Background: rgb(c.background)}})
	}
}

func rgb(c color.Color) (unknown screen.Color) {
	if c == nil {
		return unknown
	}
	r, g, b, _ := c.RGBA()
	return screen.RGB(uint8(r>>8), uint8(g>>8), uint8(b>>8))
}
