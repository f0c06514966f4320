package server

import (
	"muster/internal/api"
	"muster/internal/books"
	"muster/internal/seating"
	"muster/internal/work"
)

func (s *server) routeBooks(r *api.Router) {
	routeTo(s, r, theBooks, api.SpendToday, (*books.Books).Today)
	routeTo(s, r, theBooks, api.AuditReport, (*books.Books).Report)
	routeTo(s, r, theBooks, api.AuditReset, (*books.Books).Reset)
	routeTo(s, r, theBooks, api.History, (*books.Books).History)
	routeTo(s, r, theBooks, api.HistoryShow, (*books.Books).Trail)
	routeTo(s, r, theBooks, api.Logs, (*books.Books).Logs)

	routeTo(s, r, theBooks, api.DowngradeList, (*books.Books).Downgrades)
	routeTo(s, r, theBooks, api.DowngradeFlag, (*books.Books).Flag)
	routeTo(s, r, theBooks, api.DowngradeSet, (*books.Books).SetDowngrade)
	route(s, r, api.DowngradeRerun, (*work.Engine).Rerun)

	routeTo(s, r, theSeats, api.SeatsList, seating.Desk.ListSeats)
	routeTo(s, r, theSeats, api.SeatsResolve, seating.Desk.ResolveSeat)
	routeTo(s, r, theSeats, api.SeatsLint, seating.Desk.LintSeats)

	route(s, r, api.QuestionList, (*work.Engine).ListQuestions)
	route(s, r, api.QuestionAnswer, (*work.Engine).AnswerQuestion)
}
