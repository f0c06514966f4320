package server

import (
	"context"
	"log/slog"
	"slices"
	"strings"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/board/task"
	"muster/internal/session/mux"
	"muster/internal/store"
	"muster/internal/work"
)

// outside is the identity that all agents outside any pane share.
const outside = "outside"

// identity is what a caller creates things as.
func identity(caller api.Caller) string {
	if caller.Pane == "" && caller.Agent {
		return outside
	}
	return caller.Pane
}

// creators has, for each pane, agent and task, who made it, who made that one, and so on.
func (s *server) creators() store.Documents[[]string] {
	return store.DocumentsOf[[]string](s.store, "creators")
}

func agentKey(pane, name string) string { return "agent " + pane + " " + name }
func taskKey(id string) string          { return "task " + id }

// credit records the caller as the things' creator. Failing to only makes the guards stricter.
func (s *server) credit(caller api.Caller, things ...string) {
	if err := s.recordCreator(identity(caller), things); err != nil {
		slog.Error("cannot record a creator", "error", err)
	}
}

func (s *server) recordCreator(who string, things []string) error {
	if who == "" { // a person needs no record, but takes over what an agent had started before
		return s.creators().Delete(things...)
	}
	lineage, err := s.creators().Get(who)
	if err != nil {
		return err
	}
	records := map[string][]string{}
	lineage = append(lineage, who)
	for _, thing := range things {
		records[thing] = lineage
	}
	return s.creators().PutAll(records)
}

// openAs is open for an operation, which credits the caller with the pane.
func (s *server) openAs(caller api.Caller, place mux.Place, program api.Program) (api.Created, error) {
	made, err := s.open(caller, place, program)
	if err == nil && identity(caller) != "" {
		s.credit(caller, made.RootPane.ID)
	}
	return made, err
}

// routeStart routes an operation that sets tasks going, and credits the caller with those that were at rest.
func routeStart[Req any](s *server, r *api.Router, op api.Op[Req, api.Cursor], start func(*work.Engine, context.Context, api.Caller, Req) (api.Cursor, error)) {
	route(s, r, op, func(engine *work.Engine, ctx context.Context, caller api.Caller, req Req) (api.Cursor, error) {
		// Asking for a task that is finished or under way starts nothing.
		going := map[string]bool{}
		for _, w := range engine.Monitor.Work() {
			going[w.Task] = w.Phase != api.Parked || w.Status == task.Ready
		}
		cursor, err := start(engine, ctx, caller, req)
		var started []string
		for _, id := range cursor.Tasks {
			if !going[id] {
				started = append(started, taskKey(id))
			}
		}
		s.credit(caller, started...)
		return cursor, err
	})
}

// forgetPanes drops every record that names a pane. With no panes left, their ids
// start again, and a new pane must not inherit an old one's rights or owner.
func (s *server) forgetPanes() {
	err := s.creators().DeleteFunc(func(thing string, lineage []string) bool {
		return !strings.HasPrefix(thing, taskKey("")) || !slices.Equal(lineage, []string{outside})
	})
	if err != nil { // such as a full disk, which must not keep a server from starting
		slog.Error("cannot forget who created earlier panes", "error", err)
	}
}

func (s *server) created(caller api.Caller, thing string) bool {
	lineage, _ := s.creators().Get(thing) // what cannot be read is nobody's
	return slices.Contains(lineage, identity(caller))
}

func notCreator(what, id string) error {
	return fault.New(NotCreator, "%s %s was not started by this caller, and an agent or a script may end only what it started", what, id).
		WithHint("leave it to a person, or to whoever started it")
}
