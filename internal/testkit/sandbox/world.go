package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"github.com/pelletier/go-toml/v2"

	"muster/internal/testkit"
	"muster/internal/testkit/clis"
	"muster/internal/testkit/mockmodel"
)

// table is a TOML table of settings, whatever they may be.
type table = map[string]any

// World is a fresh user with muster, a repository and a mock model. Tests use it through a [Sandbox].
type World struct {
	*clis.Home
	Repo  string // on the branch main, with one commit that holds README.md
	Model *mockmodel.Server
	// Marks, which is $MARKS, is a folder that confined agents and commands can write in too.
	Marks string

	settings     table
	kinds        table
	defaultAgent string
}

const gitConfig = `[user]
	name = Tester
	email = tester@example.com
	useConfigOnly = true
[init]
	defaultBranch = main
[maintenance]
	auto = false
`

// NewWorld makes a world whose agent is the scripted one. It works only within [Run].
func NewWorld() (*World, error) {
	if Binary() == "" {
		return nil, errors.New("TestMain must call sandbox.Run")
	}
	home, err := clis.NewHome()
	if err != nil {
		return nil, err
	}
	w := &World{Home: home, Repo: home.Root + "/repo", Model: mockmodel.Start(), settings: table{}, kinds: table{}}
	w.Marks = w.Dir + "/.cache/marks"
	w.Env = append(w.Env, "MARKS="+w.Marks, "GORACE=atexit_sleep_ms=0 log_path="+w.Mark("race"))
	err = errors.Join(
		os.Mkdir(w.Marks, 0o700),
		w.Link("muster", Binary()),
		w.AddKind("scripted", Binary(), "scripted-agent"),
		testkit.WriteFile(w.Dir+"/.gitconfig", gitConfig),
		testkit.WriteFile(w.Repo+"/README.md", "# Project\n"),
	)
	if out, failed := w.Command(w.Repo, "sh", "-ec", "git init -q; git add .; git commit -qm Start").CombinedOutput(); failed != nil {
		err = errors.Join(err, fmt.Errorf("making a repository: %w\n%s", failed, out))
	}
	if err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

// Mark returns the path of a file in Marks.
func (w *World) Mark(name string) string { return filepath.Join(w.Marks, name) }

// AddCLI installs a real CLI, which has or has not been told to trust Repo. The first is the default agent.
func (w *World) AddCLI(cli clis.CLI, trusted bool) error {
	if w.defaultAgent == "" {
		w.defaultAgent = cli.Kind
	}
	repo := ""
	if trusted {
		repo = w.Repo
	}
	return errors.Join(w.Install(cli, w.Model.URL, repo), w.writeSettings())
}

// AddKind declares a kind of agent in the user's settings.
func (w *World) AddKind(name string, command ...string) error {
	w.kinds[name] = table{"command": command}
	return w.writeSettings()
}

// AddSettings lays TOML over the user's settings.
func (w *World) AddSettings(text string) error {
	var more table
	if err := toml.Unmarshal([]byte(text), &more); err != nil {
		return err
	}
	overlay(w.settings, more)
	return w.writeSettings()
}

// SettingsFile is the user's settings. Each Add method rewrites it.
func (w *World) SettingsFile() string {
	return filepath.Join(w.Getenv("XDG_CONFIG_HOME"), "muster", "config.toml")
}

func (w *World) writeSettings() error {
	all := table{"agent": "scripted", "agents": w.kinds}
	if w.defaultAgent != "" {
		all["agent"] = w.defaultAgent
	}
	overlay(all, w.settings)
	text, err := toml.Marshal(all)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(w.SettingsFile()), 0o777); err != nil {
		return err
	}
	return renameio.WriteFile(w.SettingsFile(), text, 0o666) // a live server must not read half of it
}

// overlay merges tables within tables, changing none but base itself.
func overlay(base, more table) {
	for key, value := range more {
		under, wasTable := base[key].(table)
		if over, isTable := value.(table); wasTable && isTable {
			under = maps.Clone(under)
			overlay(under, over)
			value = under
		}
		base[key] = value
	}
}

// Close stops the world's servers and removes it. It is an error if a process
// outlives them, or if the race detector found anything.
func (w *World) Close() error {
	err := w.stopServers()
	err = errors.Join(err, w.reap(lingering))
	w.Model.Close()
	races, _ := filepath.Glob(w.Mark("race.*"))
	for _, path := range races {
		report, unread := os.ReadFile(path)
		err = errors.Join(err, unread, errors.New(string(report)))
	}
	return errors.Join(err, removeAll(w.Root))
}

// removeAll also removes read-only folders, such as Go's modules, which stop any user but root.
func removeAll(root string) error {
	if os.RemoveAll(root) == nil {
		return nil
	}
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error { // the removal reports what is left
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(root)
}
