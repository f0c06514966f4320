package e2e

import (
	"slices"
	"testing"
	"time"

	"muster/detect"
	"muster/internal/testkit/clis"
	"muster/internal/testkit/sandbox"
)

// BenchmarkConfirmedDispatch times the whole of `muster agent prompt`, from the
// start of the process to its exit with a confirmed turn.
func BenchmarkConfirmedDispatch(b *testing.B) {
	b.Run("scripted", func(b *testing.B) { benchmarkDispatch(b, "scripted") })
	for _, cli := range clis.All() {
		b.Run(cli.Name, func(b *testing.B) { benchmarkDispatch(b, cli.Kind, sandbox.WithCLI(cli)) })
	}
}

func benchmarkDispatch(b *testing.B, kind string, options ...sandbox.Option) {
	a := newRealAgent(b, options...)
	a.start(kind).OK()
	var took []time.Duration
	for b.Loop() {
		start := time.Now()
		out := a.JSON("agent", "prompt", "a", "hello")
		took = append(took, time.Since(start))
		a.settles(out.OK().Field("turn.id"), detect.Finished)
	}
	slices.Sort(took)
	b.ReportMetric(took[len(took)/2].Seconds()*1000, "p50-ms")
	b.ReportMetric(took[len(took)*95/100].Seconds()*1000, "p95-ms")
	b.ReportMetric(0, "ns/op")
}
