package config

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"muster/fault"
)

// explain turns the decoder's error into one that names the line and the way to mend it.
func explain(path string, err error) error {
	if strict, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		unknown := strict.Errors[0]
		line, _ := unknown.Position()
		key, nearest := nearestKey(reflect.TypeFor[Settings](), unknown.Key())
		return fault.New(Invalid, "%s:%d: unknown key %q; the nearest is %q", path, line, key, nearest).
			WithHint("rename it or remove it")
	}
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := bad.Position()
		return fault.New(Invalid, "%s:%d: %s", path, line, plainly(bad)).
			WithHint("correct line %d; text needs quotes, as in check = \"make test\"", line)
	}
	return fault.New(Invalid, "%s: %w", path, err).WithHint("correct that value")
}

const wrongType = "does not take a value of type"

// plainly drops the Go types from a type mismatch.
func plainly(bad *toml.DecodeError) string {
	message := strings.TrimPrefix(bad.Error(), "toml: ")
	if match := regexp.MustCompile(`^cannot (?:decode|store) (?:TOML |an? )?(\w+) in`).FindStringSubmatch(message); match != nil {
		message = "this key " + wrongType + " " + match[1]
		wanted := map[string]string{"int": "a whole number", "int64": "a whole number", "float64": "a number", "bool": "true or false", "string": "text", "[]string": "a list"}
		if kind := wanted[strings.TrimPrefix(bad.Error()[strings.LastIndex(bad.Error(), " ")+1:], "*")]; kind != "" {
			message += "; it takes " + kind
		}
	}
	if len(bad.Key()) > 0 {
		return strings.Join(bad.Key(), ".") + ": " + message
	}
	return message
}

// place adds the line to a path, for an error that starts with the key at fault.
func place(path string, text []byte, err error) string {
	key, _, _ := strings.Cut(err.Error(), ":")
	parts := strings.Split(key, ".")
	for _, part := range slices.Backward(parts) {
		pattern := regexp.MustCompile(`(?m)^[ \t]*(\[.*\b)?` + regexp.QuoteMeta(part) + `[ \t]*[=\]]`)
		if at := pattern.FindIndex(text); at != nil {
			return fmt.Sprintf("%s:%d", path, 1+strings.Count(string(text[:at[0]]), "\n"))
		}
	}
	return path
}
