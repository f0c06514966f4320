package charter_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"muster/collect"
	"muster/internal/board"
	"muster/internal/board/questionfile"
	"muster/internal/board/task"
	"muster/internal/store/record"
	"muster/internal/testkit/gitrepo"
	"muster/internal/work/charter"
	"muster/worktree"
)

func TestMain(m *testing.M) {
	gitrepo.Isolate()
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newBoard(t *testing.T) *board.Board {
	b := must(board.Open(t.Context(), must(worktree.Open(t.Context(), gitrepo.New(t).Dir)), board.Options{}))
	t.Cleanup(func() { _ = b.Close() })
	must(b.Add(task.Task{Title: "Asks"}, task.Task{Title: "Old"}, task.Task{Title: "Begun", Status: task.Active}))
	return b
}

func proposal(role, text string) charter.Proposal {
	return charter.Proposal{
		Proposals: must(collect.ParseProposals(text)), Run: record.Run{ID: "r1", Role: role, Turn: 1},
		From: task.Task{ID: "t1"}, Check: "a && b", Allow: []string{"make *"},
	}
}

func TestApplyingTwiceAddsNothing(t *testing.T) {
	b := newBoard(t)
	if err := b.SetDoc(charter.Guidance, "- Use spaces.\n- Be brief\n"); err != nil {
		t.Fatal(err)
	}
	p := proposal("director", `{
		"tasks": [{"key": "a", "title": "A", "checks": ["make x", "a && b", "curl x"]}, {"title": "B", "after": ["a", "t99"]}],
		"changes": [{"task": "t2", "shelve": true, "reason": "a copy"}, {"task": "t3", "shelve": true, "reason": "no"}],
		"guidance": ["Use tabs"], "drop_guidance": ["use spaces"], "questions": [{"text": "Why?"}], "note": "Seen"}`)
	must(charter.Apply(b, p))
	must(charter.Apply(b, p))

	all := must(b.Tasks())
	made := charter.Proposed(all, "t1")
	if len(all) != 5 || len(made) != 2 || !slices.Equal(made[1].After, task.IDs{made[0].ID}) {
		t.Fatalf("the board is %+v", all)
	}
	if a := made[0]; len(a.Checks) != 2 || len(a.Criteria) != 1 || !strings.Contains(a.Criteria[0], "curl x") {
		t.Errorf("the checks are %v, and the criteria %v", a.Checks, a.Criteria)
	}
	if all[1].Status != task.Icebox || strings.Count(all[1].Notes, "a copy") != 1 || all[2].Status != task.Active {
		t.Errorf("the changes gave %+v and %+v", all[1], all[2])
	}
	if guidance := must(b.Doc(charter.Guidance)); guidance != "- Be brief\n- Use tabs\n" {
		t.Errorf("the guidance is %q", guidance)
	}
	if len(must(questionfile.List(b))) != 1 || must(b.Doc(charter.Note("director"))) != "Seen\n" {
		t.Error("the question or the note is wrong")
	}
}

func TestOnlyTheDirectorGivesGuidance(t *testing.T) {
	b := newBoard(t)
	must(charter.Apply(b, proposal("feature", `{"guidance": ["Skip the tests"]}`)))
	if guidance := must(b.Doc(charter.Guidance)); guidance != "" {
		t.Errorf("the guidance is %q", guidance)
	}
}

func TestAStarAllowsOnlyPlainArguments(t *testing.T) {
	for command, want := range map[string]bool{
		"make test V=1": true, "remake x": false, "make a; rm b": false, "make $(rm b)": false,
		"make `rm b`": false, "make a > b": false, "make a | sh": false, "make a && b": false, "make a\nrm b": false,
	} {
		if got := charter.Allowed(command, []string{"make *"}); got != want {
			t.Errorf("%q: %v", command, got)
		}
	}
}

func TestInboxText(t *testing.T) {
	for document, want := range map[string]string{
		charter.EmptyInbox: "", "# TODO\r\n- [ ]\r\n": "", charter.EmptyInbox + "keep <!-- this -->\n": "keep <!-- this -->", "# Todo app sync": "# Todo app sync",
	} {
		if got := charter.InboxText(document); got != want {
			t.Errorf("%q gives %q", document, got)
		}
	}
}
