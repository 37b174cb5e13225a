package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"portolan.dev/portolan/api/v1beta1"
	"portolan.dev/portolan/terratest/lab"
)

// clientSubnet is the EDNS option for 10.2.0.0/24.
const clientSubnet = "8:000118000a0200"

// turns is how often each load runs in one repeat. Short runs in turns cancel more noise than long ones.
const turns = 3

// comparison is a target for the cost of one load against that of another.
type comparison struct {
	measure  string
	of, base load
	limit    float64
}

// query measures CPU time per query, beside whatever the stage compares it with.
func (r *run) query(ctx context.Context) error {
	switch r.stage {
	case medium:
		loads, err := r.otherLoads(ctx, r.plainLoad())
		if err != nil {
			return err
		}
		var comparisons []comparison
		for _, l := range loads {
			// As many names on both sides, so that both get as much from the cache.
			base := r.plainLoad()
			if len(l.apps) < len(base.apps) {
				base.name, base.apps = "few", base.apps[:len(l.apps)]
			}
			comparisons = append(comparisons, comparison{"CPU per " + l.name + " answer, against a plain one", l, base, 1.5})
		}
		return r.compareCosts(ctx, comparisons...)
	case large:
		// A second lab of the small size: the machine's speed has drifted since this one had that size.
		beside := &run{options: r.options, name: r.name, progress: r.progress, started: r.started, stage: small}
		return beside.inLab(ctx, func(ctx context.Context) error {
			if err := errors.Join(beside.grow(ctx), beside.settle(ctx)); err != nil {
				return err
			}
			few := beside.plainLoad()
			few.name = "small"
			measure := fmt.Sprintf("CPU per query, %s hosts against %s", count(r.size()), count(beside.size()))
			return r.compareCosts(ctx, comparison{measure, r.plainLoad(), few, 1.1})
		})
	default:
		return r.compareCosts(ctx)
	}
}

func (r *run) plainLoad() load {
	return load{name: "plain", server: r.primary().nameserver.Process, address: r.primary().dns, apps: r.apps, rcode: "NOERROR"}
}

// compareCosts lets the loads take turns, so that a slow spell of the machine hits them all.
func (r *run) compareCosts(ctx context.Context, comparisons ...comparison) error {
	gdnsd, err := r.startGdnsd(ctx)
	defer gdnsd.server.Kill()
	if err != nil {
		return err
	}
	plain := r.plainLoad()
	loads := []load{gdnsd, plain}
	if r.stage == medium {
		measure := fmt.Sprintf("CPU per query, %s hosts, against gdnsd", count(r.size()))
		comparisons = slices.Insert(comparisons, 0, comparison{measure, plain, gdnsd, 1.25})
	}
	for _, c := range comparisons {
		for _, l := range []load{c.of, c.base} {
			if !slices.ContainsFunc(loads, func(other load) bool { return other.name == l.name }) {
				loads = append(loads, l)
			}
		}
	}
	if err := r.settle(ctx); err != nil {
		return err
	}
	costs, rates := map[string][]float64{}, map[string][]float64{}
	for range r.repeats * turns {
		for _, l := range loads {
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
	for _, c := range comparisons {
		r.judgeRatio(c.measure, medianRatio(costs[c.of.name], costs[c.base.name]), c.limit)
	}

	for _, l := range loads {
		if l.server != plain.server {
			continue
		}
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
