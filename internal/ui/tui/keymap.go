package tui

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"

	"muster/fault"
	"muster/internal/config"
	"muster/internal/ui/tui/dialog"
	"muster/internal/ui/tui/ui"
	"muster/panes/keys"
)

// repeatTime is how long a key that repeats works again without the prefix.
const repeatTime = 600 * time.Millisecond

// keymap turns keys after the prefix into actions.
type keymap struct {
	prefix  string
	actions []*action
	bound   map[string]*action
	keysOf  map[string][]string

	armed       bool
	repeatUntil time.Time
}

// newKeymap lays the person's bindings over the defaults. A key that they use is taken from its default action.
func newKeymap(settings config.Session, own map[string]config.KeyList) (keymap, error) {
	prefix, err := settings.PrefixKey()
	if err != nil {
		return keymap{}, err
	}
	k := keymap{prefix: prefix.String(), actions: actions(), bound: map[string]*action{}, keysOf: map[string][]string{}}
	for _, name := range slices.Sorted(maps.Keys(own)) {
		a := k.named(name)
		if a == nil {
			nearest := slices.MinFunc(k.actions, func(a, b *action) int {
				return levenshtein.ComputeDistance(name, a.name) - levenshtein.ComputeDistance(name, b.name)
			})
			return k, fault.New(config.Invalid, "keys.%s: there is no such action; the nearest is %q", name, nearest.name).WithHint("rename it or remove it")
		}
		if err := k.bind(a, own[name], true); err != nil {
			return k, err
		}
	}
	for _, a := range k.actions {
		if _, rebound := own[a.name]; !rebound {
			if err := k.bind(a, a.keys, false); err != nil {
				return k, err
			}
		}
	}
	return k, nil
}

func (k *keymap) bind(a *action, list config.KeyList, own bool) error {
	parsed, err := list.Parse()
	for _, key := range parsed {
		name := key.String()
		if other := k.bound[name]; other == nil {
			k.bound[name], k.keysOf[a.name] = a, append(k.keysOf[a.name], name)
		} else if own && other != a {
			return fault.New(config.Invalid, "keys.%s: %s is also the key of %s", a.name, name, other.name).WithHint("give one of them another key")
		}
	}
	return err
}

func (k *keymap) named(name string) *action {
	if at := slices.IndexFunc(k.actions, func(a *action) bool { return a.name == name }); at >= 0 {
		return k.actions[at]
	}
	return nil
}

// press returns the key's action, if any, and whether the key is the session's at all.
func (k *keymap) press(key keys.Key, now time.Time) (_ *action, taken bool) {
	name, armed, repeating := key.String(), k.armed, now.Before(k.repeatUntil)
	k.armed, k.repeatUntil = false, time.Time{}
	switch a := k.bound[name]; {
	case name == k.prefix && (!armed || a == nil):
		k.armed = !armed
		return nil, k.armed
	case a != nil && a.repeats && (armed || repeating):
		k.repeatUntil = now.Add(repeatTime)
		return a, true
	case armed:
		return a, true
	}
	return nil, false
}

func short(key string) string {
	return strings.NewReplacer("ctrl+", "^", "left", "←", "right", "→", "up", "↑", "down", "↓", "pgup", "pgup", "pgdown", "pgdown").Replace(key)
}

func (k *keymap) prefixName() string { return short(k.prefix) }

// key is an action's first key, or "" if it has none.
func (k *keymap) key(action string) string {
	if names := k.keysOf[action]; len(names) > 0 {
		return short(names[0])
	}
	return ""
}

// chord is the prefix and an action's key.
func (k keymap) chord(action string) string {
	if k.key(action) == "" {
		return "(unbound)"
	}
	return k.prefixName() + " " + k.key(action)
}

func (k *keymap) hints(withPrefix bool, names ...string) (hints []ui.Hint) {
	for _, name := range names {
		hint := ui.Hint{Key: k.key(name), Does: k.named(name).brief}
		if hint.Key == "" {
			continue
		}
		if withPrefix {
			hint.Key = k.chord(name)
		}
		hints = append(hints, hint)
	}
	return hints
}

// sections lists every bound key. Actions of one family, such as the four arrows, share a line.
func (k *keymap) sections() (sections []dialog.Section) {
	var family string
	for _, a := range k.actions {
		if k.key(a.name) == "" {
			continue
		}
		if len(sections) == 0 || sections[len(sections)-1].Title != a.section {
			sections = append(sections, dialog.Section{Title: a.section})
		}
		list := &sections[len(sections)-1].Keys
		switch {
		case a.family == "":
			*list = append(*list, ui.Hint{Key: short(strings.Join(k.keysOf[a.name], " ")), Does: a.does})
		case a.family != family:
			*list = append(*list, ui.Hint{Key: k.key(a.name), Does: a.family})
		default:
			last := &(*list)[len(*list)-1]
			last.Key = joinKeys(last.Key, k.key(a.name))
		}
		family = a.family
	}
	return sections
}

// joinKeys writes arrows with one modifier once, and digits in a row as a range.
func joinKeys(list, key string) string {
	if modifier := strings.TrimRight(key, "←→↑↓"); modifier != key && strings.TrimRight(list, "←→↑↓") == modifier {
		return list + strings.TrimPrefix(key, modifier)
	}
	if len(key) == 1 && key > "1" && key <= "9" && list[0] == '1' && list[len(list)-1] == key[0]-1 {
		return "1-" + key
	}
	return list + " " + key
}
