package decisions

import (
	"slices"

	"portolan.dev/portolan/internal/report"
	"portolan.dev/portolan/internal/steering"
)

// Outlook sums up a decision in one word.
type Outlook string

// The outlooks, from good to bad.
const (
	// OK has a healthy site serving, and every site that has the host is healthy.
	OK Outlook = "OK"
	// Degraded is served as intended, but some site is unhealthy, drained, held or not heard.
	Degraded Outlook = "Degraded"
	// FailedOver is served by a healthy site that is not the first of the failover order.
	FailedOver Outlook = "FailedOver"
	// Down has no healthy site serving.
	Down Outlook = "Down"
)

// Assess gives the outlook of a decision.
func Assess(d steering.Decision) Outlook {
	firstServes := slices.ContainsFunc(d.Sites, func(site steering.Verdict) bool {
		return site.Serving && d.Policy.Rank(site.Site) == 0
	})
	impaired := slices.ContainsFunc(d.Sites, func(site steering.Verdict) bool {
		return site.State() != steering.Healthy && site.State() != steering.Absent
	})
	switch {
	case len(d.HealthyAddrs()) == 0:
		return Down
	case d.Policy.Strategy == report.Failover && !firstServes:
		return FailedOver
	case impaired:
		return Degraded
	default:
		return OK
	}
}

// IsFailover reports whether a healthy site left the answers by failing, while another serves.
// A drain and a failback are no failovers.
func (c Change) IsFailover() bool {
	if c.Before == nil || c.After == nil || len(c.After.Serving()) == 0 {
		return false
	}
	return slices.ContainsFunc(c.Before.Sites, func(was steering.Verdict) bool {
		now, member := c.After.Site(was.Site)
		return was.Serving && was.Own == steering.Healthy && member && !now.Serving && now.Own != steering.Healthy
	})
}
