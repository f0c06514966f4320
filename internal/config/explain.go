package config

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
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

// nearestKey follows a key into a type as far as it exists. It returns the
// key up to the part that does not, and the closest one that does.
func nearestKey(t reflect.Type, key []string) (unknown, nearest string) {
	for i, part := range key {
		for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
			t = t.Elem()
		}
		if t.Kind() == reflect.Map {
			t = t.Elem()
			continue
		}
		if t.Kind() != reflect.Struct {
			break
		}
		closest := nearestField(t, part)
		if keyOf(closest) != part {
			return strings.Join(key[:i+1], "."), strings.Join(append(slices.Clone(key[:i]), keyOf(closest)), ".")
		}
		t = closest.Type
	}
	return strings.Join(key, "."), strings.Join(key[:len(key)-1], ".")
}

func nearestField(t reflect.Type, part string) reflect.StructField {
	fields := slices.DeleteFunc(reflect.VisibleFields(t), func(f reflect.StructField) bool { return keyOf(f) == "" })
	return slices.MinFunc(fields, func(a, b reflect.StructField) int {
		return cmp.Compare(levenshtein.ComputeDistance(part, keyOf(a)), levenshtein.ComputeDistance(part, keyOf(b)))
	})
}

func keyOf(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("toml"), ",")
	return strings.TrimPrefix(name, "-")
}
