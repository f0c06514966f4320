package screen_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"muster/internal/testkit/workload"
	"muster/panes/screen"
)

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties sync.Pools
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

// checkMemory builds several screens and bounds what each one keeps alive.
func checkMemory(t *testing.T, count, limit int, build func() *screen.Screen) {
	t.Helper()
	before := liveHeap()
	screens := make([]*screen.Screen, count)
	for i := range screens {
		screens[i] = build()
	}
	each := (liveHeap() - before) / count
	runtime.KeepAlive(screens)
	t.Logf("%d bytes for each screen", each)
	if each > limit {
		t.Errorf("each screen holds %d bytes, want at most %d", each, limit)
	}
}

func TestAnIdleScreenIsSmall(t *testing.T) {
	checkMemory(t, 200, 10_000, func() *screen.Screen { return newScreen(120, 40, "$ ") })
}

func TestFullHistoryIsSmallerThanItsText(t *testing.T) {
	checkMemory(t, 5, 900_000, fullScreen)
}

func TestAFloodHardlyAllocates(t *testing.T) {
	for _, load := range workload.All() {
		s, output := fullScreen(), load.Bytes(2<<20)
		drain(s, output)
		if allocations := testing.AllocsPerRun(1, func() { drain(s, output) }); allocations > 500 {
			t.Errorf("%s: %.0f allocations for 2 MiB", load.Name, allocations)
		}
	}
}

func TestHostileOutputIsBounded(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	noise := func(size int) []byte {
		text := make([]byte, size)
		for i := range text {
			text[i] = '!' + byte(random.IntN(90))
		}
		return text
	}
	filler := strings.Repeat("1", 4096)
	for _, c := range []struct {
		name, start string
		steps       int
		step        func(i int) string
		limit       int
	}{
		{"an endless OSC", "\x1b]0;", 5000, func(int) string { return filler }, 2 << 20},
		{"an endless DCS", "\x1bP", 5000, func(int) string { return filler }, 2 << 20},
		{"an endless CSI", "\x1b[", 2000, func(int) string { return filler + ";" }, 1 << 20},
		{"an endless grapheme", "e", 100_000, func(int) string { return "\u0301" }, 1 << 20},
		{"distinct graphemes", "", 200_000, func(i int) string { return string([]rune{'一' + rune(i/100), 0x300 + rune(i%100)}) }, 3 << 20},
		{"distinct styles", "", 200_000, func(i int) string { return fmt.Sprintf("\x1b[38;2;%d;%d;%dmx", i>>16, i>>8&255, i&255) }, 3 << 20},
		{"distinct links", "", 40_000, func(int) string { return fmt.Sprintf("\x1b]8;;%s\alinked", noise(2000)) }, 40 << 20},
		{"untaken replies", "", 200_000, func(int) string { return "\x1b[c\x1b]11;?\a" }, 1 << 20},
		{"untaken events", "", 5000, func(i int) string { return fmt.Sprintf("\x1b]2;%d%s\a\x1b[22t\x1b]52;c;%s\a", i, filler, filler) }, 1 << 20},
		{"distinct records", "", 5000, func(i int) string { return report(fmt.Sprint("state=idle:id=", i, filler[:3000])) }, 2 << 20},
	} {
		t.Run(c.name, func(t *testing.T) {
			checkMemory(t, 1, c.limit, func() *screen.Screen {
				s := newScreen(120, 40, c.start)
				for i := range c.steps {
					write(s, c.step(i))
				}
				write(s, "\x18\r\nstill here")
				equal(t, "last line", s.Recent(1, false), "still here")
				return s
			})
		})
	}
}

func TestGraphemesAndLinksSurviveSweeps(t *testing.T) {
	line := func(i int) string {
		return fmt.Sprintf("\x1b]8;;http://a/%d\x1b\\%c\u0301\x1b]8;;\x1b\\", i, '一'+rune(i))
	}
	s := newScreen(10, 40)
	for i := range 9000 {
		write(s, line(i), "\r\n")
	}
	write(s, "\x1b[?1049h")
	for i := range 3000 {
		write(s, line(i))
	}
	s.Resize(8, 30)
	write(s, "\x1b[?1049l")
	for y := -s.HistoryLen(); y < s.Cursor().Y; y++ {
		equal(t, "row", string(s.AppendRow(nil, y)), line(s.Scrolled()+y))
	}
}
