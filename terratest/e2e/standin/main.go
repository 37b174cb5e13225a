// Command standin is the one program of the end-to-end clusters that is not under test. With no argument it is
// a pod's pause container; with `serve TEXT` it is an app that answers every HTTP request with TEXT.
// With `crash`, as an ephemeral container, it aborts the process of the container that it targets.
package main

import (
	"context"
	"io"
	"log"
	"net/http"
	"os"
	"os/signal"
	"syscall"
)

func main() {
	if len(os.Args) == 2 && os.Args[1] == "crash" {
		// The first process of a container is deaf to SIGKILL from inside it.
		if err := syscall.Kill(1, syscall.SIGABRT); err != nil {
			log.Fatal(err)
		}
		return
	}
	if len(os.Args) == 3 && os.Args[1] == "serve" {
		go func() {
			log.Fatal(http.ListenAndServe(":8080", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				_, _ = io.WriteString(w, os.Args[2])
			})))
		}()
	}
	stopped, cancel := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer cancel()
	<-stopped.Done()
}
