package task

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestJSONHasTheFixedFields(t *testing.T) {
	got, err := json.Marshal(Task{ID: "t1", Title: "x", Status: Planned})
	const want = `{"id":"t1","title":"x","status":"planned","hold":"","after":[],"epic":"","role":"","tier":"","branch":""}`
	if err != nil || string(got) != want {
		t.Fatalf("got %s, %v", got, err)
	}
}

func TestValidID(t *testing.T) {
	for id, want := range map[string]bool{
		"t12": true, "fix_Login-2": true, "": false, "-f": false, "a/b": false, "..": false, "a.lock": false, "é": false, strings.Repeat("a", 65): false,
	} {
		if ValidID(id) != want {
			t.Errorf("ValidID(%q) is not %v", id, want)
		}
	}
}

func TestCheckKind(t *testing.T) {
	for check, want := range map[Check]CheckKind{
		{Run: "go test"}:                                     CheckExit,
		{Run: "go test", Expect: "PASS"}:                     CheckExit,
		{Run: "go test", Expect: "All tests pass."}:          CheckExit,
		{Run: "make", Expect: "exit code 0"}:                 CheckExit,
		{Run: "sort <in >out 2>&1"}:                          CheckExit,
		{Run: "cat <<EOF>x\nEOF"}:                            CheckExit,
		{Run: "grep -q '<title>' index.html"}:                CheckExit,
		{Run: "grep -r Old .", Expect: "no matches"}:         CheckExpectation,
		{Run: "go test", Expect: "fails until Task 2 lands"}: CheckExpectation,
		{Run: "go test", Expect: "passes with 3 tests"}:      CheckExpectation,
		{Run: `curl "http://<host>/"`, Expect: "passes"}:     CheckPlaceholder,
		{Run: "grep x <path to file>"}:                       CheckPlaceholder,
		{Run: "npm start", Manual: true}:                     CheckManual,
		{Expect: "the page looks right"}:                     CheckManual,
	} {
		if got := check.Kind(); got != want {
			t.Errorf("%+v is %s, want %s", check, got, want)
		}
	}
}

func TestAnEpicIsNeverAheadOfItsTasks(t *testing.T) {
	for statuses, want := range map[string]Status{
		"": Planned, "done cancelled": Done, "done ready": Ready, "done planned": Active, "done icebox": Active,
		"icebox": Icebox, "icebox planned": Planned, "cancelled": Cancelled, "ready qa": Active,
	} {
		var all []Status
		for s := range strings.FieldsSeq(statuses) {
			all = append(all, Status(s))
		}
		if got := (Epic{}).Derive(all).Status; got != want {
			t.Errorf("%q gives %s, want %s", statuses, got, want)
		}
	}
}

func TestOnlyThinOpenTasksGetWarnings(t *testing.T) {
	thin, full, done := Task{}, Task{Description: "x", Criteria: []string{"y"}}, Task{Status: Done}
	if len(thin.Warnings()) != 2 || full.Warnings() != nil || done.Warnings() != nil {
		t.Fatal(thin.Warnings(), full.Warnings(), done.Warnings())
	}
}
