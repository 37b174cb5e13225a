// Package query holds what the fast path and the general path have in common: a packet to answer, the size
// its reply may have, and the client subnet option.
package query

import (
	"encoding/binary"
	"net/netip"

	"github.com/miekg/dns"
)

const (
	// HeaderSize is the length of a message's header.
	HeaderSize = 12
	// MaxUDPSize is the largest reply over UDP. It fits the smallest IPv6 MTU, so it is never fragmented.
	MaxUDPSize = 1232
)

// Request is a packet to answer.
type Request struct {
	Packet []byte
	// Source is the sender. It is not IPv4-mapped.
	Source netip.Addr
	TCP    bool
	// Draw is the random number behind every choice in the reply.
	Draw uint64
}

// Limit is the size that the reply may have, given the size in the query's OPT record, or 0 without one.
func (r *Request) Limit(advertised uint16) int {
	if r.TCP {
		return dns.MaxMsgSize
	}
	return min(max(int(advertised), dns.MinMsgSize), MaxUDPSize)
}

// Subnet is the data of a well-formed client subnet option (RFC 7871), or nil where the query has none.
type Subnet []byte

// The address families of the option. Some versions of dig send none with a source length of 0.
const (
	familyNone = 0
	familyIPv4 = 1
	familyIPv6 = 2
)

// ParseSubnet checks the data of an option.
func ParseSubnet(data []byte) (s Subnet, ok bool) {
	if len(data) < 4 {
		return nil, false
	}
	bits, scope, address := int(data[2]), data[3], data[4:]
	switch family := binary.BigEndian.Uint16(data); {
	case family > familyIPv6, family == familyNone && bits > 0, family == familyIPv4 && bits > 32, bits > 128,
		scope != 0, len(address) != (bits+7)/8, bits%8 != 0 && address[bits/8]<<(bits%8) != 0:
		return nil, false
	}
	return data, true
}

// Client is the address to steer by: that of the subnet, or source where the query names none.
func (s Subnet) Client(source netip.Addr) netip.Addr {
	if len(s) <= 4 {
		return source
	}
	return s.addr().Unmap()
}

func (s Subnet) addr() netip.Addr {
	var address [16]byte
	copy(address[:], s[4:])
	if s[1] == familyIPv4 {
		return netip.AddrFrom4([4]byte(address[:4]))
	}
	return netip.AddrFrom16(address)
}

// AppendEcho appends the data of the reply's option. scope counts bits of the address that Client returns.
func (s Subnet) AppendEcho(dst []byte, scope int) []byte {
	switch {
	case len(s) == 4:
		scope = 0
	case scope > 0 && s.addr().Is4In6():
		scope += 96
	}
	return append(append(dst, s[0], s[1], s[2], byte(scope)), s[4:]...)
}

// Outcome is what the metrics count about a reply.
type Outcome struct {
	// Type is 0 for a packet without a readable question.
	Type  uint16
	Rcode int
}
