package explain

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"portolan.dev/portolan/api/v1beta1"
	"portolan.dev/portolan/internal/evaluate"
	"portolan.dev/portolan/internal/k8gb"
	"portolan.dev/portolan/internal/manifests"
	"portolan.dev/portolan/internal/shortcut"
	"portolan.dev/portolan/internal/site"
	"portolan.dev/portolan/internal/zone"
	"portolan.dev/portolan/refresolver"
)

// source is a Gslb that manifests hold, or that the controller would make from them.
type source struct {
	gslb    *v1beta1.Gslb
	origin  string
	mistake error
}

func load(namespace string, paths []string, stdin io.Reader) (*manifests.Set, error) {
	set := manifests.New(namespace)
	for _, path := range paths {
		var err error
		if path != "-" {
			err = set.AddPath(path)
		} else if data, readErr := io.ReadAll(stdin); readErr != nil {
			err = readErr
		} else {
			err = set.Add("stdin", data)
		}
		if err != nil {
			return nil, err
		}
	}
	return set, nil
}

func zonesIn(set *manifests.Set) (zone.Set, error) {
	objects, err := manifests.All[*v1beta1.GslbZone](set, site.ZoneKind())
	var zones zone.Set
	for _, object := range objects {
		z, problems := site.Zone(object, "")
		if len(problems) > 0 {
			return nil, fmt.Errorf("GslbZone %s: %w", object.Name, errors.Join(problems...))
		}
		zones = append(zones, z)
	}
	return zones, err
}

func untyped(kind schema.GroupVersionKind) refresolver.Kind {
	return refresolver.Kind{GroupKind: kind.GroupKind(), Versions: []string{kind.Version}, New: func() refresolver.Object { return &unstructured.Unstructured{} }}
}

// gslbsIn also adds to set the routing objects that the controller would generate.
func gslbsIn(set *manifests.Set, registry *refresolver.Registry) ([]source, error) {
	var sources []source
	for _, kind := range []schema.GroupVersionKind{v1beta1.GroupVersion.WithKind("Gslb"), k8gb.GslbKind, k8gb.LegacyGslbKind} {
		objects, err := manifests.All[*unstructured.Unstructured](set, untyped(kind))
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			s := newSource(set, kind.GroupKind(), object)
			s.gslb.Spec, s.mistake = specOf(object)
			sources = append(sources, s)
		}
	}
	for _, resolver := range registry.Resolvers() {
		kind := resolver.Kind()
		kind.Trim, kind.New = nil, func() refresolver.Object { return &metav1.PartialObjectMetadata{} }
		objects, err := set.List(kind, "", nil)
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			selected := slices.ContainsFunc(sources, func(s source) bool {
				return s.gslb.Namespace == object.GetNamespace() && evaluate.Selects(s.gslb, registry, kind.GroupKind, object)
			})
			if shortcut.Requested(object.GetAnnotations()) && !selected {
				s := newSource(set, kind.GroupKind, object)
				s.gslb.Spec, s.mistake = shortcut.Spec(kind.WithVersion(kind.Versions[0]), object.GetName(), object.GetAnnotations())
				sources = append(sources, s)
			}
		}
	}
	for i := range sources {
		if s := &sources[i]; s.mistake == nil {
			s.mistake = cmp.Or(checkStrategy(s.gslb.Spec.Strategy), generate(set, registry, s))
		}
	}
	return sources, nil
}

func newSource(set *manifests.Set, kind schema.GroupKind, object metav1.Object) source {
	return source{
		origin: set.Origin(kind, object.GetNamespace(), object.GetName()),
		gslb: &v1beta1.Gslb{ObjectMeta: metav1.ObjectMeta{
			Namespace: object.GetNamespace(), Name: object.GetName(), Annotations: object.GetAnnotations(),
			UID: cmp.Or(object.GetUID(), types.UID(object.GetNamespace()+"/"+object.GetName())),
		}},
	}
}

// specOf refuses unknown fields, as kubectl apply does: most are typos.
func specOf(object *unstructured.Unstructured) (v1beta1.GslbSpec, error) {
	decode := func(into any) error {
		return runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(object.Object, into, true)
	}
	if object.GroupVersionKind().Group == v1beta1.GroupVersion.Group {
		var gslb v1beta1.Gslb
		err := decode(&gslb)
		return gslb.Spec, err
	}
	var foreign k8gb.Gslb
	if err := decode(&foreign); err != nil {
		return v1beta1.GslbSpec{}, err
	}
	translation := foreign.Translate()
	return *cmp.Or(translation.Spec, &v1beta1.GslbSpec{}), translation.Mistake
}

// checkStrategy catches what would make the explanation meaningless. The API server checks more.
func checkStrategy(strategy v1beta1.Strategy) error {
	switch {
	case !slices.Contains([]v1beta1.StrategyType{v1beta1.StrategyFailover, v1beta1.StrategyRoundRobin, v1beta1.StrategyGeoIP}, strategy.Type):
		return fmt.Errorf("strategy.type is %q: use failover, roundRobin or geoip", strategy.Type)
	case strategy.Type == v1beta1.StrategyFailover && strategy.PrimaryGeoTag == "" && len(strategy.FailoverOrder) == 0:
		return errors.New("failover needs primaryGeoTag or failoverOrder")
	case strategy.Type != v1beta1.StrategyRoundRobin && len(strategy.Weight) > 0:
		return errors.New("weight works with type roundRobin only")
	default:
		return nil
	}
}

func generate(set *manifests.Set, registry *refresolver.Registry, s *source) error {
	generator, object, err := evaluate.Embedded(s.gslb, registry)
	if generator == nil || set.Origin(generator.Kind().GroupKind, s.gslb.Namespace, s.gslb.Name) != "" {
		return err
	}
	object.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(s.gslb, v1beta1.GroupVersion.WithKind("Gslb"))})
	data, err := object.MarshalJSON()
	if err != nil {
		return err
	}
	return set.Add(s.origin, data)
}
