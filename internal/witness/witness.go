// Package witness probes the addresses of sites whose own word cannot be had: the silent and the stale.
// It is what tells a cut link from a dead site when there is no third site to ask.
package witness

import (
	"context"
	"net/netip"
	"reflect"
	"slices"
	"sync"

	"portolan.dev/portolan/internal/dnsname"
	"portolan.dev/portolan/internal/fleet"
	"portolan.dev/portolan/internal/geotag"
	"portolan.dev/portolan/internal/probe"
	"portolan.dev/portolan/internal/steering"
	"portolan.dev/portolan/internal/zone"
)

// subject is one host at one site.
type subject struct {
	apex dnsname.Name
	site geotag.Tag
	host dnsname.Name
}

// inquiry is the running probes of a subject.
type inquiry struct {
	plan    plan
	watches map[netip.Addr][]*probe.Watch
}

type witness struct {
	view      *fleet.View
	pool      *probe.Pool
	inquiries map[subject]*inquiry

	wake  chan struct{}
	mu    sync.Mutex
	dirty map[subject]struct{}
}

// Run writes the verdicts to view until ctx ends.
func Run(ctx context.Context, view *fleet.View, pool *probe.Pool) {
	w := &witness{view: view, pool: pool, inquiries: map[subject]*inquiry{}, wake: make(chan struct{}, 1), dirty: map[subject]struct{}{}}
	changes := view.Subscribe()
	defer changes.Close()
	for {
		select {
		case <-ctx.Done():
			for _, running := range w.inquiries {
				running.stop()
			}
			return
		case <-changes.Ready():
			for apex, changed := range changes.Take() {
				w.review(apex, changed)
			}
		case <-w.wake:
			w.publish()
		}
	}
}

func (w *witness) review(apex dnsname.Name, changed *fleet.ZoneChanges) {
	z := w.view.Zones().Find(apex)
	links := map[geotag.Tag]fleet.Link{}
	if z != nil && z.Name == apex {
		for _, site := range z.Sites {
			if link := w.view.Link(apex, site.Tag); inDoubt(link) {
				links[site.Tag] = link
			}
		}
	}
	hosts := changed.Hosts
	if changed.All || changed.Links {
		hosts = map[dnsname.Name]struct{}{}
		for running := range w.inquiries {
			if running.apex == apex {
				hosts[running.host] = struct{}{}
				if _, doubted := links[running.site]; !doubted {
					w.replace(running, nil, plan{})
				}
			}
		}
		if len(links) > 0 {
			for _, host := range w.view.Hosts(apex) {
				hosts[host] = struct{}{}
			}
		}
	}
	if len(links) == 0 {
		return
	}
	for host := range hosts {
		facts := w.view.Facts(apex, host)
		for tag, link := range links {
			w.replace(subject{apex, tag, host}, z, planFor(z, host, tag, link, facts))
		}
	}
}

func (w *witness) replace(about subject, z *zone.Zone, next plan) {
	old := w.inquiries[about]
	if old == nil && len(next.targets) == 0 || old != nil && reflect.DeepEqual(old.plan, next) {
		return
	}
	delete(w.inquiries, about)
	if len(next.targets) > 0 {
		running := &inquiry{plan: next, watches: map[netip.Addr][]*probe.Watch{}}
		for _, target := range next.targets {
			// An address that may not be dialled stays unknown.
			if watch, err := w.pool.Watch(target, z.ProbeCIDRs, probe.Unknown, func() { w.touch(about) }); err == nil {
				running.watches[target.Addr] = append(running.watches[target.Addr], watch)
			}
		}
		w.inquiries[about] = running
	}
	// Stopped last, so that a probe in both plans keeps its verdict.
	if old != nil {
		old.stop()
	}
	w.touch(about)
}

func (w *witness) touch(about subject) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.dirty[about] = struct{}{}
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

func (w *witness) publish() {
	w.mu.Lock()
	dirty := w.dirty
	w.dirty = map[subject]struct{}{}
	w.mu.Unlock()
	w.view.Update(func(tx *fleet.Tx) {
		for about := range dirty {
			var found steering.Probed
			if running := w.inquiries[about]; running != nil {
				found = running.verdict()
			}
			tx.SetProbed(about.apex, about.site, about.host, found)
		}
	})
}

// verdict fails an address that fails any of its probes, and otherwise passes one that passes any.
func (i *inquiry) verdict() steering.Probed {
	var found steering.Probed
	for addr, watches := range i.watches {
		worst := probe.Unknown
		for _, watch := range watches {
			if state, _ := watch.State(); state != probe.Unknown && worst != probe.Failing {
				worst = state
			}
		}
		switch worst {
		case probe.Passing:
			found.Passing = append(found.Passing, addr)
		case probe.Failing:
			found.Failing = append(found.Failing, addr)
		}
	}
	slices.SortFunc(found.Passing, netip.Addr.Compare)
	slices.SortFunc(found.Failing, netip.Addr.Compare)
	return found
}

func (i *inquiry) stop() {
	for _, watches := range i.watches {
		for _, watch := range watches {
			watch.Stop()
		}
	}
}
