package refresolver

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Registry is a fixed set of resolvers, one per kind.
type Registry struct {
	resolvers []Resolver
}

// NewRegistry refuses two resolvers for one kind.
func NewRegistry(resolvers ...Resolver) (*Registry, error) {
	seen := map[schema.GroupKind]bool{}
	for _, resolver := range resolvers {
		kind := resolver.Kind()
		if kind.Kind == "" || len(kind.Versions) == 0 || kind.New == nil {
			return nil, fmt.Errorf("resolver %T: its Kind needs a name, Versions and New", resolver)
		}
		if seen[kind.GroupKind] {
			return nil, fmt.Errorf("two resolvers for %s", kind.GroupKind)
		}
		seen[kind.GroupKind] = true
	}
	return &Registry{resolvers: slices.Clone(resolvers)}, nil
}

// Resolvers returns every resolver, in the order given.
func (r *Registry) Resolvers() []Resolver { return slices.Clone(r.resolvers) }

// Lookup finds the resolver for a reference. Only the group of apiVersion counts, and it may be
// empty where one group has the kind.
func (r *Registry) Lookup(apiVersion, kind string) (Resolver, error) {
	version, err := schema.ParseGroupVersion(apiVersion)
	if err != nil {
		return nil, fmt.Errorf("apiVersion %q is not of the form group/version", apiVersion)
	}
	var matches []Resolver
	for _, resolver := range r.resolvers {
		have := resolver.Kind()
		if have.Kind == kind && (apiVersion == "" || have.Group == version.Group) {
			matches = append(matches, resolver)
		}
	}
	switch len(matches) {
	case 1:
		return matches[0], nil
	case 0:
		return nil, fmt.Errorf("no resolver reads %s; there are resolvers for %s",
			strings.TrimSpace(apiVersion+" "+kind), kindNames(r.resolvers))
	default:
		return nil, fmt.Errorf("kind %s is ambiguous: set apiVersion to choose among %s", kind, kindNames(matches))
	}
}

func kindNames(resolvers []Resolver) string {
	names := make([]string, len(resolvers))
	for i, resolver := range resolvers {
		names[i] = resolver.Kind().String()
	}
	return strings.Join(names, ", ")
}
