package server

import (
	"encoding/binary"
	"hash/maphash"
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/miekg/dns"

	"portolan.dev/portolan/dns/internal/query"
)

// limiter bounds the replies to each IPv4 /24 and IPv6 /56, with a burst of one second's worth.
// Its memory is fixed, whatever addresses are forged: prefixes that hash alike share an allowance,
// and the seed keeps anyone from choosing whose.
type limiter struct {
	seed maphash.Seed
	// cost is the time that one reply uses up.
	cost time.Duration
	now  func() time.Duration
	// spent holds for each bucket the time up to which its allowance is used.
	spent [1 << 16]atomic.Int64
}

func newLimiter(perSecond int) *limiter {
	start := time.Now()
	return &limiter{
		seed: maphash.MakeSeed(), cost: time.Second / time.Duration(perSecond),
		now: func() time.Duration { return time.Since(start) },
	}
}

func (l *limiter) allow(source netip.Addr) bool {
	address, length := source.As16(), 56/8
	if source.Is4() {
		length = (96 + 24) / 8
	}
	bucket := &l.spent[maphash.Bytes(l.seed, address[:length])%uint64(len(l.spent))]
	for now := l.now(); ; {
		old := bucket.Load()
		spent := max(time.Duration(old), now) + l.cost
		if spent > now+time.Second {
			return false
		}
		if bucket.CompareAndSwap(old, int64(spent)) {
			return true
		}
	}
}

// truncate cuts one of this server's replies down to its question and OPT record, in place, and sets TC.
func truncate(reply []byte) []byte {
	word := func(offset int) int { return int(binary.BigEndian.Uint16(reply[offset:])) }
	offset := query.HeaderSize
	for range word(4) {
		offset = skipName(reply, offset) + 4
	}
	kept, additional := reply[:offset], 0
	for range word(6) + word(8) + word(10) {
		fields := skipName(reply, offset)
		end := fields + 10 + word(fields+8)
		if word(fields) == int(dns.TypeOPT) {
			kept, additional = append(kept, reply[offset:end]...), 1
			break
		}
		offset = end
	}
	const flagTC = 1 << 1
	kept[2] |= flagTC
	clear(kept[6:query.HeaderSize])
	kept[11] = byte(additional)
	return kept
}

func skipName(msg []byte, offset int) int {
	for msg[offset] != 0 {
		if msg[offset] >= 0xc0 {
			return offset + 2
		}
		offset += 1 + int(msg[offset])
	}
	return offset + 1
}
