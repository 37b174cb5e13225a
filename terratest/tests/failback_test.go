package tests

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"portolan.dev/portolan/api/v1beta1"
	"portolan.dev/portolan/terratest/lab"
)

func (f *fleet) failbackHolds(t *testing.T) {
	const delay = 6 * time.Second
	manual, delayed := lab.Failover("manual", "eu", "us", "ap"), lab.Failover("delayed", "eu", "us", "ap")
	manual.Spec.Strategy.Failback = &v1beta1.Failback{Mode: v1beta1.FailbackManual}
	delayed.Spec.Strategy.Failback = &v1beta1.Failback{DelaySeconds: int32(delay.Seconds())}
	f.deleteAfterwards(t, manual, delayed)

	// A first rollout that reaches the standby first holds nobody.
	require.NoError(t, f.us.CreateApps(t.Context(), manual, delayed))
	f.expect(t, manual, f.us)
	f.expect(t, delayed, f.us)
	for _, site := range at(f.eu, f.ap) {
		require.NoError(t, site.CreateApps(t.Context(), manual, delayed))
	}
	for _, app := range []lab.App{manual, delayed} {
		f.expect(t, app, f.eu)
		expectState(t, f.us, app, "eu", v1beta1.SiteHealthy)
	}

	f.eu.Kill()
	for _, app := range []lab.App{manual, delayed} {
		expectAt(t, at(f.us, f.ap), app, f.us)
		expectStatus(t, f.us, app.Key(), "a hold", func(status v1beta1.GslbStatus) bool { return len(status.Holds) == 1 })
	}

	// The site that holds restarts, and then eu comes back with a status that still says Healthy.
	f.us.Controllers[0].Stop()
	start(t, f.us.Controllers[0])
	require.NoError(t, f.eu.StartControlPlane(t.Context()))
	manualWatch := watchSites(t, f.Sites, manual, f.us)
	returned := time.Now()
	require.NoError(t, f.eu.Start(t.Context()))
	f.expect(t, f.canary, f.eu)
	require.NoError(t, f.WaitForAnswer(t.Context(), delayed.Host(), f.eu.IngressIP))
	assert.GreaterOrEqual(t, time.Since(returned), delay)
	t.Logf("with a delay of %s, eu had its traffic back %s after it was started", delay, since(returned))

	// Only the stored status is left to remember the hold.
	for _, site := range f.Sites {
		for _, pod := range site.Nameservers {
			pod.Kill()
		}
	}
	require.NoError(t, f.EachSite(t.Context(), (*lab.Site).StartPortolan))
	f.expect(t, manual, f.us)
	held := expectState(t, f.ap, manual, "eu", v1beta1.SiteHeld)
	manualWatch.neverWrong(t)

	// A held site serves when no other can, and is still held afterwards.
	setReady(t, f.ap, false, manual)
	expectState(t, f.us, manual, "ap", v1beta1.SiteUnhealthy)
	setReady(t, f.us, false, manual)
	f.expect(t, manual, f.eu)
	setReady(t, f.us, true, manual)
	f.expect(t, manual, f.us)

	require.NotEmpty(t, held.HoldIDs)
	held = expectState(t, f.ap, manual, "eu", v1beta1.SiteHeld)
	patchGslb(t, f.ap, manual, lab.Values{"metadata": lab.Values{"annotations": lab.Values{
		v1beta1.AnnotationFailback: strings.Join(held.HoldIDs, ","),
	}}})
	f.expect(t, manual, f.eu)
}
