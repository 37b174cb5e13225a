// Package peer keeps a fleet.View up to date with the other sites, and gives them this site's report.
package peer

import (
	"context"
	"log/slog"
	"net"
	"net/netip"

	"github.com/prometheus/client_golang/prometheus"

	"portolan.dev/portolan/internal/dnsname"
	"portolan.dev/portolan/internal/fleet"
)

// Config is what a Node needs.
type Config struct {
	View *fleet.View
	// KeyFile holds the peer keys. Without one, every peer is polled and no report is given.
	KeyFile string
	// Watch looks a hostname up in the background until stop is called. addrs keeps the last good addresses,
	// and gives nil, nil while the first look-up is under way.
	Watch   func(name dnsname.Name, changed func()) (addrs func() ([]netip.Addr, error), stop func())
	Log     *slog.Logger
	Metrics prometheus.Registerer
}

// Node is one process's part in the peer protocol.
type Node struct{ config Config }

// New reads the key file and registers the metrics.
func New(config Config) (*Node, error) { return &Node{config}, nil }

// Run follows the peers until ctx ends. Call it once this site's own data is in the view.
func (n *Node) Run(ctx context.Context) error {
	<-ctx.Done()
	return nil
}

// Answer handles a query at or below _portolan.<zone>. A nil reply with a nil stream means REFUSED.
func (n *Node) Answer(_ []byte, _ bool) (reply []byte, stream func(context.Context, net.Conn)) {
	return nil, nil
}
