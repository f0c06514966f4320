// Command wide times muster's features through each interface, on generated
// inputs of a usual size and of ten times that. docs/performance.md gives the method.
package main

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"strings"
	"time"

	"muster/bench/rig"
)

var (
	scale = flag.Float64("scale", 1, "multiply every size by this")
	runs  = flag.Int("runs", 5, "times to run each feature, unless it is slow")
)

const (
	growth = 10
	// interactiveLimit is in milliseconds, as is noise, below which growth is not judged.
	interactiveLimit = 100
	noise            = 20
	// allowedGrowth leaves room for sorting and for the machine's unsteadiness.
	allowedGrowth = 1.3 * growth
	// enough ends the repeats of a slow feature.
	enough = 2 * time.Second
)

// input is one thing that can be large.
type input struct {
	name, title string
	large       int
	// prepare generates so many on the stage, and returns what to time, in order.
	prepare func(*stage, int) ([]feature, error)
}

func inputs() []input {
	return []input{
		{"tasks", "Tasks", 10_000, manyTasks},
		{"events", "Events", 1_000_000, manyEvents},
		{"files", "Files in the repository", 50_000, manyFiles},
		{"diff", "Changed lines", 20_000, longDiff},
		{"panes", "Panes", 200, manyPanes},
		{"scrollback", "Lines of scrollback", 100_000, longScrollback},
	}
}

// feature is something that a user does.
type feature struct {
	through, name string
	// Only run is timed. The others may be nil.
	before, run, after func() error
	// job marks work that nobody expects at once, and once work that cannot be repeated.
	job, once bool
}

func (f feature) asJob() feature {
	f.job = true
	return f
}

func (f feature) asSingleJob() feature {
	f.job, f.once = true, true
	return f
}

// timing is in milliseconds, in the order taken.
type timing struct {
	feature
	wall, cpu rig.Samples
}

func main() { rig.Main(report) }

func report() error {
	chosen, err := rig.Chosen(inputs(), func(in input) string { return in.name })
	if err != nil {
		return err
	}
	fmt.Printf("%s. Times are in ms.\n\n", rig.Machine())
	var failures error
	for _, in := range chosen {
		start, size := time.Now(), max(2, int(float64(in.large)**scale/growth))
		usual, err := in.measure(size)
		large, failed := in.measure(size * growth)
		if err = errors.Join(err, failed); err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", in.name, err))
		}
		rows := [][]string{{in.title, "Through", fmt.Sprint(size), fmt.Sprint(size * growth), "Growth", "First run", "CPU", "Finding"}}
		for i := range min(len(usual), len(large)) {
			rows = append(rows, compare(usual[i], large[i]))
		}
		rig.Table(rows)
		rig.Note("%s took %.0f s", in.name, time.Since(start).Seconds())
	}
	return failures
}

func (in input) measure(size int) (timings []timing, err error) {
	base, err := rig.NewStage(fmt.Sprint(in.name, size))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, base.Close()) }()
	s := &stage{Stage: base}
	features, err := in.prepare(s, size)
	if err != nil {
		return nil, err
	}
	for _, f := range features {
		t, failed := s.time(f)
		if timings = append(timings, t); failed != nil {
			err = errors.Join(err, fmt.Errorf("%s: %s, at %d: %w", f.through, f.name, size, failed))
		}
	}
	return timings, err
}

// time gives no samples for a feature that fails.
func (s *stage) time(f feature) (timing, error) {
	t := timing{feature: f}
	for began := time.Now(); len(t.wall) < *runs && time.Since(began) < enough && (!f.once || t.wall == nil); {
		if err := optional(f.before); err != nil {
			return timing{feature: f}, err
		}
		spent := s.Clock().Start()
		commands, start := rig.ChildrenCPU(), time.Now()
		err := f.run()
		t.wall = append(t.wall, rig.Millis(time.Since(start)))
		// What runs only once may start processes, which the clock does not cover.
		if used, ended := spent(); ended == nil && !f.once {
			t.cpu = append(t.cpu, rig.Millis(used+rig.ChildrenCPU()-commands))
		}
		if err = errors.Join(err, optional(f.after)); err != nil {
			return timing{feature: f}, err
		}
	}
	return t, nil
}

func optional(step func() error) error {
	if step == nil {
		return nil
	}
	return step()
}

func compare(usual, large timing) []string {
	small, big, first := usual.wall.Median(), large.wall.Median(), large.wall[:min(1, len(large.wall))].Median()
	var findings []string
	switch {
	case math.IsNaN(small + big):
		findings = append(findings, "failed")
	case large.job:
	case max(small, big) > interactiveLimit:
		findings = append(findings, fmt.Sprintf("over %d ms", interactiveLimit))
	case first > interactiveLimit:
		findings = append(findings, fmt.Sprintf("over %d ms at first", interactiveLimit))
	}
	if big > noise && big > allowedGrowth*small {
		findings = append(findings, "grows faster than its input")
	}
	row := []string{large.name, large.through}
	if large.job {
		row[0] += " (job)"
	}
	for _, value := range []float64{small, big, big / small, first, large.cpu.Median()} {
		row = append(row, rig.Figure(value))
	}
	return append(row, strings.Join(findings, "; "))
}
