package controllers_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/api/meta"
)

func TestTheHolderKeepsItsHostUntilItGoes(t *testing.T) {
	t.Parallel()
	older := newTeam(t)
	holder := older.neighbour()
	older.gslb("shop", ref("Ingress", "shop"), roundRobin)
	route := holder.ingress("shop", "127.0.1.2", "shop")
	holder.gslb("shop", ref("Ingress", "shop"), roundRobin)
	held := holder.await("shop", ready, holder.holds("shop"))

	older.ingress("shop", "127.0.1.1", "blog", "shop")
	refused := older.await("shop", is("Ready", false, "HostConflict", older.host("shop")), older.holds("blog"))
	assert.NotContains(t, meta.FindStatusCondition(refused.Status.Conditions, "Ready").Message, holder.namespace)

	holder.remove(route)
	holder.await("shop", is("Ready", false, "RouteNotFound"), holder.holds("shop"))
	older.await("shop", older.holds("blog"))

	holder.remove(held)
	older.await("shop", ready, older.holds("blog", "shop"))
}

func TestAHostThatIsGivenUpPassesOn(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	tm.ingress("shop", "127.0.1.1", "blog", "shop")
	tm.gslb("first", ref("Ingress", "shop"), roundRobin)
	tm.await("first", tm.holds("blog", "shop"))
	tm.gslb("second", ref("Ingress", "shop"), "hosts: [shop.$ZONE]", roundRobin)
	tm.await("second", is("HostsAccepted", false, "HostConflict", "the Gslb first"), tm.holds())

	tm.gslb("first", ref("Ingress", "shop"), "hosts: [blog.$ZONE]", roundRobin)
	tm.await("second", ready, tm.holds("shop"))
	tm.await("first", ready, tm.holds("blog"))
}

func TestOwnersAtStartUp(t *testing.T) {
	tm := newTeam(t)
	tm.gslb("older", ref("Ingress", "late"), roundRobin)
	tm.ingress("kept", "127.0.1.1", "kept")
	tm.gslb("younger", ref("Ingress", "kept"), roundRobin)
	tm.await("younger", tm.holds("kept"))

	const claimants = 12
	restart(t, func() {
		tm.ingress("late", "127.0.1.2", "kept")
		tm.ingress("free", "127.0.1.3", "free")
		for i := range claimants {
			tm.gslb(fmt.Sprintf("new%02d", i), ref("Ingress", "free"), roundRobin)
		}
	})
	tm.await("older", is("Ready", false, "HostConflict", "younger"))
	tm.await("new00", ready, tm.holds("free"))
	for i := 1; i < claimants; i++ {
		tm.await(fmt.Sprintf("new%02d", i), is("Ready", false, "HostConflict", "new00"), tm.holds())
	}
}
