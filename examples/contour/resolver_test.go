package main

import (
	"flag"
	"go/build"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"portolan.dev/portolan/refresolver"
	"portolan.dev/portolan/refresolver/resolvertest"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func TestGolden(t *testing.T) {
	resolvertest.Golden{Resolvers: []refresolver.Resolver{resolver{}}, Update: *update}.Run(t, "testdata/cases")
}

func TestImportsOnlyExportedPackages(t *testing.T) {
	program, err := build.ImportDir(".", 0)
	require.NoError(t, err)
	for _, path := range program.Imports {
		assert.NotContains(t, path, "/internal")
	}
}
