package config

import (
	"os"
	"path/filepath"
	"reflect"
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

// parseKey splits a dotted key, which must be one that the settings have.
func parseKey(dotted string) ([]string, error) {
	found := entries([]byte(dotted + " = 0"))
	if len(found) != 1 || found[0].header || strings.ContainsAny(dotted, "=#\n") {
		return nil, fault.New(fault.Usage, "%q is not a key", dotted).WithHint("write it with dots, as in roles.feature.instances")
	}
	key := found[0].key
	if unknown, nearest := nearestKey(reflect.TypeFor[Settings](), key); unknown != strings.Join(key, ".") || nearest != strings.Join(key[:len(key)-1], ".") {
		return nil, fault.New(Invalid, "unknown key %q; the nearest is %q", unknown, nearest).WithHint("`muster config` shows the settings")
	}
	return key, nil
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
	var failure error
	for _, literal := range readings(value) {
		after := assign(before, key, literal)
		err := from.check(after)
		if err == nil {
			return renameio.WriteFile(path, after, 0o644)
		}
		// The reading of the right type has the error that matters.
		if failure == nil || strings.Contains(failure.Error(), "does not take a value of type") {
			failure = err
		}
	}
	return fault.New(Invalid, "%s cannot be %q: %s", dotted, value, fault.From(failure).Message).WithHint("nothing was changed; give another value, or edit the file")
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

// check validates the settings as they would be with text in from.File.
func (from Sources) check(text []byte) error {
	settings := defaults()
	if from.Root != "" {
		if err := settings.overlay(from.User, true); err != nil {
			return err
		}
	}
	return settings.apply(from.File(), text, true)
}
