package server

import (
	"context"

	"muster/internal/api"
	"muster/internal/fleet"
)

func (s *server) routeFleet(r *api.Router) {
	fleetRoute(s, r, api.FleetStart, (*fleet.Fleet).Start)
	fleetRoute(s, r, api.FleetStatus, (*fleet.Fleet).Status)
	fleetRoute(s, r, api.FleetControl, (*fleet.Fleet).Control)
	fleetRoute(s, r, api.FleetFollow, (*fleet.Fleet).Follow)
	fleetRoute(s, r, api.RoleList, (*fleet.Fleet).Roles)
	fleetRoute(s, r, api.RoleShow, (*fleet.Fleet).ShowRole)
	fleetRoute(s, r, api.RequestAdd, (*fleet.Fleet).AddRequest)
	fleetRoute(s, r, api.RequestEdit, (*fleet.Fleet).EditRequest)
	fleetRoute(s, r, api.RequestCancel, (*fleet.Fleet).CancelRequest)
	fleetRoute(s, r, api.FileTask, (*fleet.Fleet).FileTask)
	fleetRoute(s, r, api.Triage, (*fleet.Fleet).Triage)
	fleetRoute(s, r, api.Reclaim, (*fleet.Fleet).Reclaim)
	fleetRoute(s, r, api.BoardInit, (*fleet.Fleet).InitBoard)
}

func fleetRoute[Req, Res any](s *server, r *api.Router, op api.Op[Req, Res], perform func(*fleet.Fleet, context.Context, api.Caller, Req) (Res, error)) {
	api.Handle(r, op, func(ctx context.Context, caller api.Caller, req Req) (none Res, _ error) {
		if s.fleet == nil {
			return none, s.noEngine
		}
		return perform(s.fleet, ctx, caller, req)
	})
}
