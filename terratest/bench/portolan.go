package main

import (
	"context"
	"slices"

	"portolan.dev/portolan/api/v1beta1"
	"portolan.dev/portolan/terratest/lab"
)

const portolanName = "portolan"

type portolan struct{}

func (portolan) labOptions() lab.Options {
	// The subnet of us holds both the client subnet of the geo load and the address that its check comes from.
	subnets := map[any][]string{"eu": {"10.1.0.0/16"}, "us": {"10.2.0.0/16", "127.0.0.0/8"}, "ap": {"10.3.0.0/16"}}
	return lab.Options{
		Sites: geoTags(),
		// The lab turns the status page on, and the chart does not.
		Values: lab.Values{"statusPage": lab.Values{"enabled": false}},
		SiteValues: func(s *lab.Site) lab.Values {
			zone := s.ZoneValues()
			for _, peer := range zone["peers"].([]lab.Values) {
				peer["subnets"] = subnets[peer["geoTag"]]
			}
			return lab.Values{"zones": []lab.Values{zone}}
		},
	}
}

func (portolan) start(_ context.Context, l *lab.Lab) ([]site, error) {
	var sites []site
	for _, s := range l.Sites {
		// Apps write their own EndpointSlices and own nothing, so it would only decode every write.
		s.ControllerManager.Kill()
		nameserver, controller := s.Nameservers[0], s.Controllers[0]
		sites = append(sites, site{
			Site: s, dns: nameserver.DNS(),
			nameserver: program{nameserver.Process, "nameserver", nameserver}, controller: program{controller.Process, "controller", controller},
		})
	}
	return sites, nil
}

func (portolan) stop() {}

func (portolan) group() string { return v1beta1.GroupVersion.Group }

// load stops the controller meanwhile, which saves the status write of each Gslb whose Ingress has no address yet.
func (portolan) load(ctx context.Context, sites []site, apps []lab.App) error {
	const shares = 4
	return inParallel(ctx, len(sites), sites, func(ctx context.Context, s site) error {
		s.controller.Stop()
		chunks := slices.Collect(slices.Chunk(apps, len(apps)/shares+1))
		err := inParallel(ctx, shares, chunks, func(ctx context.Context, chunk []lab.App) error { return s.CreateApps(ctx, chunk...) })
		if err != nil {
			return err
		}
		return s.StartPortolan(ctx)
	})
}

func (portolan) create(ctx context.Context, s site, app lab.App) error { return s.CreateApps(ctx, app) }

func (portolan) remove(ctx context.Context, s site, app lab.App) error { return s.DeleteApps(ctx, app) }

func (portolan) addReplica(ctx context.Context, s site) error {
	if err := s.Upgrade(ctx, lab.Values{"nameserver": lab.Values{"replicas": 2}}); err != nil {
		return err
	}
	return s.StartPortolan(ctx)
}
