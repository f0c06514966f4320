package work

import (
	"strings"
	"testing"

	"muster/internal/api"
	"muster/internal/config"
)

func TestWhatLandsWithNoMoreWordFromAPerson(t *testing.T) {
	told := func(land config.Land) order { return order{Options: api.Options{Land: land}} }
	asked := func(land config.Land, repairs int) order {
		return order{Options: api.Options{Land: config.LandAsk}, Asked: land, Repairs: repairs}
	}
	for name, c := range map[string]struct {
		landingCase
		reason string
		unseen bool
	}{
		"told to ask":                    {landingCase{order: told(config.LandAsk)}, "waits to be landed", false},
		"with an open pull request":      {landingCase{order: told(config.LandAsk), pullRequest: "URL"}, "open: URL", false},
		"told to merge":                  {landingCase{order: told(config.LandMerge)}, "", true},
		"told to merge, with no check":   {landingCase{order: told(config.LandMerge), unchecked: true}, "unchecked", false},
		"a pull request needs no check":  {landingCase{order: told(config.LandPR), unchecked: true}, "", true},
		"an adviser's code":              {landingCase{order: told(config.LandPR), advises: true}, "only advises", false},
		"a person's word outweighs both": {landingCase{order: asked(config.LandMerge, 0), unchecked: true, advises: true}, "", false},
		"repaired since their word":      {landingCase{order: asked(config.LandMerge, 1), unchecked: true}, "", true},
		"settings among the paths":       {landingCase{order: told(config.LandMerge), paths: []string{"old.toml", ".muster/config.toml"}}, "own settings", true},
		"settings that a person saw":     {landingCase{order: asked(config.LandMerge, 0), paths: []string{".muster/config.toml"}}, "", false},
		"settings, and then a repair":    {landingCase{order: asked(config.LandMerge, 1), paths: []string{".muster/config.toml"}}, "own settings", true},
		"a person said to leave it":      {landingCase{order: order{Options: api.Options{Land: config.LandMerge}, Asked: config.LandAsk}}, "waits", false},
	} {
		if reason, unseen := c.kept(); !strings.Contains(reason, c.reason) || (reason == "") != (c.reason == "") || unseen != c.unseen {
			t.Errorf("%s: got %q and %t", name, reason, unseen)
		}
	}
}

func TestSettingsAreKnownHoweverTheyAreSpelt(t *testing.T) {
	for path, want := range map[string]bool{".muster": true, ".Muster/config.toml": true, ".muſter/roles/qa.md": true, ".musterrc": false, "a/.muster/x": false} {
		if isSetting(path) != want {
			t.Errorf("%s: want %t", path, want)
		}
	}
}
