package builtin_test

import (
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/labels"

	"portolan.dev/portolan/refresolver"
	"portolan.dev/portolan/refresolver/builtin"
	"portolan.dev/portolan/refresolver/resolvertest"
)

func TestClusterDomainFlag(t *testing.T) {
	registry, err := builtin.Registry()
	require.NoError(t, err)
	flags := pflag.NewFlagSet("test", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	registry.BindFlags(flags)
	assert.Equal(t, "cluster.local", flags.Lookup("cluster-domain").DefValue)
	for _, bad := range []string{"", "a..b", "*.local"} {
		assert.Error(t, flags.Set("cluster-domain", bad))
	}
	require.NoError(t, flags.Parse([]string{"--cluster-domain", "Other.Domain."}))

	resolver, err := registry.Lookup("", "VirtualService")
	require.NoError(t, err)
	read := resolvertest.Load(t, "../istio/testdata/shared.yaml", "../istio/testdata/cases/destinations.yaml")
	route, err := read.Get(resolver.Kind(), "default", "shop")
	require.NoError(t, err)
	result, err := resolver.Resolve(read, route)
	require.NoError(t, err)
	backends := result.Servers[0].Backends
	assert.Equal(t, refresolver.UncheckedBackend, backends[1].Type, "web.prod.svc.cluster.local")
	assert.Equal(t, "prod", backends[4].Service.Namespace, "web.prod.svc.other.domain")
}

func TestSecondResolverForAKindIsRefused(t *testing.T) {
	_, err := builtin.Registry(builtin.Resolvers()[0])
	assert.ErrorContains(t, err, "two resolvers for Ingress")
}

// eachRoute visits every routing object of every golden case.
func eachRoute(t *testing.T, visit func(*testing.T, refresolver.Resolver, refresolver.Reader, refresolver.Object)) {
	cases, err := filepath.Glob("../*/testdata/cases/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, cases)
	for _, file := range cases {
		t.Run(filepath.Base(file), func(t *testing.T) {
			shared, err := filepath.Glob(filepath.Join(file, "../../shared.yaml"))
			require.NoError(t, err)
			read := resolvertest.Load(t, append(shared, file)...)
			for _, resolver := range builtin.Resolvers() {
				routes, err := read.List(resolver.Kind(), "", labels.Everything())
				require.NoError(t, err)
				for _, route := range routes {
					visit(t, resolver, read, route)
				}
			}
		})
	}
}

// filtered passes what a Reader returns through a function.
type filtered struct {
	refresolver.Reader
	filter func([]refresolver.Object) ([]refresolver.Object, error)
}

func (f filtered) Get(kind refresolver.Kind, namespace, name string) (refresolver.Object, error) {
	object, err := f.Reader.Get(kind, namespace, name)
	if err != nil {
		return nil, err
	}
	objects, err := f.filter(slices.DeleteFunc([]refresolver.Object{object}, func(o refresolver.Object) bool { return o == nil }))
	if len(objects) == 0 {
		return nil, err
	}
	return objects[0], err
}

func (f filtered) List(kind refresolver.Kind, namespace string, selector labels.Selector) ([]refresolver.Object, error) {
	objects, err := f.Reader.List(kind, namespace, selector)
	if err != nil {
		return nil, err
	}
	return f.filter(objects)
}

// A failed read that passed for a missing object would withdraw a healthy site.
func TestEveryFailedReadIsAnError(t *testing.T) {
	failure := errors.New("the cache is not loaded")
	eachRoute(t, func(t *testing.T, resolver refresolver.Resolver, read refresolver.Reader, route refresolver.Object) {
		for failing := 1; ; failing++ {
			var reads int
			_, err := resolver.Resolve(filtered{read, func(objects []refresolver.Object) ([]refresolver.Object, error) {
				if reads++; reads == failing {
					return nil, failure
				}
				return objects, nil
			}}, route)
			if reads < failing {
				require.NoError(t, err)
				return
			}
			require.ErrorIs(t, err, failure, "read %d for %s", failing, route.GetName())
		}
	})
}

func TestAnyObjectsMayBeMissing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	eachRoute(t, func(t *testing.T, resolver refresolver.Resolver, read refresolver.Reader, route refresolver.Object) {
		for range 5 {
			result, err := resolver.Resolve(filtered{read, func(objects []refresolver.Object) ([]refresolver.Object, error) {
				return slices.DeleteFunc(objects, func(refresolver.Object) bool { return random.IntN(3) == 0 }), nil
			}}, route)
			require.NoError(t, err)
			assert.Equal(t, len(result.Servers) == 0, result.Problem != nil, "either servers or a problem")
			for _, server := range result.Servers {
				if server.Problem != nil && server.Problem.Withdraw {
					assert.Zero(t, len(server.IPs)+len(server.Hostnames), "a withdrawn host has no address")
				}
			}
		}
	})
}

// The objects are those of a shared cache, and a result that varied would be written again and again.
func TestResolveIsPure(t *testing.T) {
	eachRoute(t, func(t *testing.T, resolver refresolver.Resolver, read refresolver.Reader, route refresolver.Object) {
		copies := map[refresolver.Object]any{route: route.DeepCopyObject()}
		watched := filtered{read, func(objects []refresolver.Object) ([]refresolver.Object, error) {
			for _, object := range objects {
				copies[object] = object.DeepCopyObject()
			}
			return objects, nil
		}}
		first, err := resolver.Resolve(watched, route)
		require.NoError(t, err)
		second, err := resolver.Resolve(watched, route)
		require.NoError(t, err)
		assert.Equal(t, first, second)
		for object, before := range copies {
			assert.Equal(t, asJSON(t, before), asJSON(t, object))
		}
	})
}

func asJSON(t *testing.T, value any) string {
	text, err := json.Marshal(value)
	require.NoError(t, err)
	return string(text)
}
