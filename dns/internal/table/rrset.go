package table

import (
	"encoding/binary"
	"fmt"
	"iter"
	"net/netip"
	"slices"

	"github.com/miekg/dns"

	"portolan.dev/portolan/internal/steering"
)

// recordHeader is the length of a packed record before its RDATA: owner, type, class, TTL and RDLENGTH.
const recordHeader = 12

// RRset is the records of one name and type, ready to be copied into a reply.
type RRset struct {
	Type  uint16
	Count int
	// Wire holds the records. Each owner is a pointer to the question, and no RDATA is compressed.
	Wire []byte
}

// NewRRset packs the RDATA of records, all of one type, and drops repeats.
func NewRRset(ttl uint32, records ...dns.RR) (RRset, error) {
	var set RRset
	seen := map[string]bool{}
	for _, record := range records {
		record = dns.Copy(record)
		header := record.Header()
		header.Name, set.Type = ".", header.Rrtype
		packed := make([]byte, dns.Len(record)+1)
		end, err := dns.PackRR(record, packed, 0, nil, false)
		if err != nil {
			return RRset{}, fmt.Errorf("packing a %s record: %w", dns.Type(set.Type), err)
		}
		if rdata := packed[end-int(header.Rdlength) : end]; !seen[string(rdata)] {
			seen[string(rdata)] = true
			set.add(ttl, rdata)
		}
	}
	return set, nil
}

func addressSet(family steering.Family, ttl uint32, addrs []netip.Addr) RRset {
	set := RRset{Type: dns.TypeA}
	if family == steering.IPv6 {
		set.Type = dns.TypeAAAA
	}
	for _, addr := range addrs {
		if family.Has(addr) {
			set.add(ttl, addr.AsSlice())
		}
	}
	return set
}

func (s *RRset) add(ttl uint32, rdata []byte) {
	s.Wire = append(slices.Grow(s.Wire, recordHeader+len(rdata)), 0xc0, 12)
	s.Wire = binary.BigEndian.AppendUint16(s.Wire, s.Type)
	s.Wire = binary.BigEndian.AppendUint16(s.Wire, dns.ClassINET)
	s.Wire = binary.BigEndian.AppendUint32(s.Wire, ttl)
	s.Wire = binary.BigEndian.AppendUint16(s.Wire, uint16(len(rdata)))
	s.Wire = append(s.Wire, rdata...)
	s.Count++
}

// Records yields the TTL and the RDATA of each record.
func (s RRset) Records() iter.Seq2[uint32, []byte] {
	return func(yield func(uint32, []byte) bool) {
		for wire := s.Wire; len(wire) > 0; {
			end := recordHeader + int(binary.BigEndian.Uint16(wire[10:]))
			if !yield(binary.BigEndian.Uint32(wire[6:]), wire[recordHeader:end]) {
				return
			}
			wire = wire[end:]
		}
	}
}
