// Package fleet shows the unattended fleet: its roles, today's spend, the
// requests in its queue and the questions that it has for a person.
package fleet

import (
	"errors"
	"slices"
	"strconv"

	tea "charm.land/bubbletea/v2"

	"muster/internal/api"
	"muster/internal/ui/tui/composer"
	"muster/internal/ui/tui/ui"
	"muster/internal/work/question"
)

type view struct {
	host    *ui.Host
	drafts  *composer.Drafts
	loading ui.Reload

	fleet     api.Fleet
	spend     api.Spend
	questions []question.Question
	// problem is why the spend or the questions could not be read.
	problem error

	items []item
	at    int
	top   int
	// rows has the index of the item on each row that was drawn, or -1.
	rows      []int
	promptRow int
}

// item is a line that can be chosen. One of its pointers is set.
type item struct {
	key      string
	question *question.Question
	request  *api.Request
	role     *api.Role
	landing  *api.Landing
}

// Open shows the fleet.
func Open(h *ui.Host, drafts *composer.Drafts) { h.Open(&view{host: h, drafts: drafts}) }

func (v *view) reload() { v.loading.Ask(v.load) }

func (v *view) load(done func()) {
	h := v.host
	ui.Try(h, api.FleetStatus, api.None{}, func(fleet api.Fleet, err error) {
		if err != nil {
			h.Fail(err)
			h.Close(v)
			return
		}
		ui.Try(h, api.SpendToday, api.None{}, func(spend api.Spend, noSpend error) {
			ui.Try(h, api.QuestionList, api.QuestionFilter{}, func(open api.Questions, noQuestions error) {
				fleet.Warnings = append(fleet.Warnings, open.Warnings...)
				v.fleet, v.spend, v.questions, v.problem = fleet, spend, open.Questions, errors.Join(noSpend, noQuestions)
				v.arrange()
				done()
			})
		})
	})
}

// arrange lists what needs a person first, and keeps the choice on its item.
func (v *view) arrange() {
	chosen := v.chosen().key
	v.items = nil
	for _, q := range v.questions {
		v.items = append(v.items, item{key: "question " + strconv.Itoa(q.ID), question: &q})
	}
	for _, request := range v.fleet.Requests {
		v.items = append(v.items, item{key: "request " + request.ID, request: &request})
	}
	for _, role := range v.fleet.Roles {
		if role.Enabled || role.State != api.RoleOff {
			v.items = append(v.items, item{key: "role " + role.Name, role: &role})
		}
	}
	if v.fleet.Summary != nil {
		for _, landing := range slices.Backward(v.fleet.Summary.Landed) {
			v.items = append(v.items, item{key: "landing " + landing.Task, landing: &landing})
		}
	}
	if at := slices.IndexFunc(v.items, func(it item) bool { return it.key == chosen }); at >= 0 {
		v.at = at
	}
	v.at = ui.Within(v.at, len(v.items))
}

func (v *view) chosen() item {
	if len(v.items) == 0 {
		return item{}
	}
	return v.items[v.at]
}

func (v *view) Update(msg tea.Msg) {
	switch msg := msg.(type) {
	case ui.Changed:
		v.reload()
	case ui.Click:
		if msg.Y == v.promptRow {
			v.prompt()
		} else if msg.Y < len(v.rows) && v.rows[msg.Y] >= 0 {
			v.at = ui.Within(v.rows[msg.Y], len(v.items))
		}
	default:
		v.at = ui.Within(v.at+ui.Step(msg, 5), len(v.items))
		key := ui.KeyName(msg)
		if key == "esc" || key == "q" {
			v.host.Close(v)
		}
		ui.Press(v.acts(), key)
	}
}

func (v *view) Hints() []ui.Hint {
	return append(ui.HintsOf(v.acts()), ui.Hint{Key: "esc", Does: "back"})
}
