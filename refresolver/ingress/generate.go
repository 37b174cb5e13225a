package ingress

import (
	"fmt"
	"maps"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"portolan.dev/portolan/api/v1beta1"
)

// Generate sets only what the Gslb says, because a server-side apply owns every field that it sends.
func (r resolver) Generate(gslb *v1beta1.Gslb) (*unstructured.Unstructured, error) {
	embedded := gslb.Spec.Ingress
	if embedded == nil || len(embedded.Rules) == 0 && embedded.Backend == nil {
		return nil, nil
	}
	spec, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&networkingv1.IngressSpec{
		IngressClassName: embedded.IngressClassName,
		DefaultBackend:   embedded.Backend,
		TLS:              embedded.TLS,
		Rules:            embedded.Rules,
	})
	if err != nil {
		return nil, fmt.Errorf("converting spec.ingress: %w", err)
	}
	ingress := &unstructured.Unstructured{Object: map[string]any{"spec": spec}}
	ingress.SetGroupVersionKind(r.Kind().WithVersion("v1"))
	ingress.SetNamespace(gslb.Namespace)
	ingress.SetName(gslb.Name)
	ingress.SetLabels(map[string]string{"app.kubernetes.io/managed-by": "portolan"})

	annotations := maps.Clone(gslb.Annotations)
	maps.DeleteFunc(annotations, func(key, _ string) bool { return staysOnGslb(key) })
	if len(annotations) > 0 {
		ingress.SetAnnotations(annotations)
	}
	return ingress, nil
}

// staysOnGslb picks the annotations that steer the Gslb itself, and those by which a deployment tool
// would take the Ingress for one of its own objects and prune it.
func staysOnGslb(key string) bool {
	domain, _, prefixed := strings.Cut(key, "/")
	if !prefixed {
		return false
	}
	switch domain {
	case "portolan.dev", "k8gb.io", "k8gb.absa.oss",
		"kubectl.kubernetes.io", "config.kubernetes.io", "internal.config.kubernetes.io", "config.k8s.io",
		"helm.sh", "meta.helm.sh", "argocd.argoproj.io", "fluxcd.io", "kapp.k14s.io",
		"objectset.rio.cattle.io", "configsync.gke.io", "configmanagement.gke.io":
		return true
	}
	return strings.HasSuffix(domain, ".fluxcd.io") || strings.HasSuffix(domain, ".portolan.dev") ||
		key == "kubernetes.io/change-cause"
}
