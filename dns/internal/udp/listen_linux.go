package udp

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// receiveBuffer rides out a pause of some milliseconds at full load. The kernel caps it at net.core.rmem_max.
const receiveBuffer = 1 << 20

// Listen opens a socket on address for each worker, and the kernel spreads the clients over them.
// Another process of the same user could join them, so the caller must hold the address by other means.
func Listen(address string, workers int) ([]Socket, error) {
	config := net.ListenConfig{Control: configure}
	var sockets []Socket
	for range workers {
		conn, err := config.ListenPacket(context.Background(), "udp", address)
		if err != nil {
			for _, socket := range sockets {
				socket.Close()
			}
			return nil, err
		}
		sockets = append(sockets, batched{conn.(*net.UDPConn)})
	}
	return sockets, nil
}

func configure(network, address string, conn syscall.RawConn) error {
	var errs []error
	err := conn.Control(func(fd uintptr) {
		set := func(level, option, value int) {
			errs = append(errs, os.NewSyscallError("setsockopt", unix.SetsockoptInt(int(fd), level, option, value)))
		}
		set(unix.SOL_SOCKET, unix.SO_REUSEPORT, 1)
		set(unix.SOL_SOCKET, unix.SO_RCVBUF, receiveBuffer)
		// On a wildcard address the kernel must say which address was asked, for the reply to come from it.
		switch bound, err := netip.ParseAddrPort(address); {
		case err == nil && !bound.Addr().IsUnspecified():
		case network == "udp4":
			set(unix.IPPROTO_IP, unix.IP_PKTINFO, 1)
		default:
			set(unix.IPPROTO_IPV6, unix.IPV6_RECVPKTINFO, 1)
		}
	})
	return errors.Join(append(errs, err)...)
}
