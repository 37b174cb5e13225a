package controllers_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"portolan.dev/portolan/api/v1beta1"
)

// TestK8gbManifests applies the Gslbs of k8gb's own tests, with nothing changed but apiVersion and the zone.
// A Gslb in X-gslb.yaml that refers to an Ingress finds it in X-ingress.yaml.
func TestK8gbManifests(t *testing.T) {
	root := os.Getenv("K8GB_MANIFESTS")
	if root == "" {
		t.Skip("K8GB_MANIFESTS names no folder")
	}
	files, err := filepath.Glob(filepath.Join(root, "*", "*.yaml"))
	require.NoError(t, err)
	apiVersion := regexp.MustCompile(`(?m)^apiVersion: k8gb\.(io|absa\.oss)/v1beta1$`)
	read := func(t *testing.T, file string) string {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		return strings.ReplaceAll(string(text), "cloud.example.com", "$ZONE")
	}

	found := 0
	for _, file := range files {
		text := read(t, file)
		if !apiVersion.MatchString(text) || !strings.Contains(text, "\nkind: Gslb\n") {
			continue
		}
		found++
		t.Run(strings.TrimPrefix(file, root), func(t *testing.T) {
			t.Parallel()
			tm := newTeam(t)
			tm.app("frontend-podinfo", true)
			object := tm.parse("%s", apiVersion.ReplaceAllString(text, "apiVersion: portolan.dev/v1beta1"))
			require.NoError(t, cluster.Client.Create(t.Context(), object))
			name := object.GetName()
			switch base := filepath.Base(file); {
			case strings.Contains(base, "istio"):
				tm.await(name, is("Ready", false, "RouteNotFound", "VirtualService"))
				return
			case strings.HasSuffix(base, "-ref-gslb.yaml"):
				tm.expose(tm.apply("%s", read(t, strings.TrimSuffix(file, "gslb.yaml")+"ingress.yaml")), ownIP)
			default:
				tm.expose(tm.awaitIngress(name, nil), ownIP)
			}
			gslb := tm.await(name, ready)
			require.NotEmpty(t, gslb.Status.Servers)
			for _, server := range gslb.Status.Servers {
				served := len(server.Services) > 0 && server.Services[0].Name == "frontend-podinfo"
				assert.Equal(t, served, server.Health == v1beta1.Healthy, "%+v", server)
			}
		})
	}
	require.NotZero(t, found)
}
