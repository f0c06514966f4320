package work

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"muster/dispatch"
	"muster/fault"
	"muster/internal/api"
	"muster/internal/board/questionfile"
	"muster/internal/board/task"
	"muster/internal/store/record"
	"muster/internal/work/briefing"
	"muster/internal/work/charter"
	"muster/internal/work/question"
	"muster/roles"
)

// maxProbeResponses allows a probe its briefing, a few looks and its result, with room to spare.
const maxProbeResponses = 16

// consult settles an agent's question with no person, if it can, and returns the reply.
// With none, the run's outcome is the question.
func (s *session) consult(ctx context.Context, text, details string) (reply string, _ error) {
	s.run.Outcome = record.Running
	options := s.job.get().Options
	earlier, _ := questionfile.List(s.Board) // a damaged file only loses its own question
	q, settled := question.Triage(question.Question{Text: text, Details: details, Task: s.task.ID, Run: s.run.ID, Role: s.run.Role}, options.Answers, earlier)
	switch {
	case settled:
	case options.Attended || !s.settings.Questions.Probes:
		q.Holds = true
	default:
		s.tell(record.EventProgress, "two probes look into its question: %s", text)
		s.doing("probes look into its question")
		q = question.Decide(q, s.probe(ctx, q))
	}
	if err := context.Cause(ctx); err != nil {
		return "", err
	}
	q, err := questionfile.File(s.Board, q)
	if err != nil {
		return "", err
	}
	switch {
	case q.Holds:
		s.run.Outcome, s.run.Summary, s.run.Hint = record.Question, q.Text, fmt.Sprintf("answer with `muster questions answer %d TEXT`", q.ID)
		return "", nil
	case q.Status == question.Open:
		s.tell(record.EventQuestion, "question %d stays open: %s Going on with the smallest scope: %s", q.ID, q.Text, q.Answer)
	case q.By == question.ByProbes:
		s.tell(record.EventDecision, "question %d: %s The probes agree, with %s confidence: %s", q.ID, q.Text, q.Confidence, q.Answer)
	default:
		s.tell(record.EventDecision, "question %d: %s The answers file says: %s", q.ID, q.Text, q.Answer)
	}
	s.message = strings.TrimSpace(q.Reply() + "\n\n" + s.message)
	if s.run.Role == charter.AuthorOf(s.task) {
		err = s.job.set(func(o *order) { o.Message = s.message })
	}
	return "Your question has an answer. Carry on with it.", err
}

// probe has two agents look into a question at once, in the asker's slot, and returns their usable opinions.
func (s *session) probe(ctx context.Context, q question.Question) (opinions []question.Opinion) {
	s.retireProbes(ctx) // those of a server that died
	defer s.retireProbes(ctx)
	asked := briefing.TaskText(s.task)
	if !strings.HasPrefix(asked, s.task.Title) {
		asked = s.task.Title + "\n\n" + asked
	}
	// With headings in it, the board would fence the whole description as code.
	text := "An agent has stopped with this question:\n\n" + roles.Quote(strings.TrimSpace(q.Text+"\n\n"+q.Details)) +
		"\n\nThis is the task that it was given, which is not yours to do:\n\n" + roles.Quote(asked)
	var tasks []task.Task
	for _, role := range []string{roles.ResearchProbe, roles.PremiseProbe} {
		tasks = append(tasks, task.Task{
			Title: "Probe a question of " + s.task.ID, Description: text, Role: role, Tier: string(roles.Low),
			Agent: s.task.Agent, Base: s.run.Branch, Status: task.Active, Hidden: true,
		})
	}
	tasks, err := s.Board.Add(tasks...)
	if err != nil {
		s.tell(record.EventWarning, "no probe could start: %v", err)
		return nil
	}
	s.job.record(func(o *order) { o.Probes = []string{tasks[0].ID, tasks[1].ID} })
	bound := s.settings.Questions.ProbeTime
	ctx, cancel := context.WithTimeoutCause(ctx, bound.Or(time.Minute), timedOut("probe_time", fmt.Sprintf("it took over %s (questions.probe_time)", bound)))
	defer cancel()
	runs := make([]record.Run, len(tasks))
	var probing sync.WaitGroup
	for i, t := range tasks {
		probing.Go(func() { _ = fault.Contain("a probe", func() { runs[i] = s.runProbe(ctx, t) }) })
	}
	probing.Wait()
	for _, run := range runs {
		if opinion, usable := question.ParseOpinion(run.Summary); usable && run.Outcome == record.Nothing {
			opinions = append(opinions, opinion)
		}
	}
	return opinions
}

// runProbe takes a hidden task through one run. Its job is parked and unlisted, so the scheduler leaves it be.
func (s *session) runProbe(ctx context.Context, t task.Task) record.Run {
	asker := s.job.get().Options
	options := api.Options{Permissions: dispatch.Work, Parallel: asker.Parallel, Preset: asker.Preset, Seats: asker.Seats, Budget: asker.Budget, Account: asker.Account}
	w := &worker{
		workshop: s.workshop, batch: s.batch, repo: s.repo, hasSlot: true, task: t, settings: s.settings, probingFor: charter.AuthorOf(s.task),
		job: &job{registry: s.jobs, task: t.ID, batch: s.batch, order: order{Task: t.ID, Batch: s.batch.id, Options: options, Phase: api.Parked}},
	}
	seat, err := w.chart().Resolve(w.task, roles.Coder)
	var probe *session
	if err == nil {
		probe, err = w.openSession(record.Run{}, t.Role, seat)
	}
	if err != nil {
		s.tell(record.EventWarning, "a probe could not start: %v", err)
		return record.Run{}
	}
	probe.dispensable = true
	// It only reads, so it needs no setup. How it ended is in its run.
	_ = probe.perform(ctx, func(ctx context.Context) error { return w.create(ctx, w.trees.of(t)) })
	return probe.run
}

// retireProbes closes the job's probes. Nothing that one wrote ever lands.
func (s *session) retireProbes(ctx context.Context) {
	ids := s.job.get().Probes
	for _, id := range ids {
		t, err := s.Board.Update(id, func(t *task.Task) error {
			t.Status = task.Cancelled
			return nil
		})
		if err == nil {
			err = s.trees.shelve(context.WithoutCancel(ctx), s.repo, t)
		}
		if run, _ := s.runs.author(t); run.ID != "" && !run.Outcome.Final() {
			run.Outcome, run.Reason, run.Ended = record.Cancelled, "server_stopped", time.Now()
			err = errors.Join(err, s.Store.SaveRun(run))
		}
		if s.jobs.forget(id); err != nil {
			slog.Warn("cannot clear a probe away", "task", id, "error", err)
		}
	}
	if len(ids) > 0 {
		s.job.record(func(o *order) { o.Probes = nil })
	}
}
