package server

import (
	"context"

	"muster/internal/api"
	"muster/internal/backlog"
	"muster/internal/books"
	"muster/internal/fleet"
	"muster/internal/seating"
)

func (s *server) routeWork(r *api.Router) {
	route(s, r, api.WorkPreview, (*fleet.Fleet).Preview)
	route(s, r, api.WorkStart, (*fleet.Fleet).Start)
	routeTo(s, r, theMonitor, api.WorkFollow, fleet.Monitor.Follow)
	routeTo(s, r, theMonitor, api.WorkReport, fleet.Monitor.Report)
	route(s, r, api.WorkStop, (*fleet.Fleet).Stop)
	route(s, r, api.WorkRetry, (*fleet.Fleet).Retry)
	route(s, r, api.WorkDiscard, (*fleet.Fleet).Discard)
	route(s, r, api.WorkLand, (*fleet.Fleet).Land)
	routeTo(s, r, theMonitor, api.WorkDiff, fleet.Monitor.Diff)

	routeTo(s, r, theMonitor, api.RunWait, fleet.Monitor.WaitRun)
	routeTo(s, r, theMonitor, api.RunCollect, fleet.Monitor.CollectRun)
	route(s, r, api.RunCancel, (*fleet.Fleet).Cancel)
	routeTo(s, r, theMonitor, api.RunSeen, fleet.Monitor.MarkSeen)

	routeTo(s, r, theBacklog, api.TaskAdd, (*backlog.Backlog).AddTask)
	routeTo(s, r, theBacklog, api.TaskShow, (*backlog.Backlog).ShowTask)
	routeTo(s, r, theBacklog, api.TaskList, (*backlog.Backlog).ListTasks)
	routeTo(s, r, theBacklog, api.TaskNext, (*backlog.Backlog).NextTask)
	routeTo(s, r, theBacklog, api.TaskEdit, (*backlog.Backlog).EditTask)
	route(s, r, api.TaskMove, (*fleet.Fleet).MoveTask)
	routeTo(s, r, theBacklog, api.TaskHold, (*backlog.Backlog).HoldTask)
	route(s, r, api.TaskRelease, (*fleet.Fleet).Release)
	route(s, r, api.TaskRemove, (*fleet.Fleet).RemoveTask)
	routeTo(s, r, theBacklog, api.EvidenceAdd, (*backlog.Backlog).AddEvidence)

	routeTo(s, r, theBacklog, api.EpicAdd, (*backlog.Backlog).AddEpic)
	routeTo(s, r, theBacklog, api.EpicList, (*backlog.Backlog).ListEpics)
	routeTo(s, r, theBacklog, api.EpicShow, (*backlog.Backlog).ShowEpic)
	routeTo(s, r, theBacklog, api.EpicArchive, (*backlog.Backlog).ArchiveEpic)
	routeTo(s, r, theBacklog, api.Import, (*backlog.Backlog).Import)
}

// route registers an operation that needs a repository.
func route[Req, Res any](s *server, r *api.Router, op api.Op[Req, Res], perform func(*fleet.Fleet, context.Context, api.Caller, Req) (Res, error)) {
	api.Handle(r, op, func(ctx context.Context, caller api.Caller, req Req) (none Res, _ error) {
		if s.fleet == nil {
			return none, s.noFleet
		}
		return perform(s.fleet, ctx, caller, req)
	})
}

// routeTo is route for an operation that one part of the fleet performs.
func routeTo[Part, Req, Res any](s *server, r *api.Router, part func(*fleet.Fleet) Part, op api.Op[Req, Res], perform func(Part, context.Context, api.Caller, Req) (Res, error)) {
	route(s, r, op, func(f *fleet.Fleet, ctx context.Context, caller api.Caller, req Req) (Res, error) {
		return perform(part(f), ctx, caller, req)
	})
}

func theBacklog(f *fleet.Fleet) *backlog.Backlog { return f.Backlog }
func theBooks(f *fleet.Fleet) *books.Books       { return f.Books }
func theMonitor(f *fleet.Fleet) fleet.Monitor    { return f.Monitor }
func theSeats(f *fleet.Fleet) seating.Desk       { return f.Seats }
