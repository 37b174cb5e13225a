// Package member is what the controller and the nameserver have in common: each watches this cluster,
// follows the peers, and so has a view of the fleet.
package member

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/netip"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"portolan.dev/portolan/internal/dnsname"
	"portolan.dev/portolan/internal/fleet"
	"portolan.dev/portolan/internal/fleetmetrics"
	"portolan.dev/portolan/internal/geotag"
	"portolan.dev/portolan/internal/kubecache"
	"portolan.dev/portolan/internal/lookup"
	"portolan.dev/portolan/internal/peer"
	"portolan.dev/portolan/internal/probe"
	"portolan.dev/portolan/internal/site"
	"portolan.dev/portolan/internal/version"
	"portolan.dev/portolan/internal/witness"
	"portolan.dev/portolan/refresolver"
)

// Member is one process of a site.
type Member struct {
	Site      geotag.Tag
	Namespace string
	Log       *slog.Logger
	Config    *rest.Config
	Metrics   prometheus.Registerer

	Cache *kubecache.Cache
	// Gslbs and Zones are the stores that feed View. A subscriber to them is called after View has the change.
	Gslbs, Zones *kubecache.Store
	// View has no zone until Loaded.
	View  *fleet.View
	Peers *peer.Node

	DNS     *lookup.Client
	Lookups *lookup.Watcher
	Probes  *probe.Pool

	flags     Flags
	feed      *site.Feed
	pulse     *site.Pulse
	hosts     *fleetmetrics.Collector
	gatherers prometheus.Gatherers
	readiness []func() error
}

// New checks the flags and builds a member, with no request yet. gslbs is site.GslbKind or site.ReportedGslbKind.
func New(flags Flags, gslbs refresolver.Kind, logs io.Writer) (*Member, error) {
	if flags.geoTag == "" {
		return nil, errors.New("--geo-tag is required: it names this site, such as eu")
	}
	tag, err := geotag.Parse(flags.geoTag)
	if err != nil {
		return nil, fmt.Errorf("--geo-tag: %w", err)
	}
	registry := newRegistry()
	m := &Member{
		Site: tag, Namespace: flags.ownNamespace(), Metrics: registry, View: fleet.NewView(tag), Probes: probe.NewPool(registry),
		flags: flags, gatherers: prometheus.Gatherers{registry},
	}
	if m.Log, err = flags.logger(logs); err != nil {
		return nil, err
	}
	if m.DNS, err = lookup.NewClient(flags.resolvers); err != nil {
		return nil, fmt.Errorf("--dns-resolvers: %w", err)
	}
	m.Lookups = lookup.NewWatcher(m.DNS)
	if m.Config, err = flags.restConfig(); err != nil {
		return nil, err
	}
	if m.Cache, err = kubecache.New(m.Config, m.Log); err != nil {
		return nil, err
	}
	if m.Peers, err = peer.New(peer.Config{View: m.View, KeyFile: flags.peerKeyFile, Watch: m.watchName, Log: m.Log, Metrics: registry}); err != nil {
		return nil, err
	}
	m.Gslbs, m.Zones = m.Cache.Store(gslbs, kubecache.Scope{}), m.Cache.Store(site.ZoneKind(), kubecache.Scope{})
	m.feed = site.NewFeed(m.View, m.Gslbs, m.Zones, site.RecordStore(m.Cache))
	m.pulse, m.hosts = site.NewPulse(m.Cache, m.Namespace), fleetmetrics.New(m.View)
	registry.MustRegister(m.hosts, prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "portolan_data_age_seconds", Help: "Time since this process saw the controller renew its Lease.",
	}, func() float64 { return m.pulse.Age().Seconds() }))
	m.AddReadiness(m.feed.Err)
	return m, nil
}

func (m *Member) watchName(name dnsname.Name, changed func()) (addrs func() ([]netip.Addr, error), stop func()) {
	watch := m.Lookups.Watch(name, changed)
	return watch.Addrs, watch.Stop
}

// Loaded is closed once View holds this site's zones and its whole report.
func (m *Member) Loaded() <-chan struct{} { return m.feed.Loaded() }

// AddReadiness makes /readyz fail while check does. Call it before Run.
func (m *Member) AddReadiness(check func() error) { m.readiness = append(m.readiness, check) }

// AddGatherer adds to /metrics. Call it before Run.
func (m *Member) AddGatherer(gatherer prometheus.Gatherer) {
	m.gatherers = append(m.gatherers, gatherer)
}

// Run keeps View current, and serves metrics and health, until ctx ends or a listener fails.
func (m *Member) Run(ctx context.Context) error {
	m.Log.Info("starting", "site", m.Site, "namespace", m.Namespace, "version", version.String())
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		return serveHTTP(ctx, "metrics-bind-address", m.flags.metricsAddress, m.metricsHandler())
	})
	group.Go(func() error {
		return serveHTTP(ctx, "health-probe-bind-address", m.flags.healthAddress, m.healthHandler())
	})
	group.Go(func() error { return m.Cache.Run(ctx) })
	group.Go(func() error { m.pulse.Run(ctx, m.View, m.Log); return nil })
	group.Go(func() error { m.hosts.Run(ctx); return nil })
	group.Go(func() error { witness.Run(ctx, m.View, m.Probes); return nil })
	group.Go(func() error {
		if !m.waitLoaded(ctx) {
			return nil
		}
		m.Log.Info("local data loaded", "zones", len(m.View.Zones()))
		return m.Peers.Run(ctx)
	})
	return group.Wait()
}

// waitLoaded reports whether Loaded came before the end of ctx.
func (m *Member) waitLoaded(ctx context.Context) bool {
	for {
		select {
		case <-ctx.Done():
			return false
		case <-m.Loaded():
			return true
		case <-time.After(10 * time.Second):
			// The feed may have loaded while Err waited for its lock.
			if err := m.feed.Err(); err != nil {
				m.Log.Warn("not ready", "reason", err)
			}
		}
	}
}
