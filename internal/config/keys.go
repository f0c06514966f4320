package config

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"muster/fault"
)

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
	if withinList(key) {
		return nil, fault.New(Invalid, "%q does not say which item of its list", dotted).WithHint("set the whole list, or edit the file")
	}
	return key, nil
}

// withinList reports whether a known key, such as gates.name, leads through a list.
func withinList(key []string) bool {
	t := reflect.TypeFor[Settings]()
	for _, part := range key {
		if t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		switch t.Kind() {
		case reflect.Slice:
			return true
		case reflect.Map:
			t = t.Elem()
		case reflect.Struct:
			t = nearestField(t, part).Type
		}
	}
	return false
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
