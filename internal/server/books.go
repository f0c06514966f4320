package server

import (
	"context"

	"muster/internal/api"
	"muster/internal/books"
	"muster/internal/fleet"
)

func (s *server) routeBooks(r *api.Router) {
	routeToBooks(s, r, api.SpendToday, (*books.Books).Today)
	routeToBooks(s, r, api.AuditReport, (*books.Books).Report)
	routeToBooks(s, r, api.AuditReset, (*books.Books).Reset)
	routeToBooks(s, r, api.History, (*books.Books).History)
	routeToBooks(s, r, api.HistoryShow, (*books.Books).Trail)
	routeToBooks(s, r, api.Logs, (*books.Books).Logs)

	routeToBooks(s, r, api.DowngradeList, (*books.Books).Downgrades)
	routeToBooks(s, r, api.DowngradeFlag, (*books.Books).Flag)
	routeToBooks(s, r, api.DowngradeSet, (*books.Books).SetDowngrade)
	route(s, r, api.DowngradeRerun, (*fleet.Fleet).Rerun)

	route(s, r, api.SeatsList, (*fleet.Fleet).ListSeats)
	route(s, r, api.SeatsResolve, (*fleet.Fleet).ResolveSeat)
	route(s, r, api.SeatsLint, (*fleet.Fleet).LintSeats)

	route(s, r, api.QuestionList, (*fleet.Fleet).ListQuestions)
	route(s, r, api.QuestionAnswer, (*fleet.Fleet).AnswerQuestion)
}

func routeToBooks[Req, Res any](s *server, r *api.Router, op api.Op[Req, Res], perform func(*books.Books, context.Context, api.Caller, Req) (Res, error)) {
	route(s, r, op, func(f *fleet.Fleet, ctx context.Context, caller api.Caller, req Req) (Res, error) {
		return perform(f.Books, ctx, caller, req)
	})
}
