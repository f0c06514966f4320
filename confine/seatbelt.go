package confine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// SeatbeltArgs returns the policy as options for macOS's sandbox-exec. Paths go as
// parameters, so that no name can be read as part of the profile.
func (p Policy) SeatbeltArgs() (args []string) {
	type rule struct{ action, filter, path string }
	var rules []rule
	add := func(action, filter string, paths []string) {
		for _, path := range paths {
			rules = append(rules, rule{action, filter, path})
		}
	}
	add("allow file-write*", "subpath", p.Writable)
	add("allow file-write*", "prefix", p.Prefixes)
	add("deny file-write*", "subpath", p.ReadOnly)
	// The last rule that matches decides.
	slices.SortStableFunc(rules, func(a, b rule) int { return cmp.Compare(len(a.path), len(b.path)) })
	add("deny file-write* file-read-data", "subpath", p.Hidden)

	profile := []string{"(version 1)", "(allow default)", "(deny file-write*)", `(allow file-write* (regex #"^/dev/ttys[0-9]+$"))`}
	for i, r := range rules {
		args = append(args, "-D", fmt.Sprintf("P%d=%s", i, r.path))
		profile = append(profile, fmt.Sprintf(`(%s (%s (param "P%d")))`, r.action, r.filter, i))
	}
	return append(args, "-p", strings.Join(profile, "\n"))
}
