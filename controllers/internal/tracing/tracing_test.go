package tracing

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSpansReachTheEndpointInTheEnvironment(t *testing.T) {
	received := make(chan string, 1)
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		received <- r.URL.Path + " " + string(body)
	}))
	defer collector.Close()
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.URL)
	t.Setenv("OTEL_SERVICE_NAME", "named-by-the-user")

	tracer, flush, err := Start(t.Context(), "eu")
	require.NoError(t, err)
	_, span := tracer.Start(t.Context(), "some-reconcile")
	span.End()
	require.NoError(t, flush(t.Context()))
	assert.Regexp(t, "(?s)^/v1/traces .*named-by-the-user.*some-reconcile", <-received)

	t.Setenv("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc")
	_, _, err = Start(t.Context(), "eu")
	assert.ErrorContains(t, err, "http/protobuf")
}

func TestOffByDefault(t *testing.T) {
	on, err := wanted(func(string) string { return "" })
	assert.NoError(t, err)
	assert.False(t, on)
}
