package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"muster/panes/keys"
)

// Session holds the settings of the full-screen session. What is empty has its default.
type Session struct {
	Prefix string `toml:"prefix"`
	Theme  string `toml:"theme"`
	Notify string `toml:"notify"`
	Mouse  *bool  `toml:"mouse"`
}

// The values of Theme and Notify, besides "auto" and "both".
const (
	ThemeDark     = "dark"
	ThemeLight    = "light"
	NotifyBell    = "bell"
	NotifyDesktop = "desktop"
	NotifyOff     = "off"
)

// KeyList is the keys of one action, parted by spaces. An empty one unbinds it.
type KeyList string

// UnmarshalText checks the keys' names.
func (l *KeyList) UnmarshalText(text []byte) error {
	*l = KeyList(text)
	_, err := l.Parse()
	return err
}

// Parse reads the keys.
func (l KeyList) Parse() (list []keys.Key, _ error) {
	for name := range strings.FieldsSeq(string(l)) {
		key, err := keys.Parse(name)
		if err != nil {
			return nil, err
		}
		list = append(list, key)
	}
	return list, nil
}

// PrefixKey is the key that comes before every other of the session's.
func (s Session) PrefixKey() (keys.Key, error) { return keys.Parse(cmp.Or(s.Prefix, "ctrl+b")) }

func (s Session) check() error {
	if _, err := s.PrefixKey(); err != nil {
		return fmt.Errorf("session.prefix: %w", err)
	}
	return cmp.Or(
		amongChoices("session.theme", s.Theme, "auto", ThemeDark, ThemeLight),
		amongChoices("session.notify", s.Notify, "both", NotifyBell, NotifyDesktop, NotifyOff),
	)
}

func amongChoices(key, value string, choices ...string) error {
	if value != "" && !slices.Contains(choices, value) {
		return fmt.Errorf("%s: %q is not one of %s", key, value, strings.Join(choices, ", "))
	}
	return nil
}

// UsesMouse reports whether the session takes the mouse from the terminal.
func (s Session) UsesMouse() bool { return s.Mouse == nil || *s.Mouse }
