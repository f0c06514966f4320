package web

import (
	"net/http"

	"muster/detect"
	"muster/internal/api"
	"muster/internal/board/task"
)

// shownWork is how much of the waiting work the fleet's page lists; the board has it all.
const shownWork = 8

type fleetView struct {
	Fleet     part[api.Fleet]
	Spend     part[api.Spend]
	Questions part[api.Questions]
	Groups    []agentGroup
	// Parked is the first of the work that waits for a person.
	Parked                          []api.Work
	Working, Waiting, Ready, Queued int
}

type agentGroup struct {
	Status detect.Status
	Agents []agentView
}

type agentView struct {
	api.Agent
	Work api.Work
	// Watched is set if its screen is shown.
	Watched bool
}

func (s *site) fleetPage(r *http.Request) (page, error) {
	ctx := r.Context()
	overview, err := api.Watch.Call(ctx, s.Client, api.WatchRequest{})
	if err != nil {
		return page{}, err
	}
	view := fleetView{
		Fleet:     partOf(api.FleetStatus.Call(ctx, s.Client, api.None{})),
		Spend:     partOf(api.SpendToday.Call(ctx, s.Client, api.None{})),
		Questions: partOf(api.QuestionList.Call(ctx, s.Client, api.QuestionFilter{})),
		Groups:    groupAgents(overview),
	}
	for _, agent := range overview.Agents {
		switch agent.Status {
		case detect.Working:
			view.Working++
		case detect.Blocked:
			view.Waiting++
		}
	}
	for _, work := range overview.Work {
		switch {
		case work.Phase == api.Queued:
			view.Queued++
		case work.Awaits() == api.AtLanding:
			view.Ready++
		case work.Phase == api.Parked:
			view.Waiting++
		}
		if work.Phase == api.Parked && len(view.Parked) < shownWork {
			view.Parked = append(view.Parked, work)
		}
	}
	return page{Template: "fleet", Title: "Fleet", Section: "/", View: view}, nil
}

// groupAgents puts those that need a person first.
func groupAgents(overview api.Overview) (groups []agentGroup) {
	work, screens := workByTask(overview), 0
	for _, status := range []detect.Status{
		detect.Blocked, detect.Error, detect.Working, detect.Starting, detect.Unknown, detect.Idle, detect.Exited, detect.Sleeping,
	} {
		group := agentGroup{Status: status}
		for _, agent := range overview.Agents {
			if agent.Status == status {
				screens++
				group.Agents = append(group.Agents, agentView{agent, work[agent.Task], screens <= maxScreens && status != detect.Sleeping})
			}
		}
		if len(group.Agents) > 0 {
			groups = append(groups, group)
		}
	}
	return groups
}

func workByTask(overview api.Overview) map[string]api.Work {
	byTask := make(map[string]api.Work, len(overview.Work))
	for _, work := range overview.Work {
		byTask[work.Task] = work
	}
	return byTask
}

func (s *site) agentPage(r *http.Request) (page, error) {
	found, err := api.AgentGet.Call(r.Context(), s.Client, api.ID{ID: r.PathValue("id")})
	view := agentView{Agent: found.Agent, Watched: found.Agent.Status != detect.Sleeping}
	return page{Template: "agent", Title: found.Agent.Name, Section: "/", View: view}, err
}

func (s *site) startFleet(f form) (outcome, error) {
	var req api.FleetStartRequest
	var err error
	if req.Land, err = landMode(f.text("land")); err != nil {
		return outcome{}, err
	}
	fleet, err := api.FleetStart.Call(f.ctx, s.Client, req)
	return told("The fleet is %s.", fleet.State), err
}

func landMode(text string) (mode task.LandMode, _ error) {
	if mode.UnmarshalText([]byte(text)) != nil {
		return "", badValue("land", text, "use ask, merge or pr")
	}
	return mode, nil
}

func (s *site) controlFleet(f form) (outcome, error) {
	req := api.FleetControlRequest{Action: api.FleetAction(f.text("action")), Role: f.text("role")}
	fleet, err := api.FleetControl.Call(f.ctx, s.Client, req)
	for _, role := range fleet.Roles {
		if role.Name == req.Role {
			return told("The role %s is %s.", role.Name, role.State), err
		}
	}
	return told("The fleet is %s.", fleet.State), err
}

func (s *site) addPrompt(f form) (outcome, error) {
	added, err := api.RequestAdd.Call(f.ctx, s.Client, api.NewRequest{Text: f.text("text")})
	if added.Fleet != api.FleetRunning {
		return told("Queued. The fleet is %s, so it waits.", added.Fleet), err
	}
	return told("Queued for the director."), err
}

func (s *site) cancelPrompt(f form) (outcome, error) {
	_, err := api.RequestCancel.Call(f.ctx, s.Client, api.ID{ID: f.id})
	return told("Withdrawn."), err
}

func (s *site) answer(f form) (outcome, error) {
	id, err := number("a question's id", f.id)
	if err != nil {
		return outcome{}, err
	}
	answered, err := api.QuestionAnswer.Call(f.ctx, s.Client, api.AnswerRequest{ID: id, Text: f.text("text")})
	return told("Answered: %s", answered.Effect), err
}
