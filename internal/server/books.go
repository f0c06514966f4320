package server

import (
	"muster/internal/api"
	"muster/internal/spend/accounts"
	"muster/internal/spend/seats"
	"muster/internal/work"
)

func (s *server) routeBooks(r *api.Router) {
	routeTo(s, r, theBooks, api.SpendToday, (*accounts.Books).Today)
	routeTo(s, r, theBooks, api.AuditReport, (*accounts.Books).Report)
	routeTo(s, r, theBooks, api.AuditReset, (*accounts.Books).Reset)
	routeTo(s, r, theBooks, api.History, (*accounts.Books).History)
	routeTo(s, r, theBooks, api.HistoryShow, (*accounts.Books).Trail)
	routeTo(s, r, theBooks, api.Logs, (*accounts.Books).Logs)

	routeTo(s, r, theBooks, api.DowngradeList, (*accounts.Books).Downgrades)
	routeTo(s, r, theBooks, api.DowngradeFlag, (*accounts.Books).Flag)
	routeTo(s, r, theBooks, api.DowngradeSet, (*accounts.Books).SetDowngrade)
	routeStart(s, r, api.DowngradeRerun, (*work.Engine).Rerun)

	routeTo(s, r, theSeats, api.SeatsList, seats.Desk.ListSeats)
	routeTo(s, r, theSeats, api.SeatsResolve, seats.Desk.ResolveSeat)
	routeTo(s, r, theSeats, api.SeatsLint, seats.Desk.LintSeats)

	route(s, r, api.QuestionList, (*work.Engine).ListQuestions)
	route(s, r, api.QuestionAnswer, (*work.Engine).AnswerQuestion)
}
