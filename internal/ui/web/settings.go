package web

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"muster/fault"
	"muster/internal/config"
)

// bareKey is what a TOML key may hold without quotes, beside capitals.
const bareKey = "abcdefghijklmnopqrstuvwxyz0123456789_-"

type settingsView struct {
	// OnlyUser is set for the user's own file, and not the project's.
	OnlyUser bool
	File     string
	// Untrusted says why the values are not yet in force.
	Untrusted *fault.Error
	Tables    []settingsTable
}

type settingsTable struct {
	Name string
	Rows []setting
}

type setting struct {
	Key, Name, Value string
	// Fixed is set for a list of tables, which only the file can change.
	Fixed bool
}

func (s *site) settingsPage(r *http.Request) (page, error) {
	view := settingsView{OnlyUser: r.URL.Query().Get("scope") == "user"}
	from, err := s.Settings(r.Context(), view.OnlyUser)
	if err != nil {
		return page{}, err
	}
	settings, err := config.Load(from)
	if fault.Is(err, config.Untrusted) {
		view.Untrusted, from.Trusted = fault.From(err), true // showing them runs nothing
		settings, err = config.Load(from)
	}
	if err != nil {
		return page{}, err
	}
	all, err := settings.Get("")
	view.File, view.Tables = from.File(), tablesOf(nil, all)
	return page{Template: "settings", Title: "Settings", Section: "/settings", View: view}, err
}

// tablesOf flattens a TOML table: its own keys, then each table within it.
func tablesOf(path []string, value config.Value) []settingsTable {
	entries, _ := value.(map[string]any)
	own, within := settingsTable{Name: strings.Join(path, ".")}, []settingsTable(nil)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		key := append(slices.Clone(path), name)
		if strings.Trim(strings.ToLower(name), bareKey) != "" {
			key[len(path)] = config.Quote(name)
		}
		row := setting{Key: strings.Join(key, "."), Name: name, Value: fmt.Sprint(entries[name])}
		switch value := entries[name].(type) {
		case map[string]any:
			within = append(within, tablesOf(key, value)...)
			continue
		case []any:
			var text strings.Builder
			encoder := json.NewEncoder(&text)
			encoder.SetEscapeHTML(false)
			_ = encoder.Encode(value) // it was decoded from TOML
			row.Value, row.Fixed = strings.TrimSpace(text.String()), strings.HasPrefix(text.String(), "[{")
		}
		// A one-line field would drop the newlines of a value that has them.
		row.Fixed = row.Fixed || strings.Contains(row.Value, "\n")
		own.Rows = append(own.Rows, row)
	}
	if len(own.Rows) == 0 {
		return within
	}
	return append([]settingsTable{own}, within...)
}

func (s *site) setSetting(f form) (outcome, error) {
	if !f.values.Has("value") {
		return outcome{}, fault.New(fault.Usage, "the form has no value").WithHint("send key and value")
	}
	from, err := s.Settings(f.ctx, f.text("scope") == "user")
	if err != nil {
		return outcome{}, err
	}
	return told("Set %s.", f.text("key")), config.Set(from, f.text("key"), f.text("value"))
}
