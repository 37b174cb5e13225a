package kubecache

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"portolan.dev/portolan/refresolver"
)

// definition is a CustomResourceDefinition without its schemas, which can be megabytes.
type definition struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Group    string
		Names    struct{ Kind, Plural string }
		Versions []definedVersion
	}
	Status struct{ Conditions []metav1.Condition }
}

type definedVersion struct {
	Name   string
	Served bool
}

func (d *definition) DeepCopyObject() runtime.Object {
	clone := *d
	d.DeepCopyInto(&clone.ObjectMeta)
	clone.Spec.Versions = slices.Clone(d.Spec.Versions)
	clone.Status.Conditions = slices.Clone(d.Status.Conditions)
	return &clone
}

func definitionKind() refresolver.Kind {
	return refresolver.Kind{
		GroupKind: schema.GroupKind{Group: definitionResource().Group, Kind: "CustomResourceDefinition"},
		New:       func() refresolver.Object { return &definition{} },
		Trim:      func(object refresolver.Object) { object.SetAnnotations(nil) },
	}
}

func definitionResource() schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
}

// locate finds where the cluster serves a kind. It reads the CRDs, since discovery lags behind them
// and cannot be watched.
func locate(kind refresolver.Kind, definitions *Store) (resource schema.GroupVersionResource, served bool, err error) {
	for _, version := range kind.Versions {
		if scheme.Scheme.Recognizes(kind.WithVersion(version)) {
			resource, _ = meta.UnsafeGuessKindToResource(kind.WithVersion(version))
			return resource, true, nil
		}
	}
	all, err := definitions.List("", labels.Everything())
	if err != nil {
		return resource, false, err
	}
	for _, object := range all {
		crd := object.(*definition)
		if crd.Spec.Group != kind.Group || crd.Spec.Names.Kind != kind.Kind || !meta.IsStatusConditionTrue(crd.Status.Conditions, "Established") {
			continue
		}
		for _, version := range kind.Versions {
			if slices.Contains(crd.Spec.Versions, definedVersion{Name: version, Served: true}) {
				return schema.GroupVersionResource{Group: kind.Group, Version: version, Resource: crd.Spec.Names.Plural}, true, nil
			}
		}
	}
	return resource, false, nil
}
