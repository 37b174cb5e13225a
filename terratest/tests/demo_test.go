package tests

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"portolan.dev/portolan/terratest/internal/demo"
)

func TestDemo(t *testing.T) {
	if testing.Short() {
		t.Skip("the lab starts real control planes")
	}
	var out strings.Builder
	err := demo.Run(t.Context(), &out)
	t.Log(out.String())
	require.NoError(t, err)
	assert.Regexp(t, `(?s) 200 +eu .* 200 +us .* 200 +eu .*failover eu -> us: \d+ ms\nfailback us -> eu: \d+ ms`, out.String())
}
