package k8gb_test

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

	"github.com/stretchr/testify/assert"

	"portolan.dev/portolan/terratest/k8gb"
	"portolan.dev/portolan/terratest/lab"
)

// answers gives the right addresses of each host.
type answers map[string][]netip.Addr

// nameserver follows the glue of a site, as a resolver does.
func nameserver(ctx context.Context, l *lab.Lab, tag string) (netip.AddrPort, error) {
	glue, err := lab.Lookup(ctx, l.Resolver.Address, k8gb.Nameserver(tag))
	if err != nil {
		return netip.AddrPort{}, err
	}
	return netip.AddrPortFrom(glue[0], l.Resolver.Address.Port()), nil
}

var errWrong = errors.New("wrong answer")

func (a answers) checkHost(ctx context.Context, server netip.AddrPort, host string) error {
	got, err := lab.Lookup(ctx, server, host)
	if err == nil && !slices.Equal(got, slices.SortedFunc(slices.Values(a[host]), netip.Addr.Compare)) {
		err = fmt.Errorf("%w: %v, want %v", errWrong, got, a[host])
	}
	if err != nil {
		return fmt.Errorf("%s at %s: %w", host, server, err)
	}
	return nil
}

func (a answers) check(ctx context.Context, server netip.AddrPort) error {
	for host := range a {
		if err := a.checkHost(ctx, server, host); err != nil {
			return err
		}
	}
	return nil
}

// underQueries asks every site for every host, about fifty times a second each, for as long as change runs.
// A query that times out is sent once more, as a resolver would; anything else counts at once.
func underQueries(t *testing.T, l *lab.Lab, want answers, change func()) {
	var queries, retried int
	var wrong, missing []error
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	ask := func(tag, host string) error {
		server, err := nameserver(context.Background(), l, tag)
		if err != nil {
			return err
		}
		return want.checkHost(context.Background(), server, host)
	}
	running.Go(func() {
		for tick := time.Tick(20 * time.Millisecond); ctx.Err() == nil; <-tick {
			for _, site := range l.Sites {
				for host := range want {
					queries++
					err := ask(site.Tag, host)
					if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
						retried++
						err = ask(site.Tag, host)
					}
					if errors.Is(err, errWrong) {
						wrong = append(wrong, err)
					} else if err != nil {
						missing = append(missing, err)
					}
				}
			}
		}
	})
	started := time.Now()
	defer func() {
		cancel()
		running.Wait()
		t.Logf("%d queries in %s: %d wrong, %d missing, %d sent twice", queries, time.Since(started).Round(time.Second), len(wrong), len(missing), retried)
		assert.Empty(t, wrong[:min(len(wrong), 5)])
		assert.Empty(t, missing[:min(len(missing), 5)])
	}()
	change()
}
