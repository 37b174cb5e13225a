package lab

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/miekg/dns"
)

// Lookup asks a nameserver once for the A records of a host, and sorts them. Any rcode but NOERROR is an error.
func Lookup(ctx context.Context, server netip.AddrPort, host string) ([]netip.Addr, error) {
	query := new(dns.Msg).SetQuestion(dns.Fqdn(host), dns.TypeA).SetEdns0(1232, false)
	reply, _, err := (&dns.Client{Timeout: time.Second}).ExchangeContext(ctx, query, server.String())
	if err != nil {
		return nil, err
	}
	if reply.Rcode != dns.RcodeSuccess {
		return nil, RcodeError(reply.Rcode)
	}
	var addresses []netip.Addr
	for _, record := range reply.Answer {
		if a, ok := record.(*dns.A); ok {
			address, _ := netip.AddrFromSlice(a.A)
			addresses = append(addresses, address.Unmap())
		}
	}
	slices.SortFunc(addresses, netip.Addr.Compare)
	return addresses, nil
}

// RcodeError is a reply that is not NOERROR.
type RcodeError int

func (e RcodeError) Error() string { return dns.RcodeToString[int(e)] }

// Lookup asks the site's nameservers, through their load balancer.
func (s *Site) Lookup(ctx context.Context, host string) ([]netip.Addr, error) {
	return Lookup(ctx, s.DNS.Address(), host)
}

// CheckAnswer returns an error unless each ready nameserver of the site answers for host with exactly these addresses.
func (s *Site) CheckAnswer(ctx context.Context, host string, want ...netip.Addr) error {
	servers := s.readyNameservers()
	if len(servers) == 0 {
		return fmt.Errorf("%s has no ready nameserver", s.Tag)
	}
	for _, server := range servers {
		got, err := Lookup(ctx, server, host)
		if err != nil {
			return fmt.Errorf("asking %s for %s: %w", s.Tag, host, err)
		}
		if !slices.Equal(got, slices.SortedFunc(slices.Values(want), netip.Addr.Compare)) {
			return fmt.Errorf("%s answers %v for %s, want %v", s.Tag, got, host, want)
		}
	}
	return nil
}

// WaitForAnswer waits until the site answers for host with exactly these addresses.
func (s *Site) WaitForAnswer(ctx context.Context, host string, want ...netip.Addr) error {
	return Wait(ctx, func() error { return s.CheckAnswer(ctx, host, want...) })
}

// WaitForAnswer waits until every site answers for host with exactly these addresses.
func (l *Lab) WaitForAnswer(ctx context.Context, host string, want ...netip.Addr) error {
	return l.EachSite(ctx, func(s *Site, ctx context.Context) error { return s.WaitForAnswer(ctx, host, want...) })
}
