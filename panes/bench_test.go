package panes

import (
	"fmt"
	"syscall"
	"testing"
	"time"
)

// BenchmarkFlood reports the server's processor time for output that never pauses.
func BenchmarkFlood(b *testing.B) {
	const megabytes = 32
	host := newHost(b)
	used := func() time.Duration {
		var usage syscall.Rusage
		check(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	before := used()
	for b.Loop() {
		p := script(b, host, fmt.Sprintf("stty raw; yes 'a line of output as a compiler might print it, at about this length\r' | head -c %d", megabytes<<20))
		waitExit(b, p)
		check(b, p.Close())
	}
	b.ReportMetric((used()-before).Seconds()*1000/float64(b.N*megabytes), "cpu-ms/MiB")
}
