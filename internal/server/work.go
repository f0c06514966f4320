package server

import (
	"context"

	"muster/internal/api"
	"muster/internal/fleet"
)

func (s *server) routeWork(r *api.Router) {
	route(s, r, api.WorkPreview, (*fleet.Fleet).Preview)
	route(s, r, api.WorkStart, (*fleet.Fleet).Start)
	route(s, r, api.WorkFollow, (*fleet.Fleet).Follow)
	route(s, r, api.WorkReport, (*fleet.Fleet).Report)
	route(s, r, api.WorkStop, (*fleet.Fleet).Stop)
	route(s, r, api.WorkRetry, (*fleet.Fleet).Retry)
	route(s, r, api.WorkDiscard, (*fleet.Fleet).Discard)
	route(s, r, api.WorkLand, (*fleet.Fleet).Land)
	route(s, r, api.WorkDiff, (*fleet.Fleet).Diff)

	route(s, r, api.RunWait, (*fleet.Fleet).WaitRun)
	route(s, r, api.RunCollect, (*fleet.Fleet).CollectRun)
	route(s, r, api.RunCancel, (*fleet.Fleet).Cancel)
	route(s, r, api.RunSeen, (*fleet.Fleet).MarkSeen)

	route(s, r, api.TaskAdd, (*fleet.Fleet).AddTask)
	route(s, r, api.TaskShow, (*fleet.Fleet).ShowTask)
	route(s, r, api.TaskList, (*fleet.Fleet).ListTasks)
	route(s, r, api.TaskNext, (*fleet.Fleet).NextTask)
	route(s, r, api.TaskEdit, (*fleet.Fleet).EditTask)
	route(s, r, api.TaskMove, (*fleet.Fleet).MoveTask)
	route(s, r, api.TaskHold, (*fleet.Fleet).HoldTask)
	route(s, r, api.TaskRelease, (*fleet.Fleet).Release)
	route(s, r, api.TaskRemove, (*fleet.Fleet).RemoveTask)
	route(s, r, api.EvidenceAdd, (*fleet.Fleet).AddEvidence)

	route(s, r, api.EpicAdd, (*fleet.Fleet).AddEpic)
	route(s, r, api.EpicList, (*fleet.Fleet).ListEpics)
	route(s, r, api.EpicShow, (*fleet.Fleet).ShowEpic)
	route(s, r, api.EpicArchive, (*fleet.Fleet).ArchiveEpic)
	route(s, r, api.Import, (*fleet.Fleet).Import)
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
