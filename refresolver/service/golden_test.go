package service_test

import (
	"flag"
	"testing"

	"portolan.dev/portolan/refresolver"
	"portolan.dev/portolan/refresolver/resolvertest"
	"portolan.dev/portolan/refresolver/service"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func TestGolden(t *testing.T) {
	resolvertest.Golden{
		Resolvers: []refresolver.Resolver{service.New()},
		Update:    *update,
	}.Run(t, "testdata/cases")
}
