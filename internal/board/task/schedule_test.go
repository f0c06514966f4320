package task

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func idsOf(tasks []Task) string {
	var ids []string
	for _, t := range tasks {
		ids = append(ids, t.ID)
	}
	return strings.Join(ids, " ")
}

func planned(tasks ...Task) []Task {
	for i := range tasks {
		if tasks[i].Status == "" {
			tasks[i].Status = Planned
		}
	}
	return tasks
}

func TestStartableSaysWhyTheRestWait(t *testing.T) {
	all := planned(
		Task{ID: "failed", Status: Active, Hold: Failed, Files: []string{"a.go"}},
		Task{ID: "busy", Status: Review, Files: []string{"docs/"}, Wave: 1},
		Task{ID: "ready", Status: Ready, Files: []string{"b.go"}},
		Task{ID: "dropped", Status: Cancelled, Wave: 1, Epic: "other"},
		Task{ID: "unwanted", Files: []string{"b.go"}},
		Task{ID: "a", After: IDs{"ready"}, Files: []string{"a.go", "b.go"}},
		Task{ID: "b", Files: []string{"./b.go"}},
		Task{ID: "c", Files: []string{"docs/x.md"}},
		Task{ID: "d", After: IDs{"busy", "failed"}},
		Task{ID: "e", After: IDs{"d"}},
		Task{ID: "f", After: IDs{"dropped"}},
		Task{ID: "g", Wave: 3},
		Task{ID: "h", Wave: 2, Epic: "other", Priority: 1},
		Task{ID: "i", After: IDs{"gone"}},
		Task{ID: "j", After: IDs{"unwanted"}},
		Task{ID: "k", After: IDs{"k"}},
		Task{ID: "l", Hold: Refused},
	)
	start, waiting := Startable(all, func(t Task) bool { return t.ID != "unwanted" })
	want := []Wait{
		{"d", "failed", "waits for failed, which is held (failed)", true},
		{"e", "d", "waits for d and so for failed, which is held (failed)", true},
		{"f", "dropped", "waits for dropped, which is cancelled", true},
		{"g", "busy", "waits for busy in wave 1, which is in review", false},
		{"i", "gone", "waits for gone, which is not on the board", true},
		{"j", "unwanted", "waits for unwanted, which is planned but not part of this run", true},
		{"k", "", "waits on a cycle of prerequisites", true},
		{"l", "", "is held (refused)", true},
		{"b", "a", "waits for a, which also changes ./b.go", false},
		{"c", "busy", "waits for busy, which also changes docs/x.md", false},
	}
	if diff := cmp.Diff(want, waiting); idsOf(start) != "h a" || diff != "" {
		t.Fatal(idsOf(start), diff)
	}
}

func TestTheLongestChainStartsFirst(t *testing.T) {
	start, _ := Startable(planned(Task{ID: "a"}, Task{ID: "b"}, Task{ID: "c", After: IDs{"b"}}), nil)
	if idsOf(start) != "b a" {
		t.Fatal(idsOf(start))
	}
}

func TestACycleIsShownThroughWavesToo(t *testing.T) {
	all := planned(Task{ID: "x"}, Task{ID: "a", Wave: 1, After: IDs{"x", "b"}}, Task{ID: "b", Wave: 2})
	if err := NewGraph(all).Cycle().Err(); err == nil || !strings.HasSuffix(err.Error(), ": a (wave 1) → b → a (wave 1)") {
		t.Fatal(err)
	}
}

func randomBoard(t *rapid.T) []Task {
	all := make([]Task, rapid.IntRange(1, 12).Draw(t, "size"))
	wave := 0
	for i := range all {
		wave += rapid.IntRange(0, 3).Draw(t, "wave") / 3
		all[i] = Task{
			ID: fmt.Sprint("t", i), Status: Planned, Wave: wave, Priority: rapid.IntRange(0, 1).Draw(t, "priority"),
			Files: rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c", "d"}), 0, 2).Draw(t, "files"),
		}
		for j := range i {
			if rapid.IntRange(0, 4).Draw(t, "edge") == 4 {
				all[i].After = append(all[i].After, all[j].ID)
			}
		}
	}
	return rapid.Permutation(all).Draw(t, "order")
}

func follows(a, b Task) bool { return slices.Contains(a.After, b.ID) || b.Wave > 0 && b.Wave < a.Wave }

func collide(a, b Task) bool {
	return a.ID != b.ID && slices.ContainsFunc(a.Files, func(file string) bool { return slices.Contains(b.Files, file) })
}

func TestNothingStartsEarlyOrIsLeftBehind(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		all := randomBoard(t)
		graph := NewGraph(all)
		var running []int
		for {
			start, waiting := Startable(all, nil)
			for _, s := range start {
				for _, other := range all {
					if follows(s, other) && other.Status != Ready || collide(s, other) && other.Status == Active && other.Hold == "" {
						t.Fatalf("%s starts despite %s", s.ID, other.ID)
					}
				}
				all[graph.index[s.ID]].Status = Active
				running = append(running, graph.index[s.ID])
			}
			if len(running) == 0 {
				for _, w := range waiting {
					left := all[graph.index[w.Task]]
					if !w.Stuck || !slices.ContainsFunc(all, func(other Task) bool { return follows(left, other) && other.Status != Ready }) {
						t.Fatalf("left behind: %+v", w)
					}
				}
				return
			}
			n := rapid.IntRange(0, len(running)-1).Draw(t, "finishes")
			if rapid.IntRange(0, 5).Draw(t, "fails") == 5 {
				all[running[n]].Hold = Failed
			} else {
				all[running[n]].Status = Ready
			}
			running = slices.Delete(running, n, n+1)
		}
	})
}

func TestOrderAndPrerequisitesAgreeWithTheRules(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		all, parallel := randomBoard(t), rapid.IntRange(1, 4).Draw(t, "parallel")
		rounds, never := Order(all, nil, parallel)
		at := map[string]int{}
		for i, round := range rounds {
			if len(round) == 0 || len(round) > parallel {
				t.Fatalf("round %d has %d tasks", i, len(round))
			}
			for _, task := range round {
				at[task.ID] = i
			}
		}
		if len(at) != len(all) || never != nil {
			t.Fatalf("%d of %d placed; never: %v", len(at), len(all), never)
		}
		for _, a := range all {
			before := slices.DeleteFunc(slices.Clone(all), func(b Task) bool { return !follows(a, b) })
			if got := NewGraph(all).Prerequisites(a.ID); idsOf(got) != idsOf(before) {
				t.Fatalf("%s needs %s, want %s", a.ID, idsOf(got), idsOf(before))
			}
			for _, b := range all {
				if follows(a, b) && at[a.ID] <= at[b.ID] || collide(a, b) && at[a.ID] == at[b.ID] {
					t.Fatalf("%s is in round %d and %s in %d", a.ID, at[a.ID], b.ID, at[b.ID])
				}
			}
		}
	})
}

func BenchmarkSchedule(b *testing.B) {
	for _, size := range []int{1000, 10_000} {
		all := make([]Task, size)
		for i := range all {
			all[i] = Task{ID: fmt.Sprint("t", i), Status: Planned, Wave: 1 + i/(size/4), Files: []string{fmt.Sprint("pkg/", i%100)}}
		}
		b.Run(fmt.Sprint("startable/", size), func(b *testing.B) {
			for b.Loop() {
				Startable(all, nil)
			}
		})
		b.Run(fmt.Sprint("order/", size), func(b *testing.B) {
			for b.Loop() {
				Order(all, nil, 3)
			}
		})
	}
}
