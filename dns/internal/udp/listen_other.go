//go:build !linux

package udp

// Listen opens one socket on address, whatever the number of workers: only Linux spreads datagrams over several.
func Listen(address string, _ int) ([]Socket, error) {
	socket, err := ListenPortable(address)
	if err != nil {
		return nil, err
	}
	return []Socket{socket}, nil
}
