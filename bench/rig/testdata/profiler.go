package main

import (
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/pprof"
	"syscall"
)

// The benchmarks' -profile flag builds this file into muster. A server or a
// session is profiled until SIGUSR1, and its heap profile appears last.
func init() {
	if len(os.Args) < 2 || os.Args[1] != "attach" && (len(os.Args) < 3 || os.Args[1] != "server" || os.Args[2] != "run") {
		return
	}
	must := func(err error) {
		if err != nil {
			panic(err)
		}
	}
	path := fmt.Sprintf("%s/%d", os.TempDir(), os.Getpid())
	cpu, err := os.Create(path + ".cpu")
	must(err)
	must(pprof.StartCPUProfile(cpu))
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGUSR1)
	go func() {
		<-stop
		pprof.StopCPUProfile()
		runtime.GC()
		heap, err := os.Create(path)
		must(err)
		must(pprof.WriteHeapProfile(heap))
		must(os.Rename(path, path+".heap"))
	}()
}
