package web

import "testing"

func TestAKeyIsQuotedUnlessItIsBare(t *testing.T) {
	for name, want := range map[string]string{"GPT-5_x": "prices.GPT-5_x", "gpt-5.1": `prices."gpt-5.1"`, "opus[1m]": `prices."opus[1m]"`, "a@b": `prices."a@b"`} {
		if got := tablesOf([]string{"prices"}, map[string]any{name: 1})[0].Rows[0].Key; got != want {
			t.Errorf("%s has the key %s, want %s", name, got, want)
		}
	}
}
