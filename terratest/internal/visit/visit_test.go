package visit

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWatchPrintsStatusAddressAndMessage(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch requests.Add(1) {
		case 1:
			fmt.Fprint(w, `{"message": "eu\u001b[2J"}`)
		case 2:
			http.Redirect(w, r, "/elsewhere", http.StatusFound)
		default:
			cancel()
		}
	}))
	defer server.Close()

	var out strings.Builder
	require.NoError(t, Watch(ctx, &out, server.URL))

	lines := strings.Split(strings.TrimSpace(out.String()), "\n")
	require.Len(t, lines, 3)
	address := server.Listener.Addr().String()
	assert.Equal(t, []string{"200", address, `"eu\x1b[2J"`}, strings.Fields(lines[1])[1:])
	assert.Equal(t, []string{"302", address}, strings.Fields(lines[2])[1:])
}

func TestWatchRefusesWhatIsNoURL(t *testing.T) {
	for _, target := range []string{"", "localhost", "ftp://localhost", "http://"} {
		assert.ErrorContains(t, Watch(t.Context(), &strings.Builder{}, target), "is not a URL")
	}
}
