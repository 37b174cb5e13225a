package k8gb

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"portolan.dev/portolan/terratest/lab"
)

// ChartVersion is that of the stand-in chart.
const ChartVersion = "0.0.1"

// The stand-in has what matters of k8gb's chart: the CRDs as plain templates, and the Service that k8gb looks for.
const (
	crdTemplate = `{{- if .Values.k8gb.deployCrds }}
{{- range $path, $_ := .Files.Glob "crd/*" }}
---
{{ $.Files.Get $path }}
{{- end }}
{{- end }}
`
	serviceTemplate = `apiVersion: v1
kind: Service
metadata: {name: k8gb-coredns, labels: {app.kubernetes.io/name: coredns}}
spec: {type: LoadBalancer, ports: [{port: 53, protocol: UDP}]}
`
)

// ChartDir is where InstallChart puts the chart, and ValuesFile the values that it installs with.
func ChartDir(site *lab.Site) string { return filepath.Join(site.Dir, "k8gb-chart") }

// ValuesFile holds the values of the site's release.
func ValuesFile(site *lab.Site) string { return filepath.Join(site.Dir, "k8gb-values.yaml") }

// InstallChart installs a stand-in for k8gb's chart as the release k8gb. Its CRDs are k8gb's own if K8GB_MANIFESTS
// names a folder with them in crds/, and Portolan's equivalents otherwise.
func InstallChart(ctx context.Context, l *lab.Lab, site *lab.Site) error {
	files, err := readCRDs(l)
	if err != nil {
		return err
	}
	files["Chart.yaml"] = "{apiVersion: v2, name: k8gb, version: " + ChartVersion + "}"
	files["values.yaml"] = "k8gb: {deployCrds: true}"
	files["templates/crds.yaml"], files["templates/service.yaml"] = crdTemplate, serviceTemplate
	for name, content := range files {
		path := filepath.Join(ChartDir(site), name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			return err
		}
	}
	values := fmt.Sprintf("k8gb: {clusterGeoTag: %s, dnsZones: [{parentZone: %s, loadBalancedZone: %s}], edgeDNSServers: [%q]}\ncoredns: {serviceType: LoadBalancer}\n",
		site.Tag, parentZone, lab.Zone, l.Resolver.Address)
	if err := os.WriteFile(ValuesFile(site), []byte(values), 0o600); err != nil {
		return err
	}
	if _, err := site.Helm(ctx, "install", "k8gb", ChartDir(site), "--namespace", Namespace, "--create-namespace", "--values", ValuesFile(site)); err != nil {
		return err
	}
	return lab.Wait(ctx, func() error {
		_, err := site.Kubectl(ctx, "get", "gslbs.k8gb.io,gslbs.k8gb.absa.oss,zonedelegations.k8gb.io")
		return err
	})
}

func readCRDs(l *lab.Lab) (map[string]string, error) {
	folder := filepath.Join(l.Root, "chart", "portolan", "files", "k8gb")
	manifests := os.Getenv("K8GB_MANIFESTS")
	if manifests != "" {
		folder = filepath.Join(manifests, "crds")
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	files := map[string]string{}
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(folder, entry.Name()))
		if err != nil {
			return nil, err
		}
		files["crd/"+entry.Name()] = string(content)
	}
	if manifests == "" {
		files["crd/legacy.yaml"] = strings.ReplaceAll(files["crd/k8gb.io_gslbs.yaml"], "k8gb.io", "k8gb.absa.oss")
	}
	return files, nil
}
