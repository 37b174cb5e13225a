package tests

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/miekg/dns"
	"github.com/stretchr/testify/assert"

	"portolan.dev/portolan/terratest/lab"
	"portolan.dev/portolan/terratest/lab/labtest"
)

// longerThanSilence is how long a fault lasts when the point is that nothing happens: twice the default silence timeout.
const longerThanSilence = 4 * time.Second

const watchInterval = 25 * time.Millisecond

// watch asks nameservers for a host over and over, to catch an answer that is wrong for a moment only.
type watch struct {
	cancel  context.CancelFunc
	workers sync.WaitGroup

	mu       sync.Mutex
	answered map[netip.AddrPort]int
	wrong    []string
	// failed counts replies without an answer, which a resolver takes to another site.
	failed int
}

// watchSites watches every nameserver replica of the sites for an answer other than the serving sites.
func watchSites(t *testing.T, asked []*lab.Site, app lab.App, serving ...*lab.Site) *watch {
	ctx, cancel := context.WithCancel(t.Context())
	w := &watch{cancel: cancel, answered: map[netip.AddrPort]int{}}
	want := slices.SortedFunc(slices.Values(ingressIPs(serving...)), netip.Addr.Compare)
	for _, site := range asked {
		for _, pod := range site.Nameservers {
			w.answered[pod.DNS()] = 0
		}
	}
	for _, site := range asked {
		for _, pod := range site.Nameservers {
			w.workers.Go(func() {
				for last := false; !last; time.Sleep(watchInterval) {
					last = ctx.Err() != nil
					got, err := lab.Lookup(t.Context(), pod.DNS(), app.Host())
					w.record(site.Tag+"/"+pod.Name, pod.DNS(), got, want, err)
				}
			})
		}
	}
	t.Cleanup(w.workers.Wait)
	return w
}

func (w *watch) record(name string, server netip.AddrPort, got, want []netip.Addr, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case timedOut(err):
		// On a busy machine that says nothing about the answer.
	case err != nil && !errors.Is(err, lab.RcodeError(dns.RcodeNameError)):
		w.failed++
	case err != nil || !slices.Equal(got, want):
		w.wrong = append(w.wrong, fmt.Sprintf("%s %s: %v, %v, want %v", time.Now().UTC().Format("15:04:05.000"), name, got, err, want))
	default:
		w.answered[server]++
	}
}

func timedOut(err error) bool {
	timeout, ok := errors.AsType[net.Error](err)
	return ok && timeout.Timeout()
}

// firstReply asks again only if a query times out.
func firstReply(t *testing.T, server netip.AddrPort, host string) (got []netip.Addr, err error) {
	t.Helper()
	labtest.Eventually(t, func() error {
		if got, err = lab.Lookup(t.Context(), server, host); timedOut(err) {
			return err
		}
		return nil
	})
	return got, err
}

// neverWrong ends the watch, and fails the test if any answer was wrong. Nameservers may have been down or starting.
func (w *watch) neverWrong(t *testing.T) {
	t.Helper()
	w.cancel()
	w.workers.Wait()
	total := 0
	for server, count := range w.answered {
		assert.Positive(t, count, "%s never gave the right answer", server)
		total += count
	}
	assert.Empty(t, w.wrong[:min(len(w.wrong), 5)], "the first of %d wrong answers", len(w.wrong))
	t.Logf("%d right answers, %d wrong, %d refused or failed", total, len(w.wrong), w.failed)
}

// alwaysRight is neverWrong for nameservers that had no excuse for failing.
func (w *watch) alwaysRight(t *testing.T) {
	t.Helper()
	w.neverWrong(t)
	assert.Zero(t, w.failed, "queries were refused or failed")
}
