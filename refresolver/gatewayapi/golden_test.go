package gatewayapi_test

import (
	"flag"
	"testing"

	"portolan.dev/portolan/refresolver/gatewayapi"
	"portolan.dev/portolan/refresolver/resolvertest"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func TestGolden(t *testing.T) {
	resolvertest.Golden{
		Resolvers: gatewayapi.Resolvers(),
		Shared:    []string{"testdata/shared.yaml"},
		Update:    *update,
	}.Run(t, "testdata/cases")
}
