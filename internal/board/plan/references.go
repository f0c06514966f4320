package plan

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"
)

var (
	nothing   = pattern(`^[\s*_` + "`" + `(]*(?:[—–\-∅\[\]\s]*[.)*_` + "`" + `]*$|(?:none|nothing|n/a|na|nil|no)\b)`)
	separator = pattern(`\s*(?:[,;&+]|\band\b|\.\s)\s*`)
	aside     = pattern(`(?:\s[—–-]+\s|:\s|\s(?:because|since|so that|but)\s).*$`)
	finished  = pattern(`(?:\s+(?:to be|to|being|must be|is|are|has|have))?\s+(?:landed|land|complete|completed|done|merged|finished|first|ready)\W*$`)

	dash          = `\s*(?:[—–-]|\.\.+|to|through)\s*`
	reference     = `(?:tasks?[\s#-]*t?|t-?|#|steps?\s*)`
	keyText       = `(?:[a-z]\.?)?` + taskNumber
	rangeOfKeys   = pattern(`^` + reference + `?(` + keyText + `)` + dash + reference + `?(` + keyText + `)\b`)
	leadingKey    = pattern(`^` + reference + `?(` + keyText + `)(?:\W*$|\s*[:—–]|\s-\s|['’]s)`)
	namedKey      = pattern(`(?:\b|^)` + reference + `(` + keyText + `)\b`)
	startsWithKey = pattern(`^` + reference + keyText + `\s*(?:$|[,.;:(—–-]|and\b)`)
	family        = pattern(`^` + reference + `?(\d+)(?:\.x|\.\*)?$`)
	wholePhase    = pattern(`^(?:all (?:of )?)?phase\s*(\d{1,6})\b`)
	partOf        = pattern(`^(.*?)[\s,:]*(?:\bparts?\s*)?(\d+)/\d+(?:` + dash + `(\d+)/\d+)?`)
	wholeWave     = pattern(`^(?:all (?:of )?)?(?:tasks in )?wave\s*(\d{1,6})\b`)
	allEarlier    = pattern(`^(?:all|every|everything)(?: of)?(?: the)?(?: (?:previous|prior|earlier|above|preceding|other))?(?: tasks?)?(?: above)?$`)
)

// index finds entries, by position, from the ways in which a plan names them.
type index struct {
	entries []*entry
	byKey   map[string][]int
	byTitle map[string]int
	byPart  map[part]int
	byWave  map[int][]int
	byGroup map[string][]int // "3" for "Task 3.1", and "phase 2" for a task under that heading
}

// part is as in "Themes, part 2/3".
type part struct{ series, number string }

func newIndex(entries []*entry) index {
	x := index{entries, map[string][]int{}, map[string]int{}, map[part]int{}, map[int][]int{}, map[string][]int{}}
	for i, e := range slices.Backward(entries) {
		if x.byTitle[fold(e.Title)] = i; !strings.Contains(e.Title, "/") {
			continue
		}
		if match := partOf().FindStringSubmatch(e.Title); match != nil {
			x.byPart[part{fold(match[1]), match[2]}] = i
		}
	}
	for i, e := range entries {
		x.byWave[e.wave] = append(x.byWave[e.wave], i)
		if group, _, ok := strings.Cut(e.key, "."); ok {
			x.byGroup[group] = append(x.byGroup[group], i)
		}
		if e.phaseName != "" {
			x.byGroup[e.phaseName] = append(x.byGroup[e.phaseName], i)
		}
		if key := cmp.Or(e.key, e.ordinal); key != "" {
			x.byKey[key] = append(x.byKey[key], i)
		}
	}
	return x
}

// key finds a numbered task. Where numbering restarts, it is the one in the
// same section as from, or else the nearest before it.
func (x index) key(text string, from int) (int, bool) {
	found := x.byKey[labelKey(text)]
	if len(found) == 0 {
		return 0, false
	}
	next, _ := slices.BinarySearch(found, from)
	if next == 0 || next < len(found) && found[next] != from && x.entries[found[next]].scope == x.entries[from].scope {
		return found[next], true
	}
	return found[next-1], true
}

// resolve returns the entries that a field's value names, and the pieces of it that name none.
// from is the entry that says so, or -1.
func (x index) resolve(text string, from int) (found []int, unknown []string) {
	if i, ok := x.named(text, from); ok {
		return []int{i}, nil
	}
	if nothing().MatchString(text) {
		return nil, nil
	}
	// A quoted title may hold commas and parentheses.
	text = quoted().ReplaceAllStringFunc(withoutRemarks(text), func(title string) string {
		if i, ok := x.named(title, from); ok {
			found = append(found, i)
			return ","
		}
		return title
	})
	for _, piece := range separator().Split(text, -1) {
		piece = strings.Trim(finished().ReplaceAllString(" "+piece, ""), " .*_`\"“”[]")
		if piece == "" {
			continue
		}
		entries := x.piece(piece, from)
		if found = append(found, entries...); len(entries) == 0 {
			unknown = append(unknown, piece)
		}
		// What follows "Task 1 — because …" is a remark.
		if aside().MatchString(piece) && !rangeOfKeys().MatchString(piece) && !strings.Contains(piece, ": ") || len(found) > maxEdges {
			break
		}
	}
	return found, unknown
}

var quoted = pattern("`[^`]+`|\"[^\"]+\"|“[^”]+”|\\*\\*[^*]+\\*\\*")

// named finds the entry with exactly that id or title.
func (x index) named(text string, from int) (int, bool) {
	if i, ok := x.key(strings.Trim(text, " `*\"“”"), from); ok {
		return i, true
	}
	i, ok := x.byTitle[fold(text)]
	return i, ok
}

func (x index) piece(text string, from int) []int {
	if i, ok := x.named(text, from); ok {
		return []int{i}
	}
	if match := partOf().FindStringSubmatch(text); match != nil {
		series := fold(match[1])
		if series == "" && from >= 0 {
			if own := partOf().FindStringSubmatch(x.entries[from].Title); own != nil {
				series = fold(own[1])
			}
		}
		if parts := x.parts(series, match[2], cmp.Or(match[3], match[2])); parts != nil {
			return parts
		}
	}
	if match := rangeOfKeys().FindStringSubmatch(text); match != nil {
		first, hasFirst := x.key(match[1], from)
		last, hasLast := x.key(match[2], from)
		if !hasFirst || !hasLast {
			return nil
		}
		return between(first, last, from)
	}
	if match := wholeWave().FindStringSubmatch(text); match != nil {
		return without(x.byWave[waveNumber(match[1])], from)
	}
	if match := family().FindStringSubmatch(text); match != nil && x.byGroup[match[1]] != nil {
		return without(x.byGroup[match[1]], from)
	}
	if name := phaseName(text); name != "" {
		return without(x.byGroup[name], from)
	}
	if name, ok := strings.CutSuffix(path.Base(text), ".md"); ok {
		if i, ok := x.named(name, from); ok {
			return []int{i}
		}
	}
	if from > 0 && allEarlier().MatchString(text) {
		return between(0, from, from)
	}
	matches := namedKey().FindAllStringSubmatch(aside().ReplaceAllString(text, ""), -1)
	if match := leadingKey().FindStringSubmatch(text); match != nil {
		matches = [][]string{match}
	}
	var found []int
	for _, match := range matches {
		if i, ok := x.key(match[1], from); ok {
			found = append(found, i)
		}
	}
	return found
}

func without(entries []int, except int) []int {
	return slices.DeleteFunc(slices.Clone(entries), func(i int) bool { return i == except })
}

// phaseName is "phase 2" for "Phase 2: Albums", and empty for other text.
func phaseName(text string) string {
	if match := wholePhase().FindStringSubmatch(plainTitle(text)); match != nil {
		return "phase " + match[1]
	}
	return ""
}

// parts returns a run of a series, or nil if any of it is absent.
func (x index) parts(series, first, last string) []int {
	var found []int
	for n := atoi(first); n <= atoi(last); n++ {
		i, ok := x.byPart[part{series, strconv.Itoa(n)}]
		if !ok {
			return nil
		}
		found = append(found, i)
	}
	return found
}

// between returns a range as the plan lists it, so that "T4–T5" includes Task 4b.
func between(first, last, except int) []int {
	var found []int
	for i := min(first, last); i <= max(first, last); i++ {
		if i != except {
			found = append(found, i)
		}
	}
	return found
}
