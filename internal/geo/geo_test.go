package geo_test

import (
	"context"
	"log/slog"
	"net/netip"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"portolan.dev/portolan/internal/geo"
	"portolan.dev/portolan/internal/geo/geotest"
)

func TestLocate(t *testing.T) {
	locator := geotest.Open(t, map[string]geotest.Record{
		"10.1.0.0/16":   {Datacenter: "fra", Country: "DE", Location: geotest.Frankfurt},
		"2001:db8::/32": {Country: "US"},
	}).Locator([]string{"datacenter", "country.iso_code", "subdivisions.0.iso_code", "no.such.field", "datacenter.deeper"})

	place, bits := locator.Locate(netip.MustParseAddr("10.1.2.3"))
	assert.Equal(t, []string{"fra", "DE", "DE", "", ""}, place.Values)
	assert.Equal(t, geotest.Frankfurt, place.Location)
	assert.Equal(t, 16, bits)

	place, bits = locator.Locate(netip.MustParseAddr("2001:db8::1"))
	assert.Equal(t, []string{"", "US", "US", "", ""}, place.Values)
	assert.Nil(t, place.Location)
	assert.Equal(t, 32, bits)

	place, bits = locator.Locate(netip.MustParseAddr("10.2.0.1"))
	assert.Nil(t, place)
	assert.Equal(t, 15, bits, "the gap must not cover 10.1.0.0/16")
}

func TestOpenRefusesDamagedFiles(t *testing.T) {
	good := geotest.Bytes(t, map[string]geotest.Record{"10.0.0.0/8": {Datacenter: "fra"}})
	brokenTree := append([]byte{0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff}, good[7:]...)
	for name, data := range map[string][]byte{
		"empty": nil, "text": []byte("<html>"), "half written": good[:len(good)/2], "broken tree": brokenTree,
		"no networks": geotest.Bytes(t, nil),
	} {
		path := filepath.Join(t.TempDir(), "geo.mmdb")
		require.NoError(t, os.WriteFile(path, data, 0o600))
		_, err := geo.Open(path)
		assert.ErrorContains(t, err, "is not a usable MaxMind database", name)
	}
}

func TestFileKeepsTheLastGoodVersion(t *testing.T) {
	path := filepath.Join(t.TempDir(), "geo.mmdb")
	file := geo.NewFile(path, slog.New(slog.DiscardHandler))
	require.False(t, file.Load())
	require.Nil(t, file.Database())
	require.True(t, file.Failing())

	swaps := make(chan *geo.Database, 10)
	ctx, stop := context.WithCancel(t.Context())
	var following sync.WaitGroup
	following.Go(func() { file.Follow(ctx, time.Millisecond, func(db *geo.Database) { swaps <- db }) })
	defer following.Wait()
	defer stop()

	datacenter := func(db *geo.Database) string {
		place, _ := db.Locator([]string{"datacenter"}).Locate(netip.MustParseAddr("10.0.0.1"))
		return place.Values[0]
	}
	publish := func(name string) {
		require.NoError(t, os.WriteFile(path+".new", geotest.Bytes(t, map[string]geotest.Record{"10.0.0.0/8": {Datacenter: name}}), 0o600))
		require.NoError(t, os.Rename(path+".new", path))
		select {
		case db := <-swaps:
			require.Equal(t, name, datacenter(db))
			require.False(t, file.Failing())
		case <-time.After(time.Minute):
			t.Fatal("the new version was not loaded")
		}
	}

	publish("one")
	require.NoError(t, os.WriteFile(path, []byte("overwritten in place"), 0o600))
	require.Eventually(t, file.Failing, time.Minute, time.Millisecond)
	assert.Equal(t, "one", datacenter(file.Database()))

	publish("two")
	require.NoError(t, os.Remove(path))
	require.Eventually(t, file.Failing, time.Minute, time.Millisecond)
	assert.Equal(t, "two", datacenter(file.Database()))
	assert.Empty(t, swaps)
}
