package k8gb_test

import (
	"fmt"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"portolan.dev/portolan/terratest/k8gb"
	"portolan.dev/portolan/terratest/lab"
	"portolan.dev/portolan/terratest/lab/labtest"
)

// requeue stands in for k8gb's 30 s and 300 s, which the test would otherwise wait for at every step.
const requeue = time.Second

var (
	prefersEU = lab.App{Name: "prefers-eu"}
	prefersUS = lab.App{Name: "prefers-us"}
	shared    = lab.App{Name: "shared"}
)

// manifests has one of each way to use k8gb.
func manifests(static netip.Addr) string {
	return k8gb.Backend(prefersEU) + k8gb.Gslb("k8gb.io", prefersEU, "{type: failover, primaryGeoTag: eu}") +
		k8gb.Backend(prefersUS) + k8gb.Gslb("k8gb.absa.oss", prefersUS, "{type: failover, primaryGeoTag: us}") +
		k8gb.Backend(shared) + fmt.Sprintf(`
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: %[1]s, namespace: %[2]s, annotations: {k8gb.io/strategy: roundRobin}}
spec: {rules: %[3]s}
---
apiVersion: externaldns.k8s.io/v1alpha1
kind: DNSEndpoint
metadata: {name: static, namespace: %[2]s, labels: {k8gb.io/dnstype: local}}
spec: {endpoints: [{dnsName: static.%[4]s, recordType: A, recordTTL: 30, targets: [%[5]s]}]}
`, shared.Name, lab.AppNamespace, k8gb.Rules(shared), lab.Zone, static)
}

// fleet is two sites, each served by k8gb or by Portolan. The test plays the parent zone.
type fleet struct {
	*lab.Lab
	test    *testing.T
	k8gb    map[string]*k8gb.Site
	healthy answers
}

func TestRealK8gb(t *testing.T) {
	if err := k8gb.Available(); err != nil {
		t.Skip(err)
	}
	f := &fleet{Lab: startWithoutPortolan(t, "eu", "us"), test: t, k8gb: map[string]*k8gb.Site{}}
	eu, us := f.Site("eu"), f.Site("us")
	f.healthy = answers{
		prefersEU.Host(): {eu.IngressIP}, prefersUS.Host(): {us.IngressIP},
		shared.Host(): {eu.IngressIP, us.IngressIP}, "static." + lab.Zone: {eu.Address(20)},
	}
	for _, site := range f.Sites {
		f.Resolver.Set(k8gb.Nameserver(site.Tag), k8gb.Address(f.Lab, site).Addr())
	}
	for _, site := range f.Sites {
		f.startK8gb(t, site, true)
		require.NoError(t, site.Apply(t.Context(), manifests(eu.Address(20))))
	}
	f.waitFor(t, f.healthy)

	step := func(name string, run func(t *testing.T)) {
		if !t.Run(name, run) {
			t.FailNow()
		}
	}
	step("eu switches", func(t *testing.T) { underQueries(t, f.Lab, f.healthy, func() { f.takeOver(t, eu) }) })
	step("Portolan in eu and k8gb in us", func(t *testing.T) {
		waitForProtocol(t, eu, "Polled")
		f.failEachSite(t)
	})
	step("us switches", func(t *testing.T) {
		underQueries(t, f.Lab, f.healthy, func() {
			f.takeOver(t, us)
			waitForProtocol(t, eu, "Report")
		})
	})
	step("eu goes back", func(t *testing.T) {
		underQueries(t, f.Lab, f.healthy, func() {
			f.goBack(t, eu)
			waitForProtocol(t, us, "Polled")
		})
	})
	step("k8gb in eu and Portolan in us", f.failEachSite)
}

func waitForProtocol(t *testing.T, site *lab.Site, protocol string) {
	t.Helper()
	waitForOutput(t, site, "Heard "+protocol, "get", "gslbzone", lab.Zone, "-o", "jsonpath={.status.peers[0].state} {.status.peers[0].protocol}")
}

func (f *fleet) startK8gb(t *testing.T, site *lab.Site, externalDNS bool) {
	running, err := k8gb.Start(t.Context(), f.Lab, site, k8gb.Options{Requeue: requeue, ExternalDNS: externalDNS})
	f.test.Cleanup(running.Stop)
	require.NoError(t, err)
	f.k8gb[site.Tag] = running
}

// waitFor waits until both sites give these answers.
func (f *fleet) waitFor(t *testing.T, want answers) {
	t.Helper()
	for _, site := range f.Sites {
		server, err := nameserver(t.Context(), f.Lab, site.Tag)
		require.NoError(t, err)
		labtest.Eventually(t, func() error { return want.check(t.Context(), server) })
	}
}

func (f *fleet) takeOver(t *testing.T, site *lab.Site) {
	before := ingresses(t, site)
	follow(t, f.Lab, site, stepConvert)
	follow(t, f.Lab, site, stepProtect)
	require.NoError(t, f.k8gb[site.Tag].Reconfigure(k8gb.Options{Requeue: requeue}))
	startPortolan(t, f.Lab, site, true)
	labtest.Eventually(t, func() error { return f.healthy.check(t.Context(), site.DNS.Address()) })
	follow(t, f.Lab, site, stepInstall)
	f.moveGlue(t, site, lab.Namespace, site.DNS.Address().Addr())
	require.Contains(t, follow(t, f.Lab, site, stepUninstall), "uninstalled")
	f.k8gb[site.Tag].Stop()
	delete(f.k8gb, site.Tag)
	collectGarbage(t, site, "k8gb.io")
	require.Equal(t, before, ingresses(t, site))
	outlastAPass()
}

func (f *fleet) goBack(t *testing.T, site *lab.Site) {
	before := ingresses(t, site)
	follow(t, f.Lab, site, backInstall)
	f.startK8gb(t, site, false)
	running := f.k8gb[site.Tag]
	labtest.Eventually(t, func() error { return f.healthy.check(t.Context(), running.DNS) })
	startPortolan(t, f.Lab, site, false)
	follow(t, f.Lab, site, backDelegate)
	require.NoError(t, running.Reconfigure(k8gb.Options{Requeue: requeue, ExternalDNS: true}))
	f.moveGlue(t, site, k8gb.Namespace, running.DNS.Addr())
	stopPortolan(site)
	follow(t, f.Lab, site, backRemove)
	collectGarbage(t, site, "portolan.dev")
	require.Equal(t, before, ingresses(t, site))
	outlastAPass()
}

// moveGlue waits until a DNSEndpoint gives the site's nameserver its new address, publishes that as external-dns
// would, and waits until the other site has it.
func (f *fleet) moveGlue(t *testing.T, site *lab.Site, namespace string, address netip.Addr) {
	name := k8gb.Nameserver(site.Tag)
	waitForOutput(t, site, address.String(), "get", "dnsendpoints", "-n", namespace, "-l", "k8gb.io/dnstype=extdns",
		"-o", fmt.Sprintf(`jsonpath={.items[*].spec.endpoints[?(@.dnsName=="%s")].targets[*]}`, name))
	f.Resolver.Set(name, address)
	for _, other := range f.Sites {
		if other != site {
			waitForOutput(t, other, address.String(), "get", "zonedelegations", "-o", fmt.Sprintf(`jsonpath={.items[0].status.dnsServers[?(@.name=="%s")].address}`, name))
		}
	}
	outlastAPass()
}

// outlastAPass is the guide's wait. It also keeps the queries going until a fault would have reached the other site.
func outlastAPass() { time.Sleep(5 * requeue) }

func (f *fleet) failEachSite(t *testing.T) {
	for i, site := range f.Sites {
		other := []netip.Addr{f.Sites[1-i].IngressIP}
		for _, ready := range []bool{false, true} {
			for _, app := range []lab.App{prefersEU, prefersUS, shared} {
				require.NoError(t, site.SetReady(t.Context(), app, ready))
			}
			if ready {
				f.waitFor(t, f.healthy)
			} else {
				f.waitFor(t, answers{prefersEU.Host(): other, prefersUS.Host(): other, shared.Host(): other})
			}
		}
	}
}
