package collect_test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"muster/collect"
	"muster/fault"
	"muster/internal/testkit/gitrepo"
	"muster/worktree"
)

func TestMain(m *testing.M) {
	gitrepo.Isolate()
	os.Exit(m.Run())
}

// run is a briefed agent's worktree.
type run struct {
	*gitrepo.Repo
	t    *testing.T
	repo *worktree.Repo
	tree worktree.Worktree
	want collect.Want
}

func start(t *testing.T, g *gitrepo.Repo) *run {
	t.Helper()
	repo, err := worktree.Open(t.Context(), g.Dir)
	ok(t, err)
	w, first, err := repo.Create(t.Context(), worktree.Spec{Path: filepath.Join(gitrepo.TempDir(t), "ma tâche"), Branch: "muster/t1", Start: "main"})
	ok(t, err)
	r := &run{gitrepo.At(t, w.Path), t, repo, w, collect.Want{Branch: w.Branch, Start: first, Worktree: w.Path}}
	r.brief(collect.Ticket{Run: "r1", Role: "coder", Turn: 1})
	return r
}

func (r *run) brief(ticket collect.Ticket) {
	r.t.Helper()
	path, err := collect.WriteBrief(r.tree, ticket, "Do the task.")
	ok(r.t, err)
	if text := r.Read(strings.TrimPrefix(path, r.Dir)); text != "Do the task." {
		r.t.Fatalf("the briefing is %q", text)
	}
	r.want.Run, r.want.Turn, r.want.NeedsVerdict = ticket.Run, ticket.Turn, ticket.NeedsVerdict
}

func (r *run) finish(status collect.Status, verdict collect.Verdict) error {
	_, err := collect.Finish(r.t.Context(), r.Dir, collect.Result{Status: status, Summary: "Did it", Verdict: verdict})
	return err
}

func (r *run) reads(reason collect.Reason, detail string) collect.Report {
	r.t.Helper()
	report, err := collect.Read(r.t.Context(), r.repo, r.want)
	ok(r.t, err)
	if report.Reason != reason || !strings.Contains(report.Detail, detail) {
		r.t.Fatalf("read %q (%s), want %q (%s)", report.Reason, report.Detail, reason, detail)
	}
	return report
}

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s = %#v, want %#v", what, got, want)
	}
}

func fails(t *testing.T, err error, code fault.Code, words string) {
	t.Helper()
	if !fault.Is(err, code) || !strings.Contains(err.Error(), words) {
		t.Fatalf("error = %v, want %s with %q", err, code, words)
	}
}

func TestFinishCommitsOnlyTheResultWhateverTheRepository(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(*gitrepo.Repo){
		"ignores .muster":    func(g *gitrepo.Repo) { g.Commit(".gitignore", ".muster/\n") },
		"unignores anything": func(g *gitrepo.Repo) { g.Commit(".gitignore", "!*\n") },
		"CRLF":               func(g *gitrepo.Repo) { g.Commit(".gitattributes", "*.md text eol=crlf\n") },
		"sparse": func(g *gitrepo.Repo) {
			g.Commit(".muster/config.toml", "")
			g.Git("sparse-checkout", "set", "--sparse-index", "src")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := gitrepo.New(t)
			prepare(g)
			r := start(t, g)
			r.Commit("src/a.go", "package a\n")
			g.Hook("commit-msg", "exit 1")
			g.Git("config", "commit.gpgSign", "true")

			result := collect.Result{Status: collect.Done, Summary: "refused: none", Body: "---\nstatus: refused\n---\né", Denied: []string{"curl x"}}
			finished, err := collect.Finish(t.Context(), r.Path("src"), result)
			ok(t, err)
			equal(t, "status", r.Status(), "")
			equal(t, "files", r.Git("show", "--format=", "--name-only"), ".muster/results/r1.md")

			ok(t, r.repo.Remove(t.Context(), r.tree))
			result.Run, result.Turn = "r1", 1
			equal(t, "report", r.reads("", ""), collect.Report{Result: result, Commit: finished.Commit, Changed: true})
		})
	}
}

func TestFinishWritesOnlyWhereASandboxAllows(t *testing.T) {
	t.Parallel()
	g := gitrepo.New(t)
	r := start(t, g)
	r.Commit("a", "")
	g.Git("gc", "-q")
	writable, err := r.tree.GitWritable()
	ok(t, err)
	// A folder's time also shows a file that came and went.
	times := func(reset bool) map[string]time.Time {
		seen := map[string]time.Time{}
		ok(t, filepath.Walk(g.Dir, func(path string, info fs.FileInfo, err error) error {
			switch {
			case err != nil:
				return err
			case slices.Contains(writable, path):
				return fs.SkipDir
			case reset:
				seen[path] = time.Unix(1, 0)
				return os.Chtimes(path, time.Time{}, seen[path])
			}
			seen[path] = info.ModTime()
			return nil
		}))
		return seen
	}
	before := times(true)
	ok(t, r.finish(collect.Done, ""))
	after := times(false)
	maps.DeleteFunc(after, func(path string, at time.Time) bool { return at.Equal(before[path]) })
	equal(t, "written", after, map[string]time.Time{})
}

func TestWorkLeftInTheWorktree(t *testing.T) {
	t.Parallel()
	r := start(t, gitrepo.New(t))
	r.reads(collect.NoResult, "no result")
	r.Write("staged", "")
	r.Git("add", "staged")
	r.Write("dir/new", "")
	fails(t, r.finish(collect.Done, ""), worktree.Uncommitted, "dir/new, staged")
	equal(t, "files", r.reads(collect.Uncommitted, "dir/new").Files, []string{"dir/new", "staged"})

	ok(t, r.finish(collect.Question, ""))
	equal(t, "status", r.reads("", "").Result.Status, collect.Question)
	equal(t, "what is left", r.Status(), "A  staged\n?? dir/new")

	r.Commit("dir/new", "")
	ok(t, r.finish(collect.Done, ""))
	r.reads("", "")
	r.Write("afterthought", "")
	r.reads(collect.Uncommitted, "afterthought")
}

func TestDoneNeedsTheWorkOnItsBranch(t *testing.T) {
	t.Parallel()
	g := gitrepo.New(t)
	r := start(t, g)
	r.Commit("f", "theirs")
	g.Commit("f", "ours")
	_, err := r.repo.StartMerge(t.Context(), r.tree, "main", "Merge")
	ok(t, err)
	fails(t, r.finish(collect.Done, ""), worktree.Uncommitted, "merge is unfinished, with changes to f")
	ok(t, r.finish(collect.Failed, ""))
	r.reads("", "")
	r.Git("checkout", "--ours", "f")
	r.Git("add", "f")
	fails(t, r.finish(collect.Done, ""), worktree.Uncommitted, "merge is unfinished")
	r.Git("commit", "-qm", "Merge")

	r.Git("switch", "-qc", "elsewhere")
	fails(t, r.finish(collect.Done, ""), worktree.Uncommitted, "left the branch muster/t1")
	ok(t, r.finish(collect.Failed, ""))
	equal(t, "status", r.Status(), "")
	r.reads("", "")
}

func TestOnlyThisTurnsResultOnThisCodeCounts(t *testing.T) {
	t.Parallel()
	r := start(t, gitrepo.New(t))
	ok(t, r.finish(collect.Done, ""))
	r.reads(collect.NoChanges, "nothing")
	ok(t, r.finish(collect.Nothing, ""))
	equal(t, "changed", r.reads("", "").Changed, false)

	r.Commit("a", "")
	r.reads(collect.NoResult, "after the result")
	ok(t, r.finish(collect.Done, ""))
	r.Write("a", "amended")
	r.Git("commit", "-qa", "--amend", "--no-edit")
	r.reads(collect.NoResult, "after the result")
	ok(t, r.finish(collect.Done, ""))
	coder, commit := r.want, r.reads("", "").Commit

	r.brief(collect.Ticket{Run: "r1", Turn: 2})
	r.reads(collect.NoResult, "turn 1 of r1")
	r.brief(collect.Ticket{Run: "r2", Turn: 1})
	r.reads(collect.NoResult, "no result")
	r.Commit(collect.Path("r2"), r.Read(collect.Path("r1")))
	r.reads(collect.NoResult, "turn 1 of r1")

	r.want = coder
	equal(t, "commit, under another run's result", r.reads("", "").Commit, commit)
}

func TestOnlyAReviewHasAVerdict(t *testing.T) {
	t.Parallel()
	r := start(t, gitrepo.New(t))
	fails(t, r.finish(collect.Done, collect.Approve), collect.Invalid, "not a review")
	ok(t, r.finish(collect.Done, ""))
	r.brief(collect.Ticket{Run: "r1", Role: "reviewer", Turn: 1, NeedsVerdict: true})
	r.reads(collect.InvalidResult, "no verdict")
	fails(t, r.finish(collect.Done, ""), collect.Invalid, "no verdict")
	ok(t, r.finish(collect.Done, collect.Reject))
	equal(t, "verdict", r.reads("", "").Result.Verdict, collect.Reject)
}

func TestBadResults(t *testing.T) {
	t.Parallel()
	g := gitrepo.New(t)
	r := start(t, g)
	finish := func(dir string, result collect.Result) error {
		_, err := collect.Finish(t.Context(), dir, result)
		return err
	}
	fails(t, r.finish("finished", ""), collect.Invalid, `"finished" is not one of done,`)
	fails(t, r.finish(collect.Done, "lgtm"), collect.Invalid, "lgtm")
	fails(t, finish(r.Dir, collect.Result{Status: collect.Done, Summary: " \n"}), collect.Invalid, "summary")
	fails(t, finish(r.Dir, collect.Result{Status: collect.Done, Summary: "s", Body: strings.Repeat("x", collect.MaxBody+1)}), fault.TooLarge, fmt.Sprint(collect.MaxBody))
	for _, dir := range []string{g.Dir, t.TempDir()} {
		fails(t, finish(dir, collect.Result{}), collect.NotInARun, dir)
	}
	_, err := collect.WriteBrief(r.tree, collect.Ticket{Run: "../../x"}, "")
	fails(t, err, collect.Invalid, "run id")
	equal(t, "HEAD", r.Head(), r.want.Start)

	for content, detail := range map[string]string{
		"All done!":                            "front matter",
		"---\nversion: 2\n---\n":               "version is 2",
		"---\nversion: 1\nturn: one\n---\n":    "line 3",
		strings.Repeat("x", collect.MaxFile+1): "limit",
	} {
		r.Commit(collect.Path("r1"), content)
		r.reads(collect.InvalidResult, detail)
	}
	ok(t, r.finish(collect.Failed, ""))
	r.reads("", "")
}

func TestFinishFromInsideANestedRepository(t *testing.T) {
	t.Parallel()
	r := start(t, gitrepo.New(t))
	r.Git("init", "-q", "vendor/lib")
	_, err := collect.Finish(t.Context(), r.Path("vendor/lib"), collect.Result{Status: collect.Refused, Summary: "No"})
	ok(t, err)
	r.reads("", "")
}

func TestABriefingStaysInsideItsWorktree(t *testing.T) {
	t.Parallel()
	dir, outside := t.TempDir(), t.TempDir()
	ok(t, os.Symlink(outside, filepath.Join(dir, ".muster")))
	_, err := collect.WriteBrief(worktree.Worktree{Path: dir}, collect.Ticket{Run: "r1"}, "text")
	written, _ := os.ReadDir(outside)
	equal(t, "refused, with nothing written", err != nil && len(written) == 0, true)
}

func TestABodyFileMayBeUTF16(t *testing.T) {
	t.Parallel()
	r := start(t, gitrepo.New(t))
	_, err := collect.Finish(t.Context(), r.Dir, collect.Result{Status: collect.Failed, Summary: "No", Body: "\xff\xfea\x00\r\x00\n\x00\xe9\x00"})
	ok(t, err)
	equal(t, "body", r.reads("", "").Result.Body, "a\né")
}

func TestARoleThatChangesNothingIsNeverToldToCommit(t *testing.T) {
	r := start(t, gitrepo.New(t))
	r.brief(collect.Ticket{Run: "r2", Role: "qa", Turn: 1, ChangesNothing: true})
	ok(t, r.finish(collect.Done, ""))
	r.reads(collect.NoChanges, "nothing is proposed")

	r.brief(collect.Ticket{Run: "r3", Role: "reviewer", Turn: 1, NeedsVerdict: true})
	ok(t, os.WriteFile(filepath.Join(r.Dir, "stray.out"), nil, 0o666))
	if err := r.finish(collect.Done, collect.Approve); err == nil || !strings.HasPrefix(fault.From(err).Hint, "commit nothing") {
		t.Errorf("finish gave %+v", err)
	}
	r.reads(collect.Uncommitted, "stray.out; commit nothing")
}
