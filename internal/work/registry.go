package work

import (
	"log/slog"
	"sync"
	"time"

	"github.com/google/uuid"

	"muster/internal/api"
	"muster/internal/base/changes"
	"muster/internal/base/environ"
	"muster/internal/store"
)

// registry has the jobs, in memory and in the store.
type registry struct {
	orders  store.Documents[order]
	envs    *Envs
	changes *changes.Signal

	mu   sync.Mutex
	jobs map[string]*job // by task
}

func (r *registry) restore() error {
	orders, err := r.orders.All()
	if err != nil {
		return err
	}
	envs, batches := r.envs.all(), map[string]*batch{}
	for _, o := range orders {
		if batches[o.Batch] == nil {
			env, kept := envs[o.Batch]
			if !kept {
				env = r.envs.own
			}
			batches[o.Batch] = newBatch(o.Batch, o.Options.Parallel, env)
		}
		r.jobs[o.Task] = &job{registry: r, task: o.Task, order: o, batch: batches[o.Batch]}
	}
	return nil
}

func (r *registry) get(task string) *job {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.jobs[task]
}

func (r *registry) all() []*job {
	r.mu.Lock()
	defer r.mu.Unlock()
	jobs := make([]*job, 0, len(r.jobs))
	for _, j := range r.jobs {
		jobs = append(jobs, j)
	}
	return jobs
}

// forget drops the job of a task that is closed, gone or discarded.
func (r *registry) forget(task string) {
	if err := r.orders.Delete(task); err != nil {
		slog.Error("cannot delete a job", "task", task, "error", err)
	}
	r.mu.Lock()
	delete(r.jobs, task)
	r.mu.Unlock()
}

// openBatch makes a batch, and leaves its environment with the keeper.
func (r *registry) openBatch(parallel int, env environ.Env) (*batch, error) {
	b := newBatch(uuid.NewString(), parallel, env)
	envs := map[string]environ.Env{b.id: env}
	for _, j := range r.all() {
		used := j.currentBatch()
		envs[used.id] = used.env
	}
	return b, r.envs.keepBatches(envs)
}

// liftDeadline frees a batch's waiting jobs from its time limit, which was for
// a caller who has since stopped waiting.
func (r *registry) liftDeadline(batch string) {
	for _, j := range r.all() {
		if o := j.get(); o.Batch == batch && o.Phase != api.Working && !o.Deadline.IsZero() {
			j.record(func(o *order) { o.Deadline = time.Time{} })
		}
	}
}

// put stores orders, all or none, and makes each a job of a batch in place of any that its task had.
func (r *registry) put(orders map[string]order, b *batch) error {
	if err := r.orders.PutAll(orders); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for id, o := range orders {
		r.jobs[id] = &job{registry: r, task: id, order: o, batch: b}
	}
	return nil
}

// envOf is the environment of whoever asked for a task, or else the unattended fleet's.
func (r *registry) envOf(task string) environ.Env {
	if j := r.get(task); j != nil {
		return j.currentBatch().env
	}
	return r.envs.Unattended()
}
