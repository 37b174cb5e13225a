package chart_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

const withKey = "peerKey: {existingSecret: key}"

// requireAsKubectl checks that a podTemplate gives what kubectl makes of the same patch, order included.
func requireAsKubectl(t *testing.T, plain manifests, component string, patch any) {
	key := "Deployment/portolan-" + component
	patched := render(t, withKey, toJSON(t, map[string]any{component: map[string]any{"podTemplate": patch}}))
	want, err := run(t, "kubectl", "patch", "--local", "--type", "strategic", "--output", "json",
		"--filename", tempFile(t, toJSON(t, plain[key].Object)),
		"--patch", toJSON(t, map[string]any{"spec": map[string]any{"template": patch}}))
	require.NoError(t, err)
	require.JSONEq(t, string(want), toJSON(t, patched[key].Object), toJSON(t, patch))
}

func TestPodTemplateIsKubectlsStrategicMerge(t *testing.T) {
	t.Parallel()
	plain := render(t, withKey)
	for name, test := range map[string]struct{ component, patch string }{
		"one volume and one probe field": {"nameserver", `
spec:
  volumes: [{name: geoip, emptyDir: {}}]
  containers:
    - name: nameserver
      volumeMounts: [{name: geoip, mountPath: /geoip}]
      readinessProbe: {periodSeconds: 7}`},
		"false and zero and empty win": {"controller", `
spec:
  securityContext: {fsGroup: 0, runAsUser: 1000680000}
  nodeSelector: {kubernetes.io/os: ""}
  containers: [{name: controller, securityContext: {readOnlyRootFilesystem: false}}]`},
		"null deletes": {"controller", `
spec:
  securityContext: {runAsUser: null, runAsGroup: null, fsGroup: null}
  affinity: null
  containers: [{name: controller, livenessProbe: {httpGet: null, tcpSocket: {port: 8081}}}]`},
		"sidecar and env and metadata": {"nameserver", `
metadata: {labels: {team: dns}, annotations: {note: "{{ .Release.Name }}: stays text"}}
spec:
  initContainers: [{name: fetch, image: fetch}]
  containers:
    - {name: sidecar, image: sidecar}
    - {name: nameserver, env: [{name: B, value: "2"}, {name: A, value: "1"}]}`},
		"lists without a key are replaced": {"controller", `
spec:
  tolerations: [{operator: Exists}]
  containers: [{name: controller, args: [controller, --geo-tag=us], securityContext: {capabilities: {drop: [NET_RAW]}}}]`},
		"ports and other keys": {"controller", `
spec:
  hostAliases: [{ip: 127.0.0.2, hostnames: [a]}]
  topologySpreadConstraints: [{topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule}]
  containers:
    - name: controller
      ports: [{containerPort: 9000, name: extra}, {containerPort: 8081, hostPort: 18081}]
      volumeMounts: [{mountPath: /etc/portolan/peer-key, readOnly: false}]`},
		"a port beside the two of DNS": {"nameserver", `
spec: {containers: [{name: nameserver, ports: [{containerPort: 9000, name: extra}]}]}`},
		"directives": {"controller", `
spec:
  securityContext: {$patch: replace, runAsNonRoot: true}
  affinity: {$patch: delete}
  topologySpreadConstraints: [{$patch: delete, topologyKey: kubernetes.io/hostname}]
  volumes: [{name: peer-key, $retainKeys: [name, csi], csi: {driver: secrets}}]
  containers: [{name: controller, ports: [{$patch: replace}, {containerPort: 1, name: only}]}]`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			requireAsKubectl(t, plain, test.component, fromYAML(t, test.patch))
		})
	}
}

func TestPodTemplateOrdersListsAsKubectlDoes(t *testing.T) {
	t.Parallel()
	plain := render(t, withKey)
	random := rand.New(rand.NewPCG(1, 2))
	// pick gives some of the keys, in any order.
	pick := func(field, changed string, keys ...any) (entries []any) {
		for _, i := range random.Perm(len(keys))[:1+random.IntN(len(keys))] {
			entries = append(entries, map[string]any{field: keys[i], changed: fmt.Sprint("v", i)})
		}
		return entries
	}
	for range 6 {
		requireAsKubectl(t, plain, "controller", map[string]any{"spec": map[string]any{
			"topologySpreadConstraints": pick("topologyKey", "whenUnsatisfiable", "kubernetes.io/hostname", "topology.kubernetes.io/zone", "a", "b"),
			"containers": []any{map[string]any{
				"name":         "controller",
				"ports":        pick("containerPort", "name", 8080, 8081, 1, 2),
				"volumeMounts": pick("mountPath", "name", "/etc/portolan/peer-key", "/a", "/b"),
			}},
		}})
	}
}

// Here the chart parts from kubectl, which would merge both entries into the UDP port.
func TestPodTemplateTellsTheDNSPortsApart(t *testing.T) {
	t.Parallel()
	objects := render(t, `
nameserver:
  podTemplate:
    spec:
      containers:
        - name: nameserver
          ports: [{containerPort: 5353, protocol: UDP, hostPort: 53}, {containerPort: 5353, protocol: TCP, hostPort: 54}]`)
	ports := typed[appsv1.Deployment](t, objects, "Deployment/portolan-nameserver").Spec.Template.Spec.Containers[0].Ports
	assert.Len(t, ports, 4)
	assert.Subset(t, ports, []corev1.ContainerPort{
		{Name: "dns-udp", ContainerPort: 5353, Protocol: "UDP", HostPort: 53},
		{Name: "dns-tcp", ContainerPort: 5353, Protocol: "TCP", HostPort: 54},
	})
}
