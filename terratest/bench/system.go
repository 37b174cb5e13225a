package main

import (
	"context"
	"net/netip"

	"golang.org/x/sync/errgroup"

	"portolan.dev/portolan/terratest/lab"
	"portolan.dev/portolan/terratest/lab/process"
)

// system is a load balancer under measurement.
type system interface {
	labOptions() lab.Options
	start(context.Context, *lab.Lab) ([]site, error)
	// stop ends what start began beside the lab, also after an error.
	stop()
	// group is the API group of its Gslbs.
	group() string
	// load creates many apps by the cheapest way, which may interrupt the system. create and remove never do.
	load(context.Context, []site, []lab.App) error
	create(context.Context, site, lab.App) error
	remove(context.Context, site, lab.App) error
	// addReplica keeps the site heard while its nameserver restarts. Its peers would otherwise fail every host over,
	// and their writes would take the CPU that the start is timed on.
	addReplica(context.Context, site) error
}

// site is a site of the lab with the system running in it.
type site struct {
	*lab.Site
	// dns is the nameserver itself, with no load balancer in between.
	dns                    netip.AddrPort
	nameserver, controller program
}

func (s site) programs() []program { return []program{s.nameserver, s.controller} }

// program is one of the two processes of a system.
type program struct {
	*process.Process
	role string
	// pod is nil for k8gb, which therefore gives no readiness, Go metrics or profiles.
	pod *lab.Pod
}

func geoTags() []string { return []string{"eu", "us", "ap"} }

// inParallel calls do for every item, at most limit at a time, and stops at the first error.
func inParallel[T any](ctx context.Context, limit int, items []T, do func(context.Context, T) error) error {
	group, inner := errgroup.WithContext(ctx)
	group.SetLimit(limit)
	for _, item := range items {
		if inner.Err() != nil {
			break
		}
		group.Go(func() error { return do(inner, item) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}
