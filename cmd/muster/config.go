package main

import (
	"context"
	"os"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/cobra"

	"muster/detect"
	"muster/fault"
	"muster/internal/api"
	"muster/internal/config"
	"muster/internal/project"
	"muster/internal/session/agents"
	"muster/roles"
	"muster/worktree"
)

type setting struct {
	Key   string       `json:"key,omitempty"`
	Value config.Value `json:"value"`
	File  string       `json:"file,omitempty"`
}

// settingSources are those of the working directory, or only the user's own.
func (c *cli) settingSources(ctx context.Context, onlyUser bool) (config.Sources, error) {
	from, p := config.Sources{User: project.UserSettings(c.env)}, c.project()
	if onlyUser || p.GitDir == "" {
		return from, nil
	}
	repo, err := worktree.Open(ctx, p.GitDir)
	if err == nil {
		from.Root, from.Trusted, from.Typed = repo.Root, p.Trusted(), p.TypedSettings()
	}
	return from, err
}

// readSetting shows what the files say even before they are trusted, as that runs nothing.
func (c *cli) readSetting(from config.Sources, key string) (setting, error) {
	settings, err := config.Load(from)
	if fault.Is(err, config.Untrusted) {
		c.warn([]string{fault.From(err).Message + "; " + fault.From(err).Hint})
		from.Trusted = true
		settings, err = config.Load(from)
	}
	if err != nil {
		return setting{}, err
	}
	var defined []roles.Role
	if strings.HasPrefix(key, "roles") {
		catalog, _ := roles.Load(from.Root) // `muster role list` reports a bad role file
		defined = catalog.Fleet()
	}
	settings.Agent, _ = agents.DefaultKind(settings, c.env) // with none installed, none is in force
	value, err := settings.InForce(defined).Get(key)
	return setting{Key: key, Value: value}, err
}

// requirePerson keeps an agent from loosening its own gates by mistake.
func (c *cli) requirePerson(ctx context.Context, what string) error {
	place, inside := detect.Inside(c.env.Get)
	if c.env.Get("MUSTER_RUN") != "" {
		return fault.New(api.NeedsPerson, "a run's agent cannot %s", what).WithHint("say in your result what the user should change")
	}
	if !inside {
		return nil
	}
	client := &api.Client{Dial: dialSocket(place.Socket), Caller: api.Caller{Pane: place.PaneID, PID: os.Getpid()}}
	if _, err := api.AsPerson.Call(ctx, client, api.ID{ID: what}); fault.Is(err, api.NeedsPerson) {
		return err
	}
	return nil // the pane's server may be long gone
}

func (c *cli) printSetting(s setting) {
	switch s.Value.(type) {
	case nil:
	case map[string]any:
		text, _ := toml.Marshal(s.Value) // it was decoded from TOML
		c.say("%s", indent(string(text), ""))
	case []any:
		writeJSON(c.out, s.Value)
	default:
		c.say("%v", s.Value)
	}
}

func (c *cli) configCommand() *cobra.Command {
	var onlyUser bool
	get := verb("get [KEY]", "Print the setting in force for a dotted key, or all of them", func(ctx context.Context, args []string) error {
		from, err := c.settingSources(ctx, onlyUser)
		if err != nil {
			return err
		}
		found, err := c.readSetting(from, append(args, "")[0])
		return show(c, found, err, c.printSetting)
	})
	change := func(ctx context.Context, key, done string, edit func(config.Sources) error) error {
		from, err := c.settingSources(ctx, onlyUser)
		if err != nil {
			return err
		}
		if err := c.requirePerson(ctx, "change the settings"); err != nil {
			return err
		}
		if err := edit(from); err != nil {
			return err
		}
		now, err := c.readSetting(from, key)
		now.File = from.File()
		return show(c, now, err, func(s setting) { c.say("%s %s in %s.", done, s.Key, s.File) })
	}
	set := verb("set KEY VALUE", "Change one setting, and keep the file's comments", func(ctx context.Context, args []string) error {
		return change(ctx, args[0], "Set", func(from config.Sources) error { return config.Set(from, args[0], args[1]) })
	})
	unset := verb("unset KEY", "Take one setting, or a table of them, out of the file", func(ctx context.Context, args []string) error {
		return change(ctx, args[0], "Unset", func(from config.Sources) error { return config.Unset(from, args[0]) })
	})
	cmd := group("config", "Show or change the settings", get, set, unset)
	cmd.RunE = get.RunE
	cmd.Example = "  muster config get check\n  muster config set roles.feature.instances 3\n  muster config set --user writable '[\"~/data\"]'"
	cmd.PersistentFlags().BoolVar(&onlyUser, "user", false, "use your own file, and not the project's")
	return cmd
}
