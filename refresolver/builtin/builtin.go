// Package builtin gathers the resolvers that Portolan ships.
package builtin

import (
	"portolan.dev/portolan/refresolver"
	"portolan.dev/portolan/refresolver/gatewayapi"
	"portolan.dev/portolan/refresolver/ingress"
	"portolan.dev/portolan/refresolver/istio"
	"portolan.dev/portolan/refresolver/service"
)

// Resolvers returns a resolver for Ingress, Service, VirtualService and each route kind of the Gateway API.
// Registry.BindFlags adds their one flag, --cluster-domain.
func Resolvers() []refresolver.Resolver {
	return append([]refresolver.Resolver{ingress.New(), service.New(), istio.New("")}, gatewayapi.Resolvers()...)
}

// Registry returns a registry of the built-in resolvers and the extra ones.
func Registry(extra ...refresolver.Resolver) (*refresolver.Registry, error) {
	return refresolver.NewRegistry(append(Resolvers(), extra...)...)
}
