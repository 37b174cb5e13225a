package gatewayapi_test

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"portolan.dev/portolan/refresolver"
	"portolan.dev/portolan/refresolver/gatewayapi"
	"portolan.dev/portolan/refresolver/resolvertest"
)

// The suite is a module of its own. Only its manifests are used, so it is pinned here and not in go.mod.
const (
	conformanceModule = "sigs.k8s.io/gateway-api/conformance@v1.6.3"
	conformanceSum    = "h1:UxhSb1GrDsyl+PdKe3g8a/BFWgP6hzy2PPFmZRgqeMQ="
)

// TestConformance runs the manifests of the Gateway API's conformance suite. The expectations restate
// which requests its tests want served. Every status says yes, so each refusal is the resolver's own.
func TestConformance(t *testing.T) {
	suite := conformanceFolder(t)

	for file, want := range map[string]map[string][]string{
		"httproute-hostname-intersection": {
			"specific-host-matches-listener-specific-host": {"very.specific.com"},
			"specific-host-matches-listener-wildcard-host": {"bar.wildcard.io", "foo.bar.wildcard.io", "foo.wildcard.io"},
			"wildcard-host-matches-listener-specific-host": {"very.specific.com"},
			"wildcard-host-matches-listener-wildcard-host": {"*.anotherwildcard.io"},
			"no-intersecting-hosts":                        nil,
			"httproute-hostname-intersection-all":          {"first.com", "second.com", "sub.first.com", "sub.second.com"},
		},
		"tlsroute-hostname-intersection": {
			"tlsroute-more-specific-wc-hostname-x-1": {"abc.example.com"},
			"tlsroute-exact-hostname-x-2":            {"abc.example.com"},
			"tlsroute-less-specific-wc-hostname-x-2": {"*.example.com"},
			"tlsroute-exact-hostname-x-3":            {"abc.example.com"},
			"tlsroute-more-specific-wc-hostname-x-3": {"*.example.com"},
			"tlsroute-exact-hostname-x-4":            {"abc.example.com"},
			"tlsroute-less-specific-wc-hostname-x-4": {"*.com"},
		},
		"httproute-listener-hostname-matching": {"backend-v1": {"bar.com"}, "backend-v2": {"foo.bar.com"}, "backend-v3": {"*.bar.com", "*.foo.com"}},
		"grpcroute-listener-hostname-matching": {"backend-v1": {"bar.com"}, "backend-v2": {"foo.bar.com"}, "backend-v3": {"*.bar.com", "*.foo.com"}},
		"httproute-cross-namespace":            {"cross-namespace": {""}},
	} {
		t.Run(file, func(t *testing.T) {
			got := map[string][]string{}
			for name, result := range resolveAll(t, suite, file) {
				got[name] = servedHosts(result)
			}
			assert.Equal(t, want, got)
		})
	}

	const granted, denied = refresolver.ServiceBackend, refresolver.BrokenBackend
	for file, want := range map[string][]refresolver.BackendType{
		"httproute-reference-grant":                               {granted},
		"tcproute-reference-grant":                                {granted},
		"udproute-reference-grant":                                {granted},
		"httproute-partially-invalid-via-invalid-reference-grant": {denied, granted},
		"httproute-invalid-reference-grant":                       {denied},
		"tlsroute-invalid-reference-grant":                        {denied},
		"httproute-invalid-cross-namespace-backend-ref":           {denied},
		"tcproute-invalid-cross-namespace-backend-ref":            {denied},
		"udproute-invalid-cross-namespace-backend-ref":            {denied},
	} {
		t.Run(file, func(t *testing.T) {
			var got []refresolver.BackendType
			for _, result := range resolveAll(t, suite, file) {
				require.Len(t, servedHosts(result), 1)
				for _, backend := range result.Servers[0].Backends {
					got = append(got, backend.Type)
				}
			}
			assert.Equal(t, want, got)
		})
	}

	for _, file := range []string{
		"httproute-disallowed-kind",
		"httproute-invalid-cross-namespace-parent-ref",
		"httproute-invalid-parentref-not-matching-listener-port",
		"httproute-invalid-parentref-not-matching-section-name",
		"httproute-invalid-parentref-section-name-not-matching-port",
		"tcproute-invalid-non-tcp-listener",
		"tlsroute-invalid-no-matching-listener",
		"tlsroute-invalid-no-matching-listener-hostname",
		"udproute-not-allowed-by-listeners",
	} {
		t.Run(file, func(t *testing.T) {
			for name, result := range resolveAll(t, suite, file) {
				require.Empty(t, servedHosts(result), name)
				problem := result.Problem
				if problem == nil {
					problem = result.Servers[0].Problem
				}
				assert.Contains(t, []string{"NotAllowedByListeners", "NoMatchingListener", "NoMatchingListenerHostname"}, problem.Reason, name)
			}
		})
	}
}

func conformanceFolder(t *testing.T) string {
	download := exec.CommandContext(t.Context(), "go", "mod", "download", "-json", conformanceModule)
	download.Dir = t.TempDir()
	out, err := download.Output()
	require.NoError(t, err, "%s", out)
	var module struct{ Dir, Sum string }
	require.NoError(t, json.Unmarshal(out, &module))
	require.Equal(t, conformanceSum, module.Sum)
	return module.Dir
}

func servedHosts(result refresolver.Result) []string {
	var hosts []string
	for _, server := range result.Servers {
		if server.Problem == nil {
			hosts = append(hosts, server.Host)
		}
	}
	return hosts
}

func resolveAll(t *testing.T, suite, file string) map[string]refresolver.Result {
	read := programmed{resolvertest.Load(t, filepath.Join(suite, "base/manifests.yaml"), filepath.Join(suite, "tests", file+".yaml"))}
	results := map[string]refresolver.Result{}
	for _, resolver := range gatewayapi.Resolvers() {
		routes, err := read.List(resolver.Kind(), "", labels.Everything())
		require.NoError(t, err)
		for _, route := range routes {
			acceptEverywhere(t, route)
			results[route.GetName()], err = resolver.Resolve(read, route)
			require.NoError(t, err)
		}
	}
	require.NotEmpty(t, results)
	return results
}

// programmed gives every Gateway the status of one that works.
type programmed struct{ refresolver.Reader }

func (p programmed) Get(kind refresolver.Kind, namespace, name string) (refresolver.Object, error) {
	object, err := p.Reader.Get(kind, namespace, name)
	if gateway, ok := object.(*gatewayv1.Gateway); ok {
		gateway.Status.Conditions = []metav1.Condition{{Type: "Programmed", Status: metav1.ConditionTrue}}
	}
	return object, err
}

// acceptEverywhere goes through JSON, in which all route kinds look alike.
func acceptEverywhere(t *testing.T, route refresolver.Object) {
	var common struct {
		Spec   gatewayv1.CommonRouteSpec `json:"spec,omitzero"`
		Status gatewayv1.RouteStatus     `json:"status"`
	}
	text, err := json.Marshal(route)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &common))
	for _, ref := range common.Spec.ParentRefs {
		common.Status.Parents = append(common.Status.Parents, gatewayv1.RouteParentStatus{
			ParentRef: ref, Conditions: []metav1.Condition{{Type: "Accepted", Status: metav1.ConditionTrue}},
		})
	}
	text, err = json.Marshal(common)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, route))
}
