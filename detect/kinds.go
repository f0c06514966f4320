package detect

import (
	"embed"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"

	"muster/fault"
)

// Codes of this package's errors.
const (
	UnknownKind fault.Code = "unknown_agent_kind"
	InvalidKind fault.Code = "invalid_agent_kind"
)

//go:embed kinds/*.toml
var kindFiles embed.FS

// Kinds is a set of agent kinds by name. Treat it as read-only.
type Kinds map[string]Kind

var builtin = sync.OnceValue(func() Kinds {
	kinds := Kinds{}
	for _, name := range []string{"claude", "codex", "pi"} {
		kind := Kind{Name: name}
		file, err := kindFiles.Open("kinds/" + name + ".toml")
		if err == nil {
			err = toml.NewDecoder(file).DisallowUnknownFields().Decode(&kind)
		}
		if err != nil {
			panic(err) // the files are part of the binary
		}
		kinds[name] = kind
	}
	return kinds
})

// Builtin returns claude, codex and pi.
func Builtin() Kinds { return builtin() }

// Names lists the kinds in order.
func (ks Kinds) Names() []string { return slices.Sorted(maps.Keys(ks)) }

// Get returns the named kind.
func (ks Kinds) Get(name string) (Kind, error) {
	kind, ok := ks[name]
	if !ok {
		return Kind{}, fault.New(UnknownKind, "unknown agent kind %q; the kinds are %s", name, strings.Join(ks.Names(), ", ")).
			WithHint("use one of those, or add [agents.%s] with a command to the settings", name)
	}
	return kind, nil
}

// Overlay returns these kinds with the user's on top. Each key that the user set
// replaces that key of the kind with the same name; a new name adds a kind.
func (ks Kinds) Overlay(user map[string]Kind) (Kinds, error) {
	merged := Kinds{}
	maps.Copy(merged, ks)
	for _, name := range Kinds(user).Names() {
		kind := merged[name]
		if like := user[name].Like; like != "" {
			if err := oneOf("like", like, ks.Names()...); err != nil {
				return nil, invalid(name, err)
			}
			kind = ks[like]
			kind.Processes = nil // those are still the original's
		}
		if user[name].Permissions.Work != nil {
			kind.Permissions.Confined = nil // which would pass over the user's own rules
		}
		override(reflect.ValueOf(&kind).Elem(), reflect.ValueOf(user[name]))
		kind.Name = name
		if err := kind.validate(); err != nil {
			return nil, invalid(name, err)
		}
		merged[name] = kind
	}
	return merged, nil
}

func invalid(name string, err error) error {
	return fault.New(InvalidKind, "agents.%s.%w", name, err).WithHint("correct that key in the settings")
}

// override copies the fields that are set. An empty list is set, and so clears.
func override(base, top reflect.Value) {
	switch {
	case top.Kind() == reflect.Struct:
		for i := range top.NumField() {
			override(base.Field(i), top.Field(i))
		}
	case !top.IsZero():
		base.Set(top)
	}
}

// Recognise returns the kind that a process with these arguments is, looking
// through an interpreter to its script.
func (ks Kinds) Recognise(argv []string) (Kind, bool) {
	program := programOf(argv)
	if program == "" {
		return Kind{}, false
	}
	for _, name := range ks.Names() {
		kind := ks[name]
		own := programOf(kind.Command)
		if own != "" && stem(own) == stem(program) && holdsAll(argv, kind.Command[1:]) {
			return kind, true
		}
		for _, process := range kind.Processes {
			// A bare name such as "pi" is too common a folder name to look for in the path.
			isPackage := strings.ContainsAny(process, "/-")
			if stem(program) == process || isPackage && strings.Contains(program, "/"+process+"/") {
				return kind, true
			}
		}
	}
	return Kind{}, false
}

// programOf returns the script that an interpreter runs, or else the program.
func programOf(argv []string) string {
	if len(argv) == 0 {
		return ""
	}
	if !slices.Contains([]string{"node", "nodejs", "bun", "python", "python3", "sh", "bash"}, stem(argv[0])) {
		return strings.TrimSpace(argv[0])
	}
	for _, arg := range argv[1:] {
		if arg == "-c" || arg == "-e" {
			break
		}
		if !strings.HasPrefix(arg, "-") {
			return arg
		}
	}
	return ""
}

func stem(program string) string {
	name := path.Base(program)
	if ext := path.Ext(name); ext == ".js" || ext == ".exe" {
		return strings.TrimSuffix(name, ext)
	}
	return name
}

func holdsAll(argv, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(arg string) bool { return !slices.Contains(argv, arg) })
}
