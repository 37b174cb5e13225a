package ingress_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"portolan.dev/portolan/api/v1beta1"
	"portolan.dev/portolan/refresolver/ingress"
)

func TestGenerate(t *testing.T) {
	var gslb v1beta1.Gslb
	require.NoError(t, yaml.UnmarshalStrict([]byte(`
metadata:
  name: shop
  namespace: team
  labels: {app.kubernetes.io/instance: tracked-by-argo}
  annotations:
    plain: kept
    cert-manager.io/cluster-issuer: kept
    kubernetes.io/ingress.class: kept
    notk8gb.io/key: kept
    kubectl.kubernetes.io/last-applied-configuration: "{}"
    meta.helm.sh/release-name: shop
    argocd.argoproj.io/tracking-id: shop
    kustomize.toolkit.fluxcd.io/prune: disabled
    objectset.rio.cattle.io/id: shop
    configmanagement.gke.io/managed: enabled
    configsync.gke.io/resource-id: shop
    portolan.dev/drain: eu
    k8gb.io/strategy: failover
spec:
  ingress:
    ingressClassName: nginx
    backend: {service: {name: errors, port: {name: http}}}
    tls: [{secretName: shop}]
    rules:
    - host: bare.example.com
    - host: shop.example.com
      http: {paths: [{pathType: ImplementationSpecific, backend: {service: {name: web, port: {number: 80}}}}]}
`), &gslb))
	before := gslb.DeepCopy()

	generated, err := ingress.New().Generate(&gslb)
	require.NoError(t, err)
	got, err := yaml.Marshal(generated.Object)
	require.NoError(t, err)
	assert.YAMLEq(t, `
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: shop
  namespace: team
  labels: {app.kubernetes.io/managed-by: portolan}
  annotations: {plain: kept, cert-manager.io/cluster-issuer: kept, kubernetes.io/ingress.class: kept, notk8gb.io/key: kept}
spec:
  ingressClassName: nginx
  defaultBackend: {service: {name: errors, port: {name: http}}}
  tls: [{secretName: shop}]
  rules:
  - host: bare.example.com
  - host: shop.example.com
    http: {paths: [{pathType: ImplementationSpecific, backend: {service: {name: web, port: {number: 80}}}}]}
`, string(got))
	assert.Equal(t, before, &gslb)
}

func TestGenerateNothing(t *testing.T) {
	for _, embedded := range []*v1beta1.IngressSpec{nil, {}} {
		generated, err := ingress.New().Generate(&v1beta1.Gslb{Spec: v1beta1.GslbSpec{Ingress: embedded}})
		require.NoError(t, err)
		assert.Nil(t, generated)
	}
}
