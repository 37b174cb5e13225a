package main

import (
	"context"
	"fmt"
	"slices"

	"portolan.dev/portolan/api/v1beta1"
	"portolan.dev/portolan/terratest/lab"
)

// clientSubnet is the EDNS option for 10.2.0.0/24.
const clientSubnet = "8:000118000a0200"

// query measures CPU time per query. The loads take turns, so that a slow spell of the machine hits them all.
func (r *run) query(ctx context.Context) error {
	gdnsd, err := r.startGdnsd(ctx)
	defer gdnsd.server.Kill()
	if err != nil {
		return err
	}
	plain := load{name: "plain", server: r.primary().nameserver.Process, address: r.primary().dns, apps: r.apps, rcode: "NOERROR"}
	var others []load
	if r.stage == medium {
		if others, err = r.otherLoads(ctx, plain); err != nil {
			return err
		}
	}
	if err := r.settle(ctx); err != nil {
		return err
	}
	costs, rates := map[string][]float64{}, map[string][]float64{}
	for range r.repeats {
		for _, l := range append([]load{gdnsd, plain}, others...) {
			c, err := r.dnsperf(ctx, l)
			if err != nil {
				return err
			}
			costs[l.name], rates[l.name] = append(costs[l.name], c.microseconds), append(rates[l.name], c.perSecond)
		}
	}

	own, reference := median(costs[plain.name]), median(costs[gdnsd.name])
	r.results.addCost(r.name, r.size(), own)
	r.results.addCost(gdnsd.name, r.size(), reference)
	r.note(fmt.Sprintf("CPU per query, %s hosts", count(r.size())),
		fmt.Sprintf("%.1f µs at %s/s (gdnsd %.1f µs at %s/s)", own, count(int(median(rates[plain.name]))), reference, count(int(median(rates[gdnsd.name])))))
	switch r.stage {
	case small:
		r.smallCost = own
	case medium:
		r.judgeRatio(fmt.Sprintf("CPU per query, %s hosts, against gdnsd", count(r.size())), medianRatio(costs[plain.name], costs[gdnsd.name]), 1.25)
	case large:
		r.judgeRatio(fmt.Sprintf("CPU per query, %s hosts against %s", count(r.size()), count(r.sizes[small])), own/r.smallCost, 1.1)
	}
	for _, l := range others {
		r.judgeRatio("CPU per "+l.name+" answer, against a plain one", medianRatio(costs[l.name], costs[plain.name]), 1.5)
	}

	for _, l := range append(others, plain) {
		err := r.profile(ctx, "query-"+l.name, func() error {
			_, err := r.dnsperf(ctx, l)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// otherLoads adds a few weighted and geo apps to every site.
func (r *run) otherLoads(ctx context.Context, plain load) ([]load, error) {
	const most = 25
	weighted, geo, missing := plain, plain, plain
	spread := lab.RoundRobin("weighted")
	spread.Spec.Strategy.Weight = map[string]v1beta1.Weight{"eu": 50, "us": 30, "ap": 20}
	near := lab.App{Name: "geo", Spec: v1beta1.GslbSpec{Strategy: v1beta1.Strategy{Type: v1beta1.StrategyGeoIP}}}
	weighted.name, weighted.apps = "weighted", spread.Times(min(most, r.size()))
	geo.name, geo.apps, geo.option = "geo", near.Times(min(most, r.size())), clientSubnet
	missing.name, missing.apps, missing.rcode = "NXDOMAIN", lab.App{Name: "missing"}.Times(r.size()), "NXDOMAIN"

	loads := []load{weighted, geo, missing}
	if r.name == k8gbName {
		// Its CoreDNS exits on the first query for a geoip host when it has no database.
		loads, geo.apps = []load{weighted, missing}, nil
	}
	added := slices.Concat(weighted.apps, geo.apps)
	if err := r.system.load(ctx, r.sites, added); err != nil {
		return nil, err
	}
	for _, s := range r.sites {
		var local []lab.App
		for _, app := range added {
			local = append(local, lab.App{Name: "localtargets-" + app.Name})
		}
		if err := r.awaitAnswers(ctx, []site{s}, local, s.IngressIP); err != nil {
			return nil, err
		}
	}
	return loads, r.awaitAnswers(ctx, r.sites[:1], geo.apps, r.sites[1].IngressIP)
}
