//go:build profiling

// mk/bench.mk lays this file over cmd/portolan. It is in no release.
package main

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"strings"
)

// init serves profiles on a socket beside the kubeconfig, which the lab keeps in a private folder for each pod.
func init() {
	for _, arg := range os.Args {
		kubeconfig, found := strings.CutPrefix(arg, "--kubeconfig=")
		if !found {
			continue
		}
		socket := filepath.Join(filepath.Dir(kubeconfig), "pprof.sock")
		_ = os.Remove(socket) // A process that was killed leaves it behind.
		listener, err := net.Listen("unix", socket)
		if err != nil {
			fmt.Fprintln(os.Stderr, "no profiles:", err)
			return
		}
		go http.Serve(listener, profiler()) //nolint:errcheck // It serves until the process ends.
	}
}

// profiler has a start and a stop, since nobody knows beforehand how long a scenario will take.
func profiler() http.Handler {
	var cpu bytes.Buffer
	mux := http.NewServeMux()
	mux.HandleFunc("/start", func(w http.ResponseWriter, _ *http.Request) {
		if err := pprof.StartCPUProfile(&cpu); err != nil {
			http.Error(w, err.Error(), http.StatusConflict)
		}
	})
	mux.HandleFunc("/stop", func(w http.ResponseWriter, _ *http.Request) {
		pprof.StopCPUProfile()
		_, _ = cpu.WriteTo(w)
	})
	mux.HandleFunc("/heap", func(w http.ResponseWriter, _ *http.Request) {
		runtime.GC()
		_ = pprof.WriteHeapProfile(w)
	})
	return mux
}
