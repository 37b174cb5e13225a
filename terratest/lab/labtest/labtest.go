// Package labtest ties a lab to a Go test.
package labtest

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"portolan.dev/portolan/terratest/lab"
)

// Start starts a lab that ends with the test. If the test fails, the logs of all processes are kept.
func Start(t testing.TB, options lab.Options) *lab.Lab {
	t.Helper()
	if testing.Short() {
		t.Skip("the lab starts real control planes")
	}
	l, err := lab.Start(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			l.KeepFiles()
			t.Logf("the logs of the lab are in %s", l.Dir)
		}
		l.Close()
	})
	return l
}

// Eventually fails the test with the last error of check, unless it returns nil within lab.Patience.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	require.NoError(t, lab.Wait(t.Context(), check))
}

// Size returns full if PORTOLAN_FULL=1, and short otherwise.
func Size[T any](short, full T) T {
	if os.Getenv("PORTOLAN_FULL") == "1" {
		return full
	}
	return short
}
