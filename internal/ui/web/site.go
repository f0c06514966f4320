package web

import (
	"embed"
	"html/template"
	"net/http"
	"strings"
)

//go:embed templates/*.html static
var files embed.FS

// site is the pages and actions of one project.
type site struct {
	Config
	templates map[string]*template.Template
}

func newSite(c Config) *site { return &site{Config: c, templates: parseTemplates()} }

func (s *site) routes() *http.ServeMux {
	mux := http.NewServeMux()
	for pattern, load := range map[string]func(*http.Request) (page, error){
		"/{$}":         s.fleetPage,
		"/agents/{id}": s.agentPage,
		"/board":       s.boardPage,
		"/tasks/{id}":  s.taskPage,
		"/runs/{id}":   s.runPage,
		"/history":     s.historyPage,
		"/usage":       s.usagePage,
		"/failures":    s.failuresPage,
		"/downgrades":  s.downgradesPage,
		"/settings":    s.settingsPage,
	} {
		mux.Handle("GET "+pattern, s.show(load))
	}
	for pattern, act := range map[string]func(form) (outcome, error){
		"/fleet/start":           s.startFleet,
		"/fleet/control":         s.controlFleet,
		"/prompts":               s.addPrompt,
		"/prompts/{id}/cancel":   s.cancelPrompt,
		"/questions/{id}/answer": s.answer,
		"/epics":                 s.addEpic,
		"/tasks":                 s.addTask,
		"/tasks/{id}/edit":       s.editTask,
		"/tasks/{id}/step":       s.tickStep,
		"/tasks/{id}/move":       s.moveTask,
		"/tasks/{id}/release":    s.releaseTask,
		"/tasks/{id}/run":        s.runTask,
		"/tasks/{id}/retry":      s.retryTask,
		"/tasks/{id}/land":       s.landTask,
		"/tasks/{id}/discard":    s.discardTask,
		"/runs/{id}/cancel":      s.cancelRun,
		"/runs/{id}/flag":        s.flagRun,
		"/downgrades/{id}/set":   s.setDowngrade,
		"/downgrades/{id}/rerun": s.rerun,
		"/settings":              s.setSetting,
	} {
		mux.Handle("POST "+pattern, s.perform(act))
	}
	mux.HandleFunc("GET /tasks/{id}/moves", s.moves)
	mux.HandleFunc("GET /events", s.events)
	mux.Handle("/", s.show(noPage))
	return mux
}

func (s *site) handler(door guard) http.Handler {
	routes := s.routes()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		setSafetyHeaders(w.Header())
		if err := door.checkSource(r); err != nil {
			s.refuse(w, r, "", err)
			return
		}
		// These are the same for everybody, and the page that asks for the token needs them.
		if name, ok := strings.CutPrefix(r.URL.Path, "/static/"); ok && name != "" {
			http.ServeFileFS(w, r, files, "static/"+name)
			return
		}
		if err := door.admit(w, r); err != nil {
			s.refuse(w, r, "", err)
		} else if clean, shown := withoutToken(r); shown {
			http.Redirect(w, r, clean, http.StatusSeeOther)
		} else {
			routes.ServeHTTP(w, r)
		}
	})
}
