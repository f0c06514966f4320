package server

import (
	"context"

	"muster/internal/api"
	"muster/internal/crew"
)

func (s *server) routeCrew(r *api.Router) {
	crewRoute(s, r, api.FleetStart, (*crew.Crew).Start)
	crewRoute(s, r, api.FleetStatus, (*crew.Crew).Status)
	crewRoute(s, r, api.FleetControl, (*crew.Crew).Control)
	crewRoute(s, r, api.FleetFollow, (*crew.Crew).Follow)
	crewRoute(s, r, api.RoleList, (*crew.Crew).Roles)
	crewRoute(s, r, api.RoleShow, (*crew.Crew).ShowRole)
	crewRoute(s, r, api.RequestAdd, (*crew.Crew).AddRequest)
	crewRoute(s, r, api.RequestEdit, (*crew.Crew).EditRequest)
	crewRoute(s, r, api.RequestCancel, (*crew.Crew).CancelRequest)
	crewRoute(s, r, api.FileTask, (*crew.Crew).FileTask)
	crewRoute(s, r, api.Triage, (*crew.Crew).Triage)
	crewRoute(s, r, api.Reclaim, (*crew.Crew).Reclaim)
	crewRoute(s, r, api.BoardInit, (*crew.Crew).InitBoard)

	// The director takes a prompt for the owner's own word.
	reserve(s, r, api.FleetStart, "start the fleet")
	reserve(s, r, api.FleetControl, "steer the fleet")
	reserve(s, r, api.RequestAdd, "queue a prompt in the user's name")
	reserve(s, r, api.RequestEdit, "change the user's prompt")
	reserve(s, r, api.RequestCancel, "cancel the user's prompt")
}

func crewRoute[Req, Res any](s *server, r *api.Router, op api.Op[Req, Res], perform func(*crew.Crew, context.Context, api.Caller, Req) (Res, error)) {
	api.Handle(r, op, func(ctx context.Context, caller api.Caller, req Req) (none Res, _ error) {
		if s.crew == nil {
			return none, s.noFleet
		}
		return perform(s.crew, ctx, caller, req)
	})
}
