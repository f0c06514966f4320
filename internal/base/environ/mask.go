package environ

import (
	"cmp"
	"slices"
	"strings"
)

const (
	// Shorter values, such as "1" and "true", turn up in any text by chance.
	leastMasked = 8
	// leastSecret is the same for a variable whose name says that it is secret.
	leastSecret = 4
)

// Mask replaces the variables' values in text with ${NAME}, so that it can be stored.
// Those that only say where and on what the user works are left, as messages need them.
func (e Env) Mask(text string) string {
	var pairs []string
	for _, v := range e.private() {
		pairs = append(pairs, v.value, "${"+v.name+"}")
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// MaskTail is Mask for text whose start was cut off, perhaps within a value.
func (e Env) MaskTail(text string) string {
	cut := 0
	for _, v := range e.private() {
		for rest := v.value; len(rest) > cut; rest = rest[1:] {
			if strings.HasPrefix(text, rest) {
				cut = len(rest)
			}
		}
	}
	return e.Mask(text[cut:])
}

type variable struct{ name, value string }

// private lists the values to hide, longest first. Each line of one counts by itself, as logs indent and prefix them.
func (e Env) private() (list []variable) {
	for _, entry := range e {
		name, value, _ := strings.Cut(entry, "=")
		if describesSession(name) {
			continue
		}
		least := leastMasked
		if slices.ContainsFunc([]string{"KEY", "TOKEN", "SECRET", "PASS"}, func(word string) bool { return strings.Contains(strings.ToUpper(name), word) }) {
			least = leastSecret
		}
		for line := range strings.Lines(value) {
			if line = strings.TrimSpace(line); len(line) >= least {
				list = append(list, variable{name, line})
			}
		}
	}
	slices.SortStableFunc(list, func(a, b variable) int { return cmp.Compare(len(b.value), len(a.value)) })
	return list
}

func describesSession(name string) bool {
	switch name {
	case "HOME", "PWD", "OLDPWD", "TMPDIR", "SHELL", "USER", "LOGNAME", "TERM", "LANG", "_", "MUSTER_TASK":
		return true
	}
	return strings.HasPrefix(name, "XDG_")
}
