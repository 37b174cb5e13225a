package lookup

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/miekg/dns"

	"portolan.dev/portolan/internal/dnsname"
)

const (
	// minRefresh keeps a TTL of 0 from becoming a busy loop, and is the first wait after a failure.
	minRefresh = time.Second
	// maxRefresh bounds how long a moved load balancer goes unnoticed, whatever its TTL.
	maxRefresh = 5 * time.Minute
	maxRetry   = 30 * time.Second
)

// Watcher keeps the addresses of hostnames fresh, with one look-up per name however many watch it.
type Watcher struct {
	client *Client

	mu    sync.Mutex
	names map[dnsname.Name]*watchedName
}

type watchedName struct {
	cancel  context.CancelFunc
	watches map[*Watch]func()
	addrs   []netip.Addr
	err     error
}

// NewWatcher returns a watcher that asks client.
func NewWatcher(client *Client) *Watcher {
	return &Watcher{client: client, names: map[dnsname.Name]*watchedName{}}
}

// Watch is one user's interest in a name.
type Watch struct {
	watcher *Watcher
	name    dnsname.Name
	state   *watchedName
}

// Watch looks name up until Stop. It never waits. changed is called from another goroutine whenever Addrs changes.
func (w *Watcher) Watch(name dnsname.Name, changed func()) *Watch {
	w.mu.Lock()
	defer w.mu.Unlock()
	state := w.names[name]
	if state == nil {
		ctx, cancel := context.WithCancel(context.Background())
		state = &watchedName{cancel: cancel, watches: map[*Watch]func(){}}
		w.names[name] = state
		go w.refresh(ctx, name, state)
	}
	watch := &Watch{watcher: w, name: name, state: state}
	state.watches[watch] = changed
	return watch
}

// Addrs returns the last good addresses, sorted, and the error of the newest look-up.
// Both are nil while the first one is under way.
func (w *Watch) Addrs() ([]netip.Addr, error) {
	w.watcher.mu.Lock()
	defer w.watcher.mu.Unlock()
	return slices.Clone(w.state.addrs), w.state.err
}

// Stop ends the watch.
func (w *Watch) Stop() {
	w.watcher.mu.Lock()
	defer w.watcher.mu.Unlock()
	delete(w.state.watches, w)
	if len(w.state.watches) == 0 && w.watcher.names[w.name] == w.state {
		w.state.cancel()
		delete(w.watcher.names, w.name)
	}
}

func (w *Watcher) refresh(ctx context.Context, name dnsname.Name, state *watchedName) {
	var addrs []netip.Addr
	for retry := minRefresh; ; {
		fresh, wait, err := w.client.Addrs(ctx, name, addrs)
		if addrs = fresh; err == nil {
			retry = minRefresh
		} else {
			wait, retry = retry, min(2*retry, maxRetry)
		}
		for _, changed := range w.publish(state, addrs, err) {
			changed()
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
	}
}

func (w *Watcher) publish(state *watchedName, addrs []netip.Addr, err error) (notify []func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if slices.Equal(state.addrs, addrs) && fmt.Sprint(state.err) == fmt.Sprint(err) {
		return nil
	}
	state.addrs, state.err = addrs, err
	for _, changed := range state.watches {
		notify = append(notify, changed)
	}
	return notify
}

// Addrs looks up A and AAAA once, and says how long the result holds. With an error it still returns
// addresses: those of last for each family that failed, and all of last where the name has none.
func (c *Client) Addrs(ctx context.Context, name dnsname.Name, last []netip.Addr) (addrs []netip.Addr, ttl time.Duration, err error) {
	ttl = maxRefresh
	// RFC 6761 keeps these names from resolvers.
	if name.In("localhost") {
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}, ttl, nil
	}
	for _, qtype := range []uint16{dns.TypeA, dns.TypeAAAA} {
		reply, queryErr := c.Query(ctx, name, qtype)
		if queryErr != nil {
			err = fmt.Errorf("looking up %s: %w", name, queryErr)
			addrs = append(addrs, slices.DeleteFunc(slices.Clone(last), func(addr netip.Addr) bool { return addr.Is4() != (qtype == dns.TypeA) })...)
			continue
		}
		for _, record := range reply.Answer {
			ttl = min(ttl, time.Duration(record.Header().Ttl)*time.Second)
			if addr, ok := RecordAddr(record); ok {
				addrs = append(addrs, addr)
			}
		}
	}
	if len(addrs) == 0 {
		if err == nil {
			err = fmt.Errorf("looking up %s: it has no address", name)
		}
		return last, minRefresh, err
	}
	slices.SortFunc(addrs, netip.Addr.Compare)
	return slices.Compact(addrs), max(ttl, minRefresh), err
}

// RecordAddr returns the address of an A or AAAA record.
func RecordAddr(record dns.RR) (netip.Addr, bool) {
	var ip []byte
	switch record := record.(type) {
	case *dns.A:
		ip = record.A
	case *dns.AAAA:
		ip = record.AAAA
	}
	addr, ok := netip.AddrFromSlice(ip)
	return addr.Unmap(), ok
}
