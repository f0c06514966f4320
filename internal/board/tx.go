package board

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"muster/fault"
	"muster/internal/board/task"
)

// Tx is a batch of changes. Its reads include them. It is valid only during the call that got it.
type Tx struct {
	board  *Board
	seen   map[string]*file // what each file held when first read
	staged map[string]*file // nil for a deletion
	lastID int
}

func (b *Board) newTx() *Tx {
	return &Tx{board: b, seen: map[string]*file{}, staged: map[string]*file{}, lastID: b.lastID}
}

// file returns a file as the batch has left it, or else as it is on disk now.
func (tx *Tx) file(name string) *file {
	if f, ok := tx.staged[name]; ok {
		return f
	}
	if _, ok := tx.seen[name]; !ok {
		tx.seen[name] = tx.board.refresh(name)
	}
	return tx.seen[name]
}

// view returns the whole board with the batch applied.
func (tx *Tx) view() map[string]*file {
	files := maps.Clone(tx.board.files)
	maps.Copy(files, tx.staged)
	maps.DeleteFunc(files, func(_ string, f *file) bool { return f == nil })
	return files
}

// tasksIn shares its tasks' lists with the files, so they are only to be read.
func tasksIn(files map[string]*file) []task.Task {
	names := sortedTaskNames(files)
	tasks := make([]task.Task, len(names))
	for i, name := range names {
		tasks[i] = *files[name].task
	}
	return tasks
}

// Tasks is as [Board.Tasks].
func (tx *Tx) Tasks() ([]task.Task, error) {
	if err := tx.board.corruption(); err != nil {
		return nil, err
	}
	tasks := tasksIn(tx.view())
	for i := range tasks {
		tasks[i] = tasks[i].Clone()
	}
	return tasks, nil
}

// Epics is as [Board.Epics].
func (tx *Tx) Epics() ([]task.Epic, error) {
	if err := tx.board.corruption(); err != nil {
		return nil, err
	}
	return epicsIn(tx.view()), nil
}

// Task is as [Board.Task].
func (tx *Tx) Task(id string) (task.Task, error) {
	if !task.ValidID(id) {
		return tx.board.taskIn(id, nil)
	}
	return tx.board.taskIn(id, tx.file(taskName(id)))
}

// Add gives a task the next id and returns it as stored. Its status defaults to
// planned and its creation time to now. Its epic may be given by title.
func (tx *Tx) Add(t task.Task) (task.Task, error) { return tx.AddAs(tx.Reserve(), t) }

// Reserve takes the next id, so that tasks can name each other before they are added.
func (tx *Tx) Reserve() string {
	for {
		tx.lastID++
		if id := "t" + strconv.Itoa(tx.lastID); tx.file(taskName(id)) == nil {
			return id
		}
	}
}

// AddAs is Add, under an id from Reserve.
func (tx *Tx) AddAs(id string, t task.Task) (task.Task, error) {
	t.ID = id
	t.Status = cmp.Or(t.Status, task.Planned)
	if t.Created.IsZero() {
		t.Created = time.Now()
	}
	return tx.put(task.Task{}, t)
}

// Update lets change edit a task, and returns it as stored: a title or a list
// item becomes one line, and text loses the blank lines around it. Moves are for
// the caller to check, with task.Flow; but a cancelled task stays cancelled.
func (tx *Tx) Update(id string, change func(*task.Task) error) (task.Task, error) {
	old, err := tx.Task(id)
	if err != nil {
		return old, err
	}
	t := old.Clone()
	if err := change(&t); err != nil {
		return old, err
	}
	if t.ID = id; old.Status == task.Cancelled {
		if err := (task.Flow{}).Move(&old, t.Status); err != nil {
			return old, err
		}
	}
	return tx.put(old, t)
}

func (tx *Tx) put(old, t task.Task) (task.Task, error) {
	if oneLine(t.Title) == "" {
		return old, fault.New(task.Invalid, "a task needs a title").WithHint("give it one, as in `muster task add \"Fix the login\"`")
	}
	if t.Hold == "" {
		t.HoldReason = ""
	} else if _, err := task.ParseHold(string(t.Hold)); err != nil {
		return old, err
	}
	if t.Epic != old.Epic && t.Epic != "" && (!task.ValidID(t.Epic) || tx.file(epicName(t.Epic)) == nil) {
		e, err := findEpic(epicsIn(tx.view()), t.Epic)
		if err != nil {
			return old, err
		}
		t.Epic = e.ID
	}
	named := map[string]bool{}
	t.After = slices.DeleteFunc(slices.Clone(t.After), func(id string) bool {
		defer func() { named[id] = true }()
		return named[id]
	})
	if err := tx.stage(taskName(t.ID), taskContent(&old), taskContent(&t)); err != nil {
		return old, err
	}
	return tx.Task(t.ID)
}

// stage rewrites a file, and keeps what reading that back gives, so that memory
// never holds what a restart would not.
func (tx *Tx) stage(name string, before, after content) error {
	old := tx.file(name)
	if old != nil && before.equal(after) {
		return nil
	}
	raw, err := rewrite(old, before, after)
	if err != nil {
		return fault.New(task.Invalid, "cannot write %s: %w", name, err)
	}
	return tx.stageBytes(name, raw)
}

func (tx *Tx) stageBytes(name string, raw []byte) error {
	if len(raw) > MaxFileSize {
		return fault.New(fault.TooLarge, "%s would have %d bytes, over the limit of %d", name, len(raw), MaxFileSize).
			WithHint("keep long text in a file in the repository, and name that file")
	}
	f := parseFile(name, raw)
	if f.err != nil {
		return fault.New(task.Invalid, "cannot write %s:%w", name, f.err)
	}
	tx.set(name, f)
	return nil
}

// set stages a file that has been read. A change that is undone leaves nothing to write.
func (tx *Tx) set(name string, f *file) {
	if tx.staged[name] = f; sameBytes(f, tx.seen[name]) {
		delete(tx.staged, name)
	}
}

// Remove is as [Board.Remove].
func (tx *Tx) Remove(ids ...string) error {
	for _, id := range ids {
		if _, err := tx.Task(id); fault.Is(err, task.NotFound) {
			return err
		}
		tx.set(taskName(id), nil)
	}
	return nil
}

// AddEpic adds an epic with an id made from its title, such as "invoice-export".
func (tx *Tx) AddEpic(e task.Epic) (task.Epic, error) {
	if oneLine(e.Title) == "" {
		return e, fault.New(task.Invalid, "an epic needs a title").WithHint("give it one, as in `muster epic add Search`")
	}
	base := slug(e.Title)
	e.ID = base
	for n := 2; tx.file(epicName(e.ID)) != nil; n++ {
		e.ID = base + "-" + strconv.Itoa(n)
	}
	if e.Created.IsZero() {
		e.Created = time.Now()
	}
	if err := tx.stage(epicName(e.ID), epicContent(&task.Epic{}), epicContent(&e)); err != nil {
		return e, err
	}
	return tx.file(epicName(e.ID)).epic.Derive(nil), nil
}

// UpdateEpic lets change edit the epic with that id.
func (tx *Tx) UpdateEpic(id string, change func(*task.Epic)) error {
	if !task.ValidID(id) || tx.file(epicName(id)) == nil {
		_, err := findEpic(nil, id)
		return err
	}
	f := tx.file(epicName(id))
	if f.err != nil {
		return tx.board.corrupt(epicName(id), f)
	}
	e := *f.epic
	change(&e)
	return tx.stage(epicName(id), epicContent(f.epic), epicContent(&e))
}

// slug makes a short id from a title's first words.
func slug(title string) string {
	const limit = 24
	words := strings.FieldsFunc(strings.ToLower(title), func(r rune) bool { return !task.ValidID(string(r)) })
	if len(words) == 0 {
		return "epic"
	}
	id := words[0][:min(len(words[0]), limit)]
	for _, word := range words[1:] {
		if len(id)+1+len(word) > limit {
			break
		}
		id += "-" + word
	}
	return id
}
