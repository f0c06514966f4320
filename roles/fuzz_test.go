package roles

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"
)

// FuzzRolesAndSeats takes each input as a role's file, as a --seat flag and as text to quote.
func FuzzRolesAndSeats(f *testing.F) {
	for _, seed := range []string{
		"---\nkind: upkeep\npurpose: Tidy up\nseat: planner\ntier: low\ninterval: 90m\nadvises: true\n---\nTidy one thing.\n",
		"---\nextend: true\n---\n---\nMind the ```gap```.", "coder.high=claude:opus", "reviewer=pi:a/b:c", "fixer.=x",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if role, err := parse(Role{Name: "mine"}, text); err == nil {
			file := fmt.Sprintf("---\nkind: %q\npurpose: %q\nseat: %q\ntier: %q\ninterval: %s\nadvises: %t\nextend: %t\n---\n%s",
				role.Kind, role.Purpose, role.Seat, role.Tier, role.Interval, role.Advises, role.Extend, role.Instructions)
			again, err := parse(Role{Name: "mine"}, file)
			if utf8.ValidString(role.Purpose) && (err != nil || again != role) {
				t.Errorf("%+v came back as %+v: %v", role, again, err)
			}
		}
		if seats, err := (Seats{}).With(text); err == nil {
			place, who, _ := strings.Cut(text, "=")
			seat, tier, _ := strings.Cut(place, ".")
			if got := Resolve(seats, nil, seat, Tier(tier)); got.Rung > 2 || got.Agent != who && got.Agent+":"+got.Model != who {
				t.Errorf("the seat has %+v", got)
			}
		}
		fence, quoted, _ := strings.Cut(Quote(text), "text\n")
		if inside, after, _ := strings.Cut(quoted, fence); after != "" || inside != strings.TrimRight(text, "\n")+"\n" {
			t.Errorf("the text got out of its fence: %q", after)
		}
	})
}
