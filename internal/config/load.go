package config

import (
	"bytes"
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"reflect"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"muster/fault"
)

// Codes of this package's errors.
const (
	Invalid   fault.Code = "invalid_settings"
	Untrusted fault.Code = "untrusted"
)

// ProjectFile is the project's settings, relative to its main worktree.
const ProjectFile = ".muster/config.toml"

// MaxFile is the size limit of a settings file, which in a clone may be a link to anything.
const MaxFile = 1 << 20

// Sources says where settings come from.
type Sources struct {
	User string
	// Root is the repository's main worktree, or empty outside one.
	Root    string
	Trusted bool
	// Typed is a file, out of a clone's reach, in which Set records what the user has put in the project's file. That needs no trust.
	Typed string
}

// Load reads the settings. A missing file is an empty one. If the project's
// file needs trust that it lacks, Load returns the Untrusted error together
// with the user's own settings, which are enough for what runs no project command.
func Load(from Sources) (Settings, error) {
	settings := defaults()
	if err := settings.overlay(from.User); err != nil || from.Root == "" {
		return settings, err
	}
	text, err := read(from.File())
	if err == nil {
		err = settings.apply(from.File(), text, from.Trusted || from.typedByUser(text))
	}
	if err == nil && !from.Trusted {
		err = vetRoles(from.Root)
	}
	return settings, err
}

func (s *Settings) overlay(path string) error {
	text, err := read(path)
	if err != nil {
		return err
	}
	return s.apply(path, text, true)
}

func read(path string) ([]byte, error) {
	var raw []byte
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		raw, err = io.ReadAll(io.LimitReader(file, MaxFile+1))
	}
	if len(raw) > MaxFile {
		return nil, fault.New(Invalid, "%s is over the limit of %d MiB", path, MaxFile>>20).WithHint("shorten it")
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fault.New(Invalid, "cannot read the settings: %w", err).WithHint("make %s a readable file", path)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	if err != nil {
		return nil, fault.New(Invalid, "%s: %w", path, err).WithHint("save it as UTF-8")
	}
	return text, nil
}

func (s *Settings) apply(path string, text []byte, trusted bool) error {
	var alone Settings
	if err := decode(path, text, &alone); err != nil {
		return err
	}
	if !trusted {
		if err := vetKeys(path, text); err != nil {
			return err
		}
	}
	if err := decode(path, text, s); err != nil {
		return err
	}
	s.LandChosen = s.LandChosen || alone.Land != ""
	if err := cmp.Or(checkChoices(reflect.ValueOf(*s), ""), s.derive()); err != nil {
		hint := "correct that key"
		if cause, ok := errors.AsType[*fault.Error](err); ok {
			hint = cmp.Or(cause.Hint, hint)
		}
		return fault.New(Invalid, "%s: %w", place(path, text, err), err).WithHint("%s", hint)
	}
	return nil
}

func decode(path string, text []byte, into *Settings) error {
	err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().EnableUnmarshalerInterface().Decode(into)
	if err != nil {
		return explain(path, err)
	}
	return nil
}

// checkChoices has each string type that knows its own values check them. The
// decoder fills a string without asking its type.
func checkChoices(value reflect.Value, key string) (err error) {
	switch value.Kind() {
	case reflect.String:
		if choice, ok := reflect.TypeAssert[encoding.TextUnmarshaler](reflect.New(value.Type())); ok && value.Len() > 0 {
			if err := choice.UnmarshalText([]byte(value.String())); err != nil {
				return fmt.Errorf("%s: %w", strings.Trim(key, "."), err)
			}
		}
	case reflect.Struct:
		for field, inner := range value.Fields() {
			if name := keyOf(field); name != "" || field.Anonymous {
				err = cmp.Or(err, checkChoices(inner, strings.TrimSuffix(key+"."+name, ".")))
			}
		}
	case reflect.Map:
		for name, inner := range value.Seq2() {
			err = cmp.Or(err, checkChoices(inner, key+"."+name.String()))
		}
	case reflect.Pointer:
		return checkChoices(value.Elem(), key)
	}
	return err
}
