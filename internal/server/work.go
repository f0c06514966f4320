package server

import (
	"context"

	"muster/internal/api"
	"muster/internal/board/backlog"
	"muster/internal/spend/accounts"
	"muster/internal/spend/seats"
	"muster/internal/work"
)

func (s *server) routeWork(r *api.Router) {
	route(s, r, api.WorkPreview, (*work.Engine).Preview)
	routeStart(s, r, api.WorkStart, (*work.Engine).Start)
	routeTo(s, r, theMonitor, api.WorkFollow, work.Monitor.Follow)
	routeTo(s, r, theMonitor, api.WorkReport, work.Monitor.Report)
	route(s, r, api.WorkStop, (*work.Engine).Stop)
	routeStart(s, r, api.WorkRetry, (*work.Engine).Retry)
	route(s, r, api.WorkDiscard, (*work.Engine).Discard)
	routeStart(s, r, api.WorkLand, (*work.Engine).Land)
	routeTo(s, r, theMonitor, api.WorkDiff, work.Monitor.Diff)

	routeTo(s, r, theMonitor, api.RunWait, work.Monitor.WaitRun)
	routeTo(s, r, theMonitor, api.RunCollect, work.Monitor.CollectRun)
	route(s, r, api.RunCancel, (*work.Engine).Cancel)
	routeTo(s, r, theMonitor, api.RunSeen, work.Monitor.MarkSeen)

	routeTo(s, r, theBacklog, api.TaskAdd, (*backlog.Backlog).AddTask)
	routeTo(s, r, theBacklog, api.TaskShow, (*backlog.Backlog).ShowTask)
	routeTo(s, r, theBacklog, api.TaskList, (*backlog.Backlog).ListTasks)
	routeTo(s, r, theBacklog, api.TaskNext, (*backlog.Backlog).NextTask)
	routeTo(s, r, theBacklog, api.TaskEdit, (*backlog.Backlog).EditTask)
	route(s, r, api.TaskMove, (*work.Engine).MoveTask)
	routeTo(s, r, theBacklog, api.TaskHold, (*backlog.Backlog).HoldTask)
	route(s, r, api.TaskRelease, (*work.Engine).Release)
	route(s, r, api.TaskRemove, (*work.Engine).RemoveTask)
	routeTo(s, r, theBacklog, api.EvidenceAdd, (*backlog.Backlog).AddEvidence)

	routeTo(s, r, theBacklog, api.EpicAdd, (*backlog.Backlog).AddEpic)
	routeTo(s, r, theBacklog, api.EpicList, (*backlog.Backlog).ListEpics)
	routeTo(s, r, theBacklog, api.EpicShow, (*backlog.Backlog).ShowEpic)
	routeTo(s, r, theBacklog, api.EpicArchive, (*backlog.Backlog).ArchiveEpic)
	routeTo(s, r, theBacklog, api.Import, (*backlog.Backlog).Import)
}

// route registers an operation that needs a repository.
func route[Req, Res any](s *server, r *api.Router, op api.Op[Req, Res], perform func(*work.Engine, context.Context, api.Caller, Req) (Res, error)) {
	api.Handle(r, op, func(ctx context.Context, caller api.Caller, req Req) (none Res, _ error) {
		if s.engine == nil {
			return none, s.noEngine
		}
		return perform(s.engine, ctx, caller, req)
	})
}

// routeTo is route for an operation that one part of the engine performs.
func routeTo[Part, Req, Res any](s *server, r *api.Router, part func(*work.Engine) Part, op api.Op[Req, Res], perform func(Part, context.Context, api.Caller, Req) (Res, error)) {
	route(s, r, op, func(f *work.Engine, ctx context.Context, caller api.Caller, req Req) (Res, error) {
		return perform(part(f), ctx, caller, req)
	})
}

func theBacklog(f *work.Engine) *backlog.Backlog { return f.Backlog }
func theBooks(f *work.Engine) *accounts.Books    { return f.Books }
func theMonitor(f *work.Engine) work.Monitor     { return f.Monitor }
func theSeats(f *work.Engine) seats.Desk         { return f.Seats }
