package k8gb_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"portolan.dev/portolan/terratest/k8gb"
	"portolan.dev/portolan/terratest/lab"
)

// leaveAsK8gbDoes writes an embedded Gslb and its Ingress as k8gb would have.
func leaveAsK8gbDoes(t *testing.T, site *lab.Site, app lab.App) {
	require.NoError(t, site.Apply(t.Context(), k8gb.Backend(app)+k8gb.Gslb("k8gb.io", app, "{type: roundRobin}")))
	uid := kubectl(t, site, "get", "gslbs.k8gb.io", app.Name, "-n", lab.AppNamespace, "-o", "jsonpath={.metadata.uid}")
	file := filepath.Join(t.TempDir(), "ingress.yaml")
	require.NoError(t, os.WriteFile(file, fmt.Appendf(nil, `
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: %[1]s
  labels: {app.k8gb.io/managed-by: gslb}
  ownerReferences: [{apiVersion: k8gb.io/v1beta1, kind: Gslb, name: %[1]s, uid: %[2]q, controller: true, blockOwnerDeletion: true}]
spec: {tls: [{secretName: certificate}], rules: %[3]s}
`, app.Name, uid, k8gb.Rules(app)), 0o600))
	kubectl(t, site, "create", "--field-manager=k8gb", "-n", lab.AppNamespace, "-f", file)
}

// TestGuideKeepsGslbsAndIngresses needs no binary of k8gb's: Helm, the API server and the garbage collector are real.
func TestGuideKeepsGslbsAndIngresses(t *testing.T) {
	l := startWithoutPortolan(t, "eu")
	site := l.Site("eu")
	kept, moved, deleted, added := lab.App{Name: "kept"}, lab.App{Name: "moved"}, lab.App{Name: "deleted"}, lab.App{Name: "added"}
	for _, app := range []lab.App{kept, moved, deleted} {
		leaveAsK8gbDoes(t, site, app)
	}
	require.NoError(t, site.Apply(t.Context(), `
apiVersion: k8gb.io/v1beta1
kind: ZoneDelegation
metadata: {name: other-example-com, finalizers: [k8gb.io/finalizer]}
spec: {loadBalancedZone: other.example.com, parentZone: example.com, dnsZoneNegTTL: 30}`))
	want := ingresses(t, site)
	served := func(apps ...lab.App) {
		t.Helper()
		for _, app := range apps {
			require.NoError(t, site.WaitForAnswer(t.Context(), app.Host(), site.IngressIP))
		}
	}

	assert.Contains(t, follow(t, l, site, stepUninstall), "CustomResourceDefinition", "out of order, the last step refuses")
	follow(t, l, site, stepConvert)
	follow(t, l, site, stepProtect)
	startPortolan(t, l, site, true)
	served(kept, moved, deleted)
	follow(t, l, site, stepInstall)
	assert.Contains(t, follow(t, l, site, stepUninstall), "uninstalled")
	collectGarbage(t, site, "k8gb.io")
	require.Equal(t, want, ingresses(t, site))
	served(kept, moved, deleted)

	t.Log("a field that k8gb wrote can be removed")
	kubectl(t, site, "patch", "gslbs.k8gb.io", kept.Name, "-n", lab.AppNamespace, "--type=merge", "-p", `{"spec": {"ingress": {"tls": null}}}`)
	waitForOutput(t, site, "", "get", "ingress", kept.Name, "-n", lab.AppNamespace, "-o", "jsonpath={.spec.tls}")

	t.Log("deletions cascade, and hang on no finalizer")
	waitForOutput(t, site, "example.com", "get", "gslbzone", "other.example.com", "-o", "jsonpath={.spec.parent}")
	kubectl(t, site, "delete", "zonedelegation", "other-example-com", "--timeout", lab.Patience.String())
	waitForOutput(t, site, "", "get", "gslbzone", "other.example.com", "--ignore-not-found")
	kubectl(t, site, "delete", "gslbs.k8gb.io", deleted.Name, "-n", lab.AppNamespace)
	waitForOutput(t, site, "", "get", "gslbs.portolan.dev,ingress", deleted.Name, "-n", lab.AppNamespace, "--ignore-not-found")
	delete(want, deleted.Name)

	t.Log("a converted manifest takes over, and outlives the k8gb Gslb")
	file := filepath.Join(t.TempDir(), "gslb.yaml")
	require.NoError(t, os.WriteFile(file, []byte(k8gb.Gslb("k8gb.io", moved, "{type: roundRobin}")), 0o600))
	converted, err := site.Portolan(t.Context(), "convert", file)
	require.NoError(t, err)
	require.NoError(t, site.Apply(t.Context(), converted))
	waitForOutput(t, site, "gslb.portolan.dev/kept", "get", "gslbs.portolan.dev", "-n", lab.AppNamespace, "-l", "portolan.dev/derived-from=k8gb", "-o", "name")
	kubectl(t, site, "delete", "gslbs.k8gb.io", moved.Name, "-n", lab.AppNamespace)
	collectGarbage(t, site, "k8gb.io")
	require.Equal(t, want, ingresses(t, site))
	served(moved)

	t.Log("the way back keeps adopted and new Ingresses alike")
	require.NoError(t, site.Apply(t.Context(), k8gb.Backend(added)+k8gb.Gslb("k8gb.absa.oss", added, "{type: roundRobin}")))
	served(added)
	want = ingresses(t, site)
	follow(t, l, site, backInstall)
	startPortolan(t, l, site, false)
	follow(t, l, site, backDelegate)
	stopPortolan(site)
	follow(t, l, site, backRemove)
	collectGarbage(t, site, "portolan.dev")
	require.Equal(t, want, ingresses(t, site))

	t.Log("the annotation alone protects nothing")
	for _, command := range []string{"upgrade k8gb " + k8gb.ChartDir(site) + " --set k8gb.deployCrds=true", "uninstall k8gb"} {
		_, err := site.Helm(t.Context(), append(strings.Fields(command), "-n", k8gb.Namespace)...)
		require.NoError(t, err)
	}
	waitForOutput(t, site, "", "get", "crd", "gslbs.k8gb.io", "--ignore-not-found")

	t.Log("the chart's own CRDs take k8gb's manifests, and outlive the release")
	waitForOutput(t, site, "", "get", "crd", "gslbs.k8gb.absa.oss", "zonedelegations.k8gb.io", "--ignore-not-found")
	_, err = site.Helm(t.Context(), "install", "portolan", filepath.Join(l.Root, "chart", "portolan"), "-n", lab.Namespace, "--no-hooks",
		"-f", filepath.Join(site.Dir, "portolan-values.yaml"), "--set", "compat.k8gb.installCRDs=true")
	require.NoError(t, err)
	_, err = site.Helm(t.Context(), "uninstall", "portolan", "-n", lab.Namespace)
	require.NoError(t, err)
	require.NoError(t, lab.Wait(t.Context(), func() error {
		return site.Apply(t.Context(), k8gb.Gslb("k8gb.io", kept, "{type: geoip}")+k8gb.Gslb("k8gb.absa.oss", added, "{type: geoip}"))
	}))
	applySamples(t, site)
}

// applySamples has the API server judge k8gb's own sample Gslbs, as they are and converted.
func applySamples(t *testing.T, site *lab.Site) {
	t.Run("k8gb's samples", func(t *testing.T) {
		folder := os.Getenv("K8GB_MANIFESTS")
		if folder == "" {
			t.Skip("set K8GB_MANIFESTS to a folder with k8gb's sample manifests")
		}
		files, err := filepath.Glob(filepath.Join(folder, "*", "*.yaml"))
		require.NoError(t, err)
		require.NotEmpty(t, files)
		for _, file := range files {
			text, err := os.ReadFile(file)
			require.NoError(t, err)
			if !strings.HasPrefix(string(text), "apiVersion: k8gb.") {
				continue
			}
			broken := strings.HasPrefix(filepath.Base(file), "broken-")
			_, err = site.Kubectl(t.Context(), "apply", "--dry-run=server", "-f", file)
			assert.Equal(t, broken, err != nil, "%s: %v", file, err)
			converted, err := site.Portolan(t.Context(), "convert", file)
			if assert.Equal(t, broken, err != nil, "%s: %v", file, err) && !broken {
				assert.NoError(t, site.Apply(t.Context(), converted), file)
			}
		}
	})
}
