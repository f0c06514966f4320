package config

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
	"github.com/pelletier/go-toml/v2"

	"muster/fault"
)

// Value is a setting as TOML has it: a string, number, boolean, list or table. It is nil if unset.
type Value any

// Get returns the value in force for a dotted key, or with none for every key.
func (s Settings) Get(dotted string) (Value, error) {
	text, err := toml.Marshal(s)
	if err != nil {
		return nil, err
	}
	var value any
	if err := toml.Unmarshal(text, &value); err != nil || dotted == "" {
		return value, err
	}
	key, err := parseKey(dotted)
	for _, part := range key {
		table, _ := value.(map[string]any)
		value = table[part]
	}
	return value, err
}

// File is the one that Set changes: the project's if there is a project.
func (from Sources) File() string {
	if from.Root == "" {
		return from.User
	}
	return filepath.Join(from.Root, ProjectFile)
}

// Set gives a dotted key a value in from.File, and leaves the rest of the file as it
// is. The value is plain text, or TOML where the key takes no text. Nothing is written
// unless the settings are valid with it.
func Set(from Sources, dotted, value string) error {
	return from.edit(dotted, func(before []byte, key []string) ([]byte, error) {
		var failure error
		for _, literal := range readings(value) {
			after := assign(before, key, literal)
			err := from.check(before, after)
			if err == nil {
				return after, nil
			}
			// The reading of the right type has the error that matters.
			if failure == nil || strings.Contains(failure.Error(), wrongType) && !strings.Contains(err.Error(), wrongType) {
				failure = err
			}
		}
		return nil, fault.New(Invalid, "%s cannot be %q: %s", dotted, value, fault.From(failure).Message).WithHint("nothing was changed; give another value, or edit the file")
	})
}

// Unset takes a dotted key, or a whole table, out of from.File.
func Unset(from Sources, dotted string) error {
	return from.edit(dotted, func(before []byte, key []string) ([]byte, error) {
		after := remove(before, key)
		if _, err := from.loadWith(after); err != nil {
			return nil, fault.New(Invalid, "%s cannot be unset: %s", dotted, fault.From(err).Message).WithHint("nothing was changed; mend that first, or edit the file")
		}
		if len(after) == len(before) {
			return nil, fault.New(Invalid, "%s has no line that sets %s", from.File(), dotted).WithHint("`muster config get %s` shows its value; --user chooses your own file", dotted)
		}
		return after, nil
	})
}

// edit replaces from.File with what change makes of it, while no other muster can.
func (from Sources) edit(dotted string, change func(before []byte, key []string) ([]byte, error)) error {
	key, err := parseKey(dotted)
	if err != nil {
		return err
	}
	path := from.File()
	if target, err := filepath.EvalSymlinks(path); err == nil && from.Root == "" {
		path = target // the user's file may be a link into their dotfiles
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	lock := flock.New(filepath.Dir(path), flock.SetFlag(os.O_RDONLY))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	before, err := read(path)
	if err != nil {
		return err
	}
	after, err := change(before, key)
	if err != nil {
		return err
	}
	if err := renameio.WriteFile(path, after, 0o644); err != nil {
		return err
	}
	return from.recordTyped(before, after)
}

// readings are the TOML values that some text could mean.
func readings(value string) []string {
	list := []string{Quote(value)}
	if found := entries([]byte("key = " + value)); len(found) == 1 && !strings.Contains(value, "\n") {
		list = append(list, value)
	}
	return append(list, "["+Quote(value)+"]")
}

// Quote writes text as a TOML string.
func Quote(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r == '"' || r == '\\' || r == 0x7f }) {
		return `"` + text + `"`
	}
	encoded, _ := toml.Marshal(map[string]string{"k": text}) // a string always can be
	return strings.TrimSpace(strings.TrimPrefix(string(encoded), "k = "))
}

// check refuses an edit of from.File that would not load, or that names something that does not exist.
func (from Sources) check(before, after []byte) error {
	now, err := from.loadWith(after)
	if err != nil {
		return err
	}
	was, _ := from.loadWith(before) // the edit may be what mends it
	old := from.misnamed(was)
	for _, problem := range from.misnamed(now) {
		if !slices.Contains(old, problem) {
			return errors.New(problem)
		}
	}
	return nil
}

// loadWith gives the settings as they would be with text in from.File.
func (from Sources) loadWith(text []byte) (Settings, error) {
	settings := defaults()
	if from.Root != "" {
		if err := settings.overlay(from.User); err != nil {
			return settings, err
		}
	}
	err := settings.apply(from.File(), text, true)
	return settings, err
}
