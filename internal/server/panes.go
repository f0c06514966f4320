package server

import (
	"cmp"
	"context"
	"path/filepath"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/board/task"
	"muster/internal/config"
	"muster/internal/session/mux"
	"muster/panes"
	"muster/worktree"
)

func (s *server) routePanes(r *api.Router) {
	api.Handle(r, api.WorkspaceCreate, s.createWorkspace)
	api.Handle(r, api.WorkspaceList, func(context.Context, api.Caller, api.None) (api.Workspaces, error) {
		return api.Workspaces{Workspaces: s.mux.Workspaces()}, nil
	})
	api.Handle(r, api.WorkspaceClose, func(_ context.Context, _ api.Caller, id api.ID) (api.Closed, error) {
		return closed(s.mux.CloseWorkspace(id.ID))
	})

	api.Handle(r, api.TabCreate, s.createTab)
	api.Handle(r, api.TabList, func(_ context.Context, _ api.Caller, workspace api.ID) (api.Tabs, error) {
		tabs, err := s.mux.Tabs(workspace.ID)
		return api.Tabs{Tabs: tabs}, err
	})
	api.Handle(r, api.TabClose, func(_ context.Context, _ api.Caller, id api.ID) (api.Closed, error) {
		return closed(s.mux.CloseTab(id.ID))
	})

	api.Handle(r, api.PaneSplit, s.split)
	api.Handle(r, api.PaneList, func(_ context.Context, _ api.Caller, workspace api.ID) (api.Panes, error) {
		list, err := s.mux.Panes(workspace.ID)
		return api.Panes{Panes: list}, err
	})
	api.Handle(r, api.PaneLayout, func(_ context.Context, caller api.Caller, id api.ID) (api.LayoutResult, error) {
		placed, err := s.mux.Layout(s.paneOrCurrent(caller, id.ID))
		return api.LayoutResult{Layout: placed}, err
	})
	api.Handle(r, api.PaneClose, func(_ context.Context, _ api.Caller, id api.ID) (api.Closed, error) {
		return closed(s.mux.ClosePane(s.paneID(id.ID)))
	})
	api.Handle(r, api.PaneFocus, func(_ context.Context, _ api.Caller, id api.ID) (api.PaneResult, error) {
		if err := s.mux.Focus(s.paneID(id.ID)); err != nil {
			return api.PaneResult{}, err
		}
		return s.pane(s.paneID(id.ID))
	})
	api.Handle(r, api.PaneProcesses, s.processes)
	api.Handle(r, api.PaneSend, s.send)
	api.Handle(r, api.PaneRead, s.read)
	api.Handle(r, api.PaneWaitOutput, s.waitOutput)
	api.Handle(r, api.PaneWatch, s.watchPane)
}

func closed(ids []string, err error) (api.Closed, error) { return api.Closed{Panes: ids}, err }

// paneID resolves what a caller may write for a pane.
func (s *server) paneID(name string) string {
	if m, err := s.roster.Find(name); err == nil {
		return m.Profile().Pane
	}
	return name
}

// paneOrCurrent is paneID, but takes no name to mean the caller's pane, or else the focused one.
// It is only for what does a pane no harm: an empty name is often a script's unset variable.
func (s *server) paneOrCurrent(caller api.Caller, name string) string {
	return s.paneID(cmp.Or(name, caller.Pane, s.mux.Focused()))
}

func (s *server) pane(id string) (api.PaneResult, error) {
	pane, err := s.mux.Pane(id)
	return api.PaneResult{Pane: pane}, err
}

// open starts a caller's shell or command in a new pane.
func (s *server) open(caller api.Caller, place mux.Place, program api.Program) (api.Created, error) {
	// A shell runs none of the project's commands, so it needs no trust.
	settings, err := s.settings(caller.Env)
	if err != nil && !fault.Is(err, config.Untrusted) {
		return api.Created{}, err
	}
	launcher, err := s.site.LauncherOf(caller.Env)
	if err != nil {
		return api.Created{}, err
	}
	run := mux.Program{
		Launcher: launcher, Confined: launcher != nil,
		Kind: mux.Shell, Argv: program.Command, Dir: caller.Abs(program.Cwd),
		Env: panes.CleanEnv(caller.Env), Scrollback: settings.Scrollback,
	}
	if len(run.Argv) > 0 {
		run.Kind, run.Label = mux.Command, filepath.Base(run.Argv[0])
	}
	return s.mux.Open(place, run)
}

func (s *server) createWorkspace(ctx context.Context, caller api.Caller, req api.CreateRequest) (api.Created, error) {
	if req.Worktree != "" {
		tree, err := s.namedWorktree(ctx, caller, req.Worktree)
		if err != nil {
			return api.Created{}, err
		}
		req.Cwd, req.Label = tree.Path, cmp.Or(req.Label, req.Worktree)
	}
	return s.openAs(caller, mux.Place{Worktree: req.Worktree != "", Label: req.Label, Focus: req.Focus}, req.Program)
}

func (s *server) namedWorktree(ctx context.Context, caller api.Caller, name string) (worktree.Worktree, error) {
	if !task.ValidID(name) {
		return worktree.Worktree{}, fault.New(fault.Usage, "%q is not a valid worktree name", name).WithHint("use letters, digits, '-' and '_'")
	}
	if s.engine == nil {
		return worktree.Worktree{}, s.noEngine
	}
	return s.engine.Worktree(ctx, caller, name)
}

// here is the caller's workspace, or the focused one. With no pane it is "", which makes one.
func (s *server) here(caller api.Caller) string {
	pane, _ := s.mux.Pane(s.paneOrCurrent(caller, ""))
	return pane.WorkspaceID
}

func (s *server) createTab(_ context.Context, caller api.Caller, req api.CreateRequest) (api.Created, error) {
	for _, w := range s.mux.Workspaces() {
		if w.ID == req.Workspace {
			req.Cwd = cmp.Or(req.Cwd, w.Cwd)
		}
	}
	return s.openAs(caller, mux.Place{Workspace: cmp.Or(req.Workspace, s.here(caller)), Label: req.Label, Focus: req.Focus}, req.Program)
}

func (s *server) split(_ context.Context, caller api.Caller, req api.SplitRequest) (api.PaneResult, error) {
	target, err := s.mux.Pane(s.paneOrCurrent(caller, req.Pane))
	if err != nil {
		return api.PaneResult{}, err
	}
	req.Cwd = cmp.Or(req.Cwd, target.Cwd)
	created, err := s.openAs(caller, mux.Place{Beside: target.ID, Direction: req.Direction, Focus: req.Focus}, req.Program)
	return api.PaneResult{Pane: created.RootPane}, err
}
