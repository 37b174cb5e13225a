package chart_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"portolan.dev/portolan/api/v1beta1"
)

func restrictedNamespace(t *testing.T, name string) {
	require.NoError(t, client.IgnoreAlreadyExists(cluster.Client.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: name, Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"},
	}})))
}

func admit(t *testing.T, template corev1.PodTemplateSpec) error {
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.Namespace, pod.Name = "gslb", "pod"
	return cluster.Client.Create(t.Context(), pod, client.DryRunAll)
}

// requireAdmitted has the API server validate every object, and each pod under Pod Security "restricted".
func requireAdmitted(t *testing.T, objects manifests) {
	for key, object := range objects {
		switch object.GetKind() {
		case "ServiceMonitor", "PrometheusRule":
			continue
		case "Deployment":
			require.NoError(t, admit(t, typed[appsv1.Deployment](t, objects, key).Spec.Template), key)
		case "Job":
			require.NoError(t, admit(t, typed[batchv1.Job](t, objects, key).Spec.Template), key)
		}
		require.NoError(t, cluster.Client.Create(t.Context(), object.DeepCopy(), client.DryRunAll, client.FieldValidation("Strict")), key)
	}
}

func TestTheAPIServerAdmitsEverythingAsRestricted(t *testing.T) {
	restrictedNamespace(t, "gslb")
	objects := render(t, everything, "{networkPolicy: {metricsFrom: []}, compat: {k8gb: {enabled: true}}}")
	requireAdmitted(t, objects)

	asRoot := typed[appsv1.Deployment](t, objects, "Deployment/portolan-nameserver").Spec.Template
	asRoot.Spec.SecurityContext = nil
	require.ErrorContains(t, admit(t, asRoot), "violates PodSecurity", "the namespace does enforce the level")
}

func TestExamples(t *testing.T) {
	restrictedNamespace(t, "gslb")
	files, err := filepath.Glob("../examples/values/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			values, err := os.ReadFile(file)
			require.NoError(t, err)
			requireAdmitted(t, render(t, string(values)))
		})
	}
}

func TestRoles(t *testing.T) {
	t.Parallel()
	objects := render(t, everything, "compat: {k8gb: {enabled: true}}")
	for _, key := range []string{"ClusterRole/portolan-nameserver", "ClusterRole/portolan-view"} {
		for _, rule := range typed[rbacv1.ClusterRole](t, objects, key).Rules {
			assert.Subset(t, []string{"get", "list", "watch"}, rule.Verbs, key)
		}
	}
	for _, rule := range typed[rbacv1.ClusterRole](t, objects, "ClusterRole/portolan-edit").Rules {
		assert.Equal(t, []string{"gslbs"}, rule.Resources, "neither status nor zones")
	}
	for key, object := range objects {
		if strings.HasSuffix(object.GetKind(), "Role") {
			assert.NotRegexp(t, `"\*"|"secrets"`, toJSON(t, object.Object["rules"]), key)
		}
	}
}

func may(t *testing.T, account string, attributes authorizationv1.ResourceAttributes) bool {
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: "system:serviceaccount:release:" + account, ResourceAttributes: &attributes,
	}}
	require.NoError(t, cluster.Client.Create(t.Context(), review))
	return review.Status.Allowed
}

func TestInstallUpgradeAndUninstall(t *testing.T) {
	ctx := t.Context()
	restrictedNamespace(t, "release")
	helm := func(verb string, values ...string) {
		t.Helper()
		// No kubelet is there to run the hook.
		args := []string{verb, "site", "portolan", "--namespace", "release", "--no-hooks"}
		_, err := run(t, "helm", withValues(t, args, append([]string{minimal}, values...)...)...)
		require.NoError(t, err)
	}
	helm("install")

	endpoints := authorizationv1.ResourceAttributes{Group: "externaldns.k8s.io", Resource: "dnsendpoints", Verb: "patch", Namespace: "default"}
	assert.False(t, may(t, "portolan-controller", endpoints))
	endpoints.Namespace = "release"
	assert.False(t, may(t, "portolan-nameserver", endpoints))

	name := metav1.ObjectMeta{Namespace: "default", Name: "shop"}
	gslb := &v1beta1.Gslb{ObjectMeta: name}
	_, err := run(t, "kubectl", "create", "--filename", tempFile(t, `
apiVersion: portolan.dev/v1beta1
kind: Gslb
metadata: {name: shop, namespace: default}
spec: {resourceRef: {kind: Ingress, name: shop}, strategy: {type: roundRobin}}`))
	require.NoError(t, err)
	ingress := &networkingv1.Ingress{ObjectMeta: name, Spec: networkingv1.IngressSpec{Rules: []networkingv1.IngressRule{{Host: "shop.cloud.example.com"}}}}
	require.NoError(t, cluster.Client.Create(ctx, ingress))
	_, err = run(t, "kubectl", "annotate", "gslbzone", "cloud.example.com", v1beta1.AnnotationDrain+"=us")
	require.NoError(t, err)

	helm("upgrade", `
zones: [{name: cloud.example.com, negativeTtlSeconds: 5}]
publishing: {endpoints: [{name: dns, ports: [{name: dns-tcp, port: 54}]}]}`)
	zone := &v1beta1.GslbZone{}
	require.NoError(t, cluster.Client.Get(ctx, client.ObjectKey{Name: "cloud.example.com"}, zone))
	assert.EqualValues(t, 5, zone.Spec.NegativeTTLSeconds)
	assert.Equal(t, "us", zone.Annotations[v1beta1.AnnotationDrain], "an upgrade must not end a drain")
	service := &corev1.Service{}
	require.NoError(t, cluster.Client.Get(ctx, client.ObjectKey{Namespace: "release", Name: "portolan-dns"}, service))
	require.Len(t, service.Spec.Ports, 2)
	assert.EqualValues(t, []int32{53, 54}, []int32{service.Spec.Ports[0].Port, service.Spec.Ports[1].Port})

	_, err = run(t, "helm", "uninstall", "site", "--namespace", "release", "--wait")
	require.NoError(t, err)
	assert.True(t, apierrors.IsNotFound(cluster.Client.Get(ctx, client.ObjectKeyFromObject(zone), zone)))
	for _, kept := range []client.Object{gslb, ingress} {
		require.NoError(t, cluster.Client.Get(ctx, client.ObjectKeyFromObject(kept), kept))
		assert.Nil(t, kept.GetDeletionTimestamp())
	}
}
