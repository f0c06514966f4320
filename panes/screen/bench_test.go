package screen_test

import (
	"io"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/hinshun/vt10x"

	"muster/internal/testkit/workload"
	"muster/panes/screen"
)

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func drain(terminal io.Writer, output []byte) {
	for chunk := range slices.Chunk(output, 4096) {
		_, _ = terminal.Write(chunk)
	}
}

// fullScreen has 10,000 lines of 119 columns in history.
func fullScreen() *screen.Screen {
	s := newScreen(workload.Cols, workload.Rows)
	drain(s, workload.ASCII.Bytes(10_100*(workload.Cols+1)))
	return s
}

// BenchmarkDrain writes 4 KiB at a time, with history already full.
func BenchmarkDrain(b *testing.B) {
	for _, load := range workload.All() {
		output := load.Bytes(4 << 20)
		measure := func(terminal io.Writer) func(*testing.B) {
			return func(b *testing.B) {
				b.ReportAllocs()
				start := cpuTime(b)
				for b.Loop() {
					drain(terminal, output)
				}
				b.ReportMetric(float64(b.N*len(output))/1e6/(cpuTime(b)-start).Seconds(), "MB/cpu-s")
			}
		}
		b.Run(load.Name+"/muster", measure(fullScreen()))
		b.Run(load.Name+"/vt10x", measure(vt10x.New(vt10x.WithSize(workload.Cols, workload.Rows))))
	}
}

func BenchmarkFullHistory(b *testing.B) {
	saved := fullScreen().Snapshot(true)
	for name, step := range map[string]func(s *screen.Screen, i int){
		"width":    func(s *screen.Screen, i int) { s.Resize(110+i%2*10, workload.Rows) },
		"height":   func(s *screen.Screen, i int) { s.Resize(workload.Cols, 30+i%2*10) },
		"search":   func(s *screen.Screen, _ int) { s.Search("no such text", screen.Position{}, true) },
		"text":     func(s *screen.Screen, _ int) { s.Recent(0, true) },
		"snapshot": func(s *screen.Screen, _ int) { s.Snapshot(true) },
		"restore":  func(*screen.Screen, int) { _, _ = screen.Restore(saved) },
	} {
		b.Run(name, func(b *testing.B) {
			s := fullScreen()
			start := cpuTime(b)
			for i := 0; b.Loop(); i++ {
				step(s, i)
			}
			b.ReportMetric((cpuTime(b)-start).Seconds()*1e3/float64(b.N), "cpu-ms/op")
		})
	}
}
