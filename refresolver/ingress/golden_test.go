package ingress_test

import (
	"flag"
	"testing"

	"portolan.dev/portolan/refresolver"
	"portolan.dev/portolan/refresolver/ingress"
	"portolan.dev/portolan/refresolver/resolvertest"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func TestGolden(t *testing.T) {
	resolvertest.Golden{
		Resolvers: []refresolver.Resolver{ingress.New()},
		Shared:    []string{"testdata/shared.yaml"},
		Update:    *update,
	}.Run(t, "testdata/cases")
}
