package controllers_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const tls = "tls: [{secretName: cert}]"

func embed(fields string) string { return "ingress: {" + fields + "}" }

func controlledBy(owner metav1.Object) func(*assert.CollectT, *networkingv1.Ingress) {
	return func(c *assert.CollectT, ingress *networkingv1.Ingress) {
		assert.True(c, metav1.IsControlledBy(ingress, owner), "%v", ingress.OwnerReferences)
	}
}

// catchUp returns once the controller has seen the earlier changes to Gslbs and to generated Ingresses.
// Each kind arrives in order, but one may overtake the other.
func (tm team) catchUp() {
	tm.Helper()
	tm.gslb("marker", embed(rules("marker")), roundRobin)
	tm.await("marker", tm.holds("marker"))
}

func TestEmbeddedIngressIsKeptAsTheGslbSays(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	tm.app("web", true)
	gslb := tm.gslb("shop", embed(rules("blog", "shop")+", "+tls), "resourceRef: {}", roundRobin)
	ingress := tm.awaitIngress("shop", controlledBy(gslb))
	tm.await("shop", is("Ready", false, "NoAddress"), tm.holds("blog", "shop"))
	tm.expose(ingress, "127.0.1.1")
	tm.await("shop", ready, tm.records("shop", "127.0.1.1"))

	tm.patch(ingress, "{metadata: {labels: {theirs: a}, annotations: {theirs: b}}, spec: {ingressClassName: theirs}}")
	tm.patch(gslb, "{metadata: {annotations: {cert-manager.io/issuer: ca, kubectl.kubernetes.io/last-applied-configuration: '{}'}}}")
	tm.gslb("shop", embed(rules("shop")), roundRobin)
	tm.await("shop", ready, tm.holds("shop"))
	ingress = tm.awaitIngress("shop", nil)
	assert.Empty(t, ingress.Spec.TLS)
	assert.Equal(t, "a", ingress.Labels["theirs"])
	assert.Equal(t, new("theirs"), ingress.Spec.IngressClassName)
	assert.Subset(t, ingress.Annotations, map[string]string{"theirs": "b", "cert-manager.io/issuer": "ca"})
	assert.NotContains(t, ingress.Annotations, "kubectl.kubernetes.io/last-applied-configuration")

	tm.patch(ingress, "{spec: {"+rules("drift")+"}}")
	tm.awaitIngress("shop", func(c *assert.CollectT, ingress *networkingv1.Ingress) {
		assert.Equal(c, tm.host("shop"), ingress.Spec.Rules[0].Host)
	})

	tm.remove(ingress)
	assert.NotEqual(t, ingress.UID, tm.awaitIngress("shop", controlledBy(gslb)).UID)
}

func TestUnrelatedIngressIsLeftAlone(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	theirs := tm.ingress("shop", "127.0.1.1", "theirs")
	gslb := tm.gslb("shop", embed(rules("shop")), roundRobin)
	tm.await("shop", is("Ready", false, "NameTaken"), tm.holds())
	assert.Equal(t, theirs.GetResourceVersion(), tm.awaitIngress("shop", nil).ResourceVersion)

	tm.remove(theirs)
	tm.awaitIngress("shop", controlledBy(gslb))
}

func TestIngressThatLostItsOwnerIsAdopted(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	lost := tm.gslb("shop", embed(rules("shop")), roundRobin)
	ingress := tm.awaitIngress("shop", controlledBy(lost))
	tm.expose(ingress, "127.0.1.1")
	tm.remove(lost)
	// A controller that still knew the Gslb would put the owner back.
	tm.catchUp()
	tm.patch(ingress, "{metadata: {ownerReferences: null}}")

	restored := tm.gslb("shop", embed(rules("shop")), roundRobin)
	tm.await("shop", ready, exposes("127.0.1.1"))
	assert.Equal(t, ingress.UID, tm.awaitIngress("shop", controlledBy(restored)).UID)
}

func TestRefusedIngressIsACondition(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	tm.gslb("shop", embed(rules("not_valid")), roundRobin)
	tm.await("shop", is("Stalled", true, "ApplyFailed", "not_valid"))

	tm.gslb("shop", embed(rules("shop")), roundRobin)
	tm.expose(tm.awaitIngress("shop", nil), "127.0.1.1")
	tm.await("shop", ready)

	tm.gslb("shop", embed(rules("not_valid")), roundRobin)
	tm.await("shop", is("Stalled", true, "ApplyFailed"), tm.holds("shop"), exposes("127.0.1.1"))
}

func TestAReferenceEndsTheEmbedding(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	gslb := tm.gslb("shop", embed(rules("shop")), roundRobin)
	ingress := tm.awaitIngress("shop", controlledBy(gslb))
	tm.expose(ingress, "127.0.1.1")

	tm.gslb("shop", ref("Ingress", "shop"), roundRobin)
	tm.awaitIngress("shop", func(c *assert.CollectT, ingress *networkingv1.Ingress) { assert.Empty(c, ingress.OwnerReferences) })
	tm.await("shop", ready, exposes("127.0.1.1"))

	tm.gslb("shop", embed(rules("shop")), roundRobin)
	assert.Equal(t, ingress.UID, tm.awaitIngress("shop", controlledBy(gslb)).UID, "a revert takes the Ingress back")

	tm.gslb("shop", embed(rules("shop")), ref("Ingress", "other"), roundRobin)
	tm.await("shop", is("Ready", false, "RouteNotFound"))
	tm.awaitIngress("shop", nil)

	tm.ingress("other", "127.0.1.2", "shop")
	tm.await("shop", ready, exposes("127.0.1.2"))
	tm.awaitGone(ingress)
}

// createIngress writes an Ingress by a plain create, as k8gb and kubectl's client-side apply do.
func (tm team) createIngress(manager, owner, spec string) client.Object {
	tm.Helper()
	ingress := tm.parse(`{apiVersion: networking.k8s.io/v1, kind: Ingress, spec: {%s},
		metadata: {name: shop, annotations: {nginx/setting: kept}, ownerReferences: [{%s, kind: Gslb, name: shop, controller: true}]}}`, spec, owner)
	require.NoError(tm, cluster.Client.Create(tm.Context(), ingress, client.FieldOwner(manager)))
	tm.expose(ingress, "127.0.1.1")
	return ingress
}

func TestIngressOfK8gbIsAdoptedInPlace(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	old := tm.createIngress("k8gb", "apiVersion: k8gb.io/v1beta1, uid: forerunner", rules("shop")+", "+tls)
	// The Event is for an Ingress that the controller knew of.
	tm.catchUp()
	gslb := tm.gslb("shop", embed(rules("shop")), roundRobin)
	tm.await("shop", ready, exposes("127.0.1.1"))
	tm.awaitEvent("Normal", "Adopted", "Ingress/shop")

	tm.gslb("shop", embed(rules("blog", "shop")), roundRobin)
	tm.await("shop", ready, tm.holds("blog", "shop"))
	ingress := tm.awaitIngress("shop", controlledBy(gslb))
	assert.Equal(t, old.GetUID(), ingress.UID)
	assert.Empty(t, ingress.Spec.TLS, "what k8gb wrote in the spec is ours to remove")
	assert.Equal(t, "kept", ingress.Annotations["nginx/setting"])
	assert.Contains(t, ingress.OwnerReferences, metav1.OwnerReference{APIVersion: "k8gb.io/v1beta1", Kind: "Gslb", Name: "shop", UID: "forerunner"})
}

func TestFieldsSharedWithAnEarlierWriterCanBeRemoved(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	gslb := tm.gslb("shop", ref("Ingress", "none"), roundRobin)
	tm.createIngress("kubectl-client-side-apply", "apiVersion: portolan.dev/v1beta1, uid: "+string(gslb.GetUID()), rules("shop")+", "+tls)
	tm.gslb("shop", embed(rules("shop")+", "+tls), roundRobin)
	tm.await("shop", ready)

	tm.gslb("shop", embed(rules("shop")), roundRobin)
	tm.await("shop", ready)
	ingress := tm.awaitIngress("shop", nil)
	assert.Empty(t, ingress.Spec.TLS)
	assert.Equal(t, "kept", ingress.Annotations["nginx/setting"])
}
