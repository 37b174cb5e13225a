package controllers_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"portolan.dev/portolan/api/v1beta1"
)

func TestStatusFollowsEveryLinkOfTheChain(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	tm.gslb("shop", ref("Ingress", "shop"), roundRobin)
	tm.await("shop", is("Ready", false, "RouteNotFound", "Ingress/shop"), is("Reconciling", true, "RouteNotFound"), tm.holds())
	tm.awaitEvent("Warning", "RouteNotFound", "Ingress/shop")

	ingress := tm.ingress("shop", "127.0.1.1", "shop")
	tm.await("shop", ready, tm.health("shop", v1beta1.NotFound), is("Healthy", false, "ServiceNotFound"))

	tm.app("web", true)
	gslb := tm.await("shop", ready, is("Healthy", true, "Healthy"), is("PolicyAgreed", true, "Agreed"), lacks("Degraded"), tm.records("shop", "127.0.1.1"))
	assert.Equal(t, "eu", gslb.Status.GeoTag)
	assert.Equal(t, "eu", gslb.Status.Serving)
	assert.Equal(t, []v1beta1.ServiceReference{{Namespace: tm.namespace, Name: "web", Port: "80"}}, gslb.Status.Servers[0].Services)

	history := tm.history(gslb)
	tm.app("web", false)
	gslb = tm.await("shop", ready, tm.health("shop", v1beta1.Unhealthy), tm.records("shop"))
	assert.Len(t, history(gslb), 1, "health and the mirror change in one write")
	tm.awaitEvent("Warning", "NoHealthySite", "NoReadyEndpoints")

	tm.app("web", true)
	tm.expose(ingress, "::1", "127.0.1.2")
	tm.await("shop", tm.records("shop", "127.0.1.2", "::1"))

	tm.remove(ingress)
	gslb = tm.await("shop", is("Resolved", false, "RouteNotFound"), tm.holds("shop"), tm.health("shop", v1beta1.NotFound), exposes(), tm.records("shop"))
	assert.EqualValues(t, 1, gslb.Generation, "the spec is never written")
}

func TestLabelsMustMatchOneObject(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	tm.app("web", true)
	tm.ingress("blue", "127.0.1.1", "shop")
	tm.gslb("shop", "resourceRef: {ingress: {matchLabels: {app: shop}}}", roundRobin)
	tm.await("shop", ready, exposes("127.0.1.1"))

	green := tm.ingress("green", "127.0.1.2", "shop")
	tm.await("shop", is("Ready", false, "SeveralMatches", "blue, green"), tm.holds("shop"))

	tm.patch(green, "{metadata: {labels: {app: other}}}")
	tm.await("shop", ready, exposes("127.0.1.1"))
}

func TestNamespaceFence(t *testing.T) {
	t.Parallel()
	victim := newTeam(t)
	victim.ingress("secret", "127.0.9.9", "secret")
	tm := victim.neighbour()
	tm.gslb("by-name", "resourceRef: {kind: Ingress, name: secret, namespace: "+victim.namespace+"}", roundRobin)
	tm.gslb("by-labels", "resourceRef: {kind: Ingress, matchLabels: {app: shop}}", roundRobin)

	for _, gslb := range []*v1beta1.Gslb{
		tm.await("by-name", is("Stalled", true, "ForeignNamespace"), lacks("Reconciling")),
		tm.await("by-labels", is("Ready", false, "RouteNotFound")),
	} {
		status, err := json.Marshal(gslb.Status)
		require.NoError(t, err)
		assert.NotContains(t, string(status), "127.0.9.9")
		assert.NotContains(t, string(status), victim.namespace)
	}
}

func TestLoadBalancerServiceTakesItsHostFromTheGslb(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	tm.app("web", true)
	service := tm.apply("{apiVersion: v1, kind: Service, metadata: {name: db}, spec: {type: LoadBalancer, ports: [{name: http, port: 80}]}}")
	tm.expose(service, "127.0.1.1")
	gslb := tm.gslb("db", ref("Service", "db"), roundRobin)
	tm.await("db", is("Ready", false, "NoHosts"))

	tm.patch(gslb, "{metadata: {annotations: {k8gb.io/hostname: DB.$ZONE., k8gb.io/exposed-ip-addresses: 127.0.1.7}}}")
	tm.await("db", ready, tm.holds("db"), exposes("127.0.1.7"))
}

func TestZoneEditsTakeEffect(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	tm.remove(tm.setZone("{}"))
	tm.ingress("shop", "127.0.1.1", "pay", "shop")
	tm.gslb("shop", ref("Ingress", "shop"), roundRobin)
	tm.await("shop", is("Ready", false, "HostOutsideZones"), tm.holds())

	tm.setZone("{}")
	tm.await("shop", ready, tm.holds("pay", "shop"))

	tm.setZone("{bindings: [{hosts: [pay.$ZONE], namespaces: [bank]}]}")
	tm.await("shop", is("HostsAccepted", false, "HostBound", tm.host("pay")), tm.holds("shop"))
}

func TestAStatusWrittenByOthersIsRepaired(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	tm.ingress("shop", "127.0.1.1", "shop")
	tm.gslb("shop", ref("Ingress", "shop"), roundRobin)
	gslb := tm.await("shop", ready)

	tm.setStatus(gslb, "{servers: [{host: bank.$ZONE, exposedIps: [127.0.6.6]}]}")
	tm.await("shop", tm.holds("shop"))
}

func TestQuickChangesEndInTheLastState(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	tm.app("web", true)
	ingress := tm.ingress("shop", "127.0.1.1", "shop")
	gslb := tm.gslb("shop", ref("Ingress", "shop"), roundRobin)
	tm.await("shop", ready)
	for range 10 {
		tm.expose(ingress, "127.0.1.2")
		tm.patch(gslb, "{metadata: {annotations: {note: a}}}")
		tm.expose(ingress, "127.0.1.1")
		tm.patch(gslb, "{metadata: {annotations: {note: b}}}")
	}
	tm.app("web", false)
	tm.await("shop", exposes("127.0.1.1"), tm.health("shop", v1beta1.Unhealthy))
}
