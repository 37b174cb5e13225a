// Package lookup asks recursive resolvers, and keeps the addresses of hostnames fresh in the background.
package lookup

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"time"

	"github.com/miekg/dns"

	"portolan.dev/portolan/internal/dnsname"
)

const (
	dnsPort = 53
	// queryTimeout is that of one try at one server.
	queryTimeout = 2 * time.Second
	// udpSize avoids fragmentation on nearly every path.
	udpSize = 1232
)

// Client asks recursive resolvers, each in turn.
type Client struct {
	servers []netip.AddrPort
}

// NewClient takes resolvers as ip or ip:port. With none it reads /etc/resolv.conf; if that names none either,
// every query fails, but a process that looks nothing up still runs.
func NewClient(resolvers []string) (*Client, error) {
	if len(resolvers) == 0 {
		if config, err := dns.ClientConfigFromFile("/etc/resolv.conf"); err == nil {
			resolvers = config.Servers
		}
	}
	client := &Client{}
	for _, text := range resolvers {
		text = strings.TrimSpace(text)
		if addr, err := netip.ParseAddr(text); err == nil {
			client.servers = append(client.servers, netip.AddrPortFrom(addr, dnsPort))
		} else if server, err := netip.ParseAddrPort(text); err == nil {
			client.servers = append(client.servers, server)
		} else {
			return nil, fmt.Errorf("DNS resolver %q is not an IP address with an optional port", text)
		}
	}
	return client, nil
}

// Servers lists the resolvers.
func (c *Client) Servers() []netip.AddrPort { return c.servers }

// Query returns the first reply that is NOERROR or NXDOMAIN.
func (c *Client) Query(ctx context.Context, name dnsname.Name, qtype uint16) (*dns.Msg, error) {
	err := errors.New("no DNS resolver is configured")
	for _, server := range c.servers {
		var reply *dns.Msg
		reply, err = Exchange(ctx, server, new(dns.Msg).SetQuestion(name.FQDN(), qtype).SetEdns0(udpSize, false))
		switch {
		case err != nil:
			// The error names the local port, and a message that differs each time would be written to status each time.
			err = fmt.Errorf("resolver %s does not answer", server)
		case reply.Rcode == dns.RcodeSuccess || reply.Rcode == dns.RcodeNameError:
			return reply, nil
		default:
			err = fmt.Errorf("resolver %s answers %s", server, dns.RcodeToString[reply.Rcode])
		}
	}
	return nil, err
}

// Exchange sends one query over UDP, and again over TCP if the reply is truncated.
func Exchange(ctx context.Context, server netip.AddrPort, query *dns.Msg) (*dns.Msg, error) {
	reply, _, err := (&dns.Client{Timeout: queryTimeout}).ExchangeContext(ctx, query, server.String())
	if err == nil && reply.Truncated {
		reply, _, err = (&dns.Client{Net: "tcp", Timeout: queryTimeout}).ExchangeContext(ctx, query, server.String())
	}
	return reply, err
}
