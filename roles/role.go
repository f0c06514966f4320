package roles

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"go.yaml.in/yaml/v3"

	"muster/fault"
	"muster/markdown"
)

// Roles of the fleet that muster itself gives work to.
const (
	Director  = "director"
	Plan      = "plan"
	Feature   = "feature"
	Bugfix    = "bugfix"
	Triage    = "triage"
	Steward   = "steward"
	Telemetry = "telemetry"
)

// Invalid means that a project's role file cannot be used.
const Invalid fault.Code = "invalid_role"

// Dir holds a project's role files, relative to its main worktree.
const Dir = ".muster/roles"

const maxFile = 256 << 10

// Kind is a role's place in the fleet. One with none only serves the run lifecycle.
type Kind string

// Work is on unless it is turned off. Upkeep is opt-in, and under a quota.
const (
	Work   Kind = "work"
	Upkeep Kind = "upkeep"
)

// Role is a prompt, with the front matter of its file.
type Role struct {
	Name    string `yaml:"-"`
	Kind    Kind   `yaml:"kind"`
	Purpose string `yaml:"purpose"`
	Seat    string `yaml:"seat"`
	Tier    Tier   `yaml:"tier"`
	// Interval is the least time from the start of one tick to the next.
	Interval time.Duration `yaml:"interval"`
	// Advises is set for a role that only proposes: code that it commits never lands by itself.
	Advises bool `yaml:"advises"`
	// Extend adds a project's text to the built-in prompt instead of replacing it.
	Extend bool `yaml:"extend"`

	Instructions string `yaml:"-"`
	// Source is the project's file, if there is one.
	Source string `yaml:"-"`
}

// Catalog is every role, by name.
type Catalog map[string]Role

var builtin = sync.OnceValue(func() Catalog {
	catalog := Catalog{}
	paths, _ := fs.Glob(files, "prompts/*.md")
	for _, path := range paths {
		text, _ := files.ReadFile(path)
		role, err := parse(Role{Name: nameOf(path)}, string(text))
		if err != nil {
			panic(path + ": " + err.Error())
		}
		catalog[role.Name] = role
	}
	return catalog
})

func nameOf(path string) string { return strings.TrimSuffix(filepath.Base(path), ".md") }

// Load returns the built-in roles with the files of the checkout at root laid over them.
// A file that cannot be used is left out, and named in the error.
func Load(root string) (Catalog, error) {
	catalog := maps.Clone(builtin())
	entries, err := os.ReadDir(filepath.Join(root, Dir))
	if errors.Is(err, fs.ErrNotExist) {
		return catalog, nil
	}
	for _, entry := range entries {
		if name := entry.Name(); strings.HasSuffix(name, ".md") && name[0] != '.' && name != "README.md" {
			err = cmp.Or(err, catalog.overlay(filepath.Join(root, Dir, name)))
		}
	}
	return catalog, err
}

func (c Catalog) overlay(path string) error {
	name := nameOf(path)
	if !regexp.MustCompile(`^[a-z][a-z0-9_-]{0,31}$`).MatchString(name) {
		return fault.New(Invalid, "%s: %q cannot be a role's name", path, name).WithHint("use lower-case letters, digits, - and _")
	}
	under, known := c[name]
	if !known {
		under = Role{Name: name, Kind: Upkeep, Interval: time.Hour}
	}
	text, err := readRole(path)
	if err == nil {
		under, err = parse(under, text)
	}
	if err != nil {
		gap := " "
		if _, hasLine := errors.AsType[*markdown.LineError](err); hasLine {
			gap = ""
		}
		return fault.New(Invalid, "%s:%s%s", path, gap, strings.Join(strings.Fields(err.Error()), " ")).
			WithHint("the front matter may set kind, purpose, seat, tier, interval, advises and extend")
	}
	under.Source = path
	c[name] = under
	return nil
}

func readRole(path string) (string, error) {
	// A link in a cloned repository could put any of the user's files into a prompt.
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxFile {
		return "", cmp.Or(err, errors.New("it is not a plain file of at most 256 KiB"))
	}
	raw, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	return markdown.Decode(raw)
}

// parse lays a file over a role. What its front matter leaves out stays as it was.
func parse(role Role, text string) (Role, error) {
	front, text, err := markdown.Cut(text)
	if err == nil && front == "" {
		err = checkNoStrayAdvises(text)
	}
	if err != nil {
		return role, err
	}
	decoder := yaml.NewDecoder(strings.NewReader(front))
	decoder.KnownFields(true)
	if err := decoder.Decode(&role); err != nil && !errors.Is(err, io.EOF) {
		return role, err
	}
	if text = strings.TrimSpace(text); role.Extend || text == "" {
		text = strings.TrimSpace(role.Instructions + "\n\n" + text)
	}
	role.Instructions = text
	switch {
	case text == "":
		return role, errors.New("it has no prompt")
	case role.Kind != "" && role.Kind != Work && role.Kind != Upkeep:
		return role, errors.New("kind is work or upkeep, not " + string(role.Kind))
	case role.Seat != "" && !slices.Contains(SeatNames(), role.Seat):
		return role, errors.New("seat is one of " + strings.Join(SeatNames(), ", ") + ", not " + role.Seat)
	case role.Interval < 0:
		return role, errors.New("interval is negative")
	}
	_, err = ParseTier(string(role.Tier))
	return role, err
}

// checkNoStrayAdvises catches mistyped front matter. Taken for the prompt, it would let an advising role's code land.
func checkNoStrayAdvises(prompt string) error {
	for i, line := range strings.Split(prompt, "\n") {
		if strings.HasPrefix(strings.TrimSpace(line), "advises:") {
			return markdown.Errorf(i+1, "advises is outside the front matter; start the file with its keys between two lines of ---")
		}
	}
	return nil
}

// Get returns one role.
func (c Catalog) Get(name string) (Role, error) {
	role, known := c[name]
	if !known {
		return role, fault.New(NotFound, "there is no role %q", name).
			WithHint("`muster role list` shows them; add one as %s/NAME.md", Dir)
	}
	return role, nil
}

// Fleet lists the roles that the fleet can run: work, in the order that it flows, then upkeep by name.
func (c Catalog) Fleet() []Role {
	flow := []string{Bugfix, Feature, Plan, Triage, Director}
	list := slices.DeleteFunc(slices.Collect(maps.Values(c)), func(r Role) bool { return r.Kind == "" })
	slices.SortFunc(list, func(a, b Role) int {
		return cmp.Or(slices.Index(flow, b.Name)-slices.Index(flow, a.Name), cmp.Compare(b.Kind, a.Kind), cmp.Compare(a.Name, b.Name))
	})
	return list
}
