package link

import (
	"io"
	"math/rand/v2"
	"net"
	"net/netip"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// patience is for what must arrive, and glance for what must not.
const patience, glance = 30 * time.Second, 100 * time.Millisecond

// echoLink returns a link to a server that echoes on UDP and TCP.
func echoLink(t *testing.T) *Link {
	ip := netip.AddrFrom4([4]byte{127, 63, byte(rand.IntN(256)), byte(1 + rand.IntN(254))})
	server := netip.AddrPortFrom(ip, 7001)
	tcp, err := net.Listen("tcp4", server.String())
	require.NoError(t, err)
	udp, err := net.ListenPacket("udp4", server.String())
	require.NoError(t, err)
	go func() {
		for conn, err := tcp.Accept(); err == nil; conn, err = tcp.Accept() {
			go func() {
				defer conn.Close()
				_, _ = io.Copy(conn, conn)
			}()
		}
	}()
	go func() {
		buffer := make([]byte, 100)
		for size, from, err := udp.ReadFrom(buffer); err == nil; size, from, err = udp.ReadFrom(buffer) {
			_, _ = udp.WriteTo(buffer[:size], from)
		}
	}()
	l, err := Listen(netip.AddrPortFrom(ip, 7002), func() []netip.AddrPort { return []netip.AddrPort{server} })
	require.NoError(t, err)
	t.Cleanup(func() {
		l.Close()
		tcp.Close()
		udp.Close()
	})
	return l
}

func dial(t *testing.T, network string, l *Link) net.Conn {
	conn, err := net.Dial(network, l.Address().String())
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	return conn
}

func echo(conn net.Conn, limit time.Duration) error {
	if _, err := conn.Write([]byte("ping")); err != nil {
		return err
	}
	return read(conn, limit)
}

func read(conn net.Conn, limit time.Duration) error {
	_ = conn.SetReadDeadline(time.Now().Add(limit))
	_, err := io.ReadFull(conn, make([]byte, 4))
	return err
}

func TestDelayAppliesEachWayAndTrafficIsCounted(t *testing.T) {
	for _, network := range []string{"udp", "tcp"} {
		l := echoLink(t)
		require.NoError(t, l.Set(Fault{Delay: 50 * time.Millisecond}))
		started := time.Now()
		require.NoError(t, echo(dial(t, network, l), patience))
		assert.GreaterOrEqual(t, time.Since(started), 100*time.Millisecond, network)
		assert.Equal(t, Traffic{Messages: 2, Bytes: 8}, l.Traffic(), network)
	}
}

func TestBlackHoleLosesDatagramsAndStallsStreams(t *testing.T) {
	l := echoLink(t)
	udp, tcp := dial(t, "udp", l), dial(t, "tcp", l)
	require.NoError(t, echo(tcp, patience))

	require.NoError(t, l.Set(Fault{BlackHole: true}))
	require.ErrorIs(t, echo(udp, glance), os.ErrDeadlineExceeded)
	require.ErrorIs(t, echo(tcp, glance), os.ErrDeadlineExceeded)

	require.NoError(t, l.Set(Fault{}))
	require.NoError(t, read(tcp, patience))
	require.NoError(t, echo(udp, patience))
}

func TestCutResetsAndRefusesUntilMended(t *testing.T) {
	l := echoLink(t)
	tcp := dial(t, "tcp", l)
	require.NoError(t, echo(tcp, patience))

	require.NoError(t, l.Set(Fault{Cut: true}))
	require.ErrorIs(t, read(tcp, patience), syscall.ECONNRESET)
	require.ErrorIs(t, echo(dial(t, "udp", l), patience), syscall.ECONNREFUSED)
	_, err := net.Dial("tcp", l.Address().String())
	require.ErrorIs(t, err, syscall.ECONNREFUSED)

	require.NoError(t, l.Set(Fault{}))
	require.NoError(t, echo(dial(t, "tcp", l), patience))
}

func TestLossDropsDatagramsAndCostsTCPTime(t *testing.T) {
	l := echoLink(t)
	require.NoError(t, l.Set(Fault{Loss: 1}))
	require.ErrorIs(t, echo(dial(t, "udp", l), glance), os.ErrDeadlineExceeded)

	const draws = 10000
	late := 0
	for range draws {
		if (Fault{Loss: 0.2}).transit(dataTimeout) >= dataTimeout {
			late++
		}
	}
	assert.InDelta(t, 0.2, float64(late)/draws, 0.03)
}
