package rig

import (
	"flag"
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/shirou/gopsutil/v4/cpu"
	"github.com/shirou/gopsutil/v4/load"
)

var (
	markdown = flag.Bool("markdown", false, "print tables as Markdown")
	only     = flag.String("only", "", "measure only these `names`, parted by commas")
)

// Chosen returns those of all that the flag -only names.
func Chosen[T any](all []T, name func(T) string) (chosen []T, _ error) {
	if *only == "" {
		return all, nil
	}
	names := make([]string, len(all))
	for i, each := range all {
		names[i] = name(each)
	}
	for wanted := range strings.SplitSeq(*only, ",") {
		at := slices.Index(names, wanted)
		if at < 0 {
			return nil, fmt.Errorf("-only: %q is not one of %s", wanted, strings.Join(names, ", "))
		}
		chosen = append(chosen, all[at])
	}
	return chosen, nil
}

// Samples are repeated readings of one thing.
type Samples []float64

// Percentile is by nearest rank. It is NaN if there are no samples.
func (s Samples) Percentile(p int) float64 {
	if len(s) == 0 {
		return math.NaN()
	}
	return slices.Sorted(slices.Values(s))[(len(s)*p+99)/100-1]
}

// Median is the 50th percentile.
func (s Samples) Median() float64 { return s.Percentile(50) }

// Millis converts a duration.
func Millis(d time.Duration) float64 { return d.Seconds() * 1e3 }

// Figure has three significant digits or more, and is empty for NaN.
func Figure(value float64) string {
	switch {
	case math.IsNaN(value):
		return ""
	case value == 0:
		return "0"
	}
	return strconv.FormatFloat(value, 'f', min(4, max(0, 2-int(math.Floor(math.Log10(value))))), 64)
}

// Machine describes the hardware, and how busy it has been for the last minute.
func Machine() string {
	text := fmt.Sprintf("%s/%s, %s, %d cores", runtime.GOOS, runtime.GOARCH, runtime.Version(), runtime.NumCPU())
	if cpus, err := cpu.Info(); err == nil && len(cpus) > 0 {
		text += " of " + cpus[0].ModelName
	}
	if average, err := load.Avg(); err == nil {
		text += fmt.Sprintf(", load %.1f at the start", average.Load1)
	}
	return text
}

// Table prints rows, the first of which is the heading, and a blank line.
func Table(rows [][]string) {
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for i, row := range rows {
		if !*markdown {
			fmt.Fprintln(out, strings.Join(row, "\t"))
			continue
		}
		fmt.Fprintln(out, "|", strings.Join(row, " | "), "|")
		if i == 0 {
			fmt.Fprintln(out, strings.Repeat("|---", len(row))+"|")
		}
	}
	fmt.Fprintln(out)
	out.Flush()
}
