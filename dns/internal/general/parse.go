package general

import (
	"encoding/binary"

	"github.com/miekg/dns"

	"portolan.dev/portolan/dns/internal/query"
)

// parsed is as much of a query as could be read.
//
// Msg.Unpack will not do: it accepts a question cut short, drops the bytes that show a bad client subnet,
// and fails on malformed options that a server which does not know them has to ignore.
type parsed struct {
	dns.MsgHdr
	// question is nil unless the query has exactly one.
	question *dns.Question
	// opt is the first OPT record, without its options.
	opt    *dns.OPT
	subnet query.Subnet
	tsig   *dns.TSIG
	// malformed calls for FORMERR. badOptions does too, unless the EDNS version is unknown.
	malformed, badOptions bool
}

// parse reports false for a packet that gets no reply: a response, or less than a header.
func parse(packet []byte) (q parsed, ok bool) {
	var header dns.Msg
	if len(packet) < query.HeaderSize || header.Unpack(packet[:query.HeaderSize]) != nil || header.Response {
		return q, false
	}
	q.MsgHdr = header.MsgHdr
	q.malformed = !q.parseSections(packet) || q.question == nil
	return q, true
}

func (q *parsed) parseSections(packet []byte) bool {
	word := func(offset int) uint16 { return binary.BigEndian.Uint16(packet[offset:]) }
	questions, additional := int(word(4)), int(word(10))
	offset := query.HeaderSize
	for range questions {
		name, end, err := dns.UnpackDomainName(packet, offset)
		if offset = end + 4; err != nil || offset > len(packet) {
			return false
		}
		if questions == 1 {
			q.question = &dns.Question{Name: name, Qtype: word(end), Qclass: word(end + 2)}
		}
	}
	sound := true
	for left := int(word(6)) + int(word(8)) + additional; left > 0; left-- {
		name, end, err := dns.UnpackDomainName(packet, offset)
		start := end + 10
		if err != nil || start > len(packet) {
			return false
		}
		header := dns.RR_Header{
			Name: name, Rrtype: word(end), Class: word(end + 2),
			Ttl: binary.BigEndian.Uint32(packet[end+4:]), Rdlength: word(end + 8),
		}
		if offset = start + int(header.Rdlength); offset > len(packet) {
			return false
		}
		switch header.Rrtype {
		case dns.TypeOPT:
			if q.opt != nil {
				return false
			}
			q.opt = &dns.OPT{Hdr: header}
			if left > additional || name != "." {
				return false
			}
			if q.badOptions = !q.parseOptions(packet[start:offset]); q.badOptions || q.opt.Version() != 0 {
				q.subnet = nil
			}
		case dns.TypeTSIG:
			record, _, err := dns.UnpackRRWithHeader(header, packet[:offset], start)
			q.tsig, _ = record.(*dns.TSIG)
			// Reading goes on, as the error needs an OPT record if one follows.
			sound = sound && err == nil && q.tsig != nil && q.tsig.Algorithm != "" && left == 1 && additional > 0
		}
	}
	return sound
}

func (q *parsed) parseOptions(options []byte) bool {
	for len(options) > 0 {
		if len(options) < 4 {
			return false
		}
		code, end := binary.BigEndian.Uint16(options), 4+int(binary.BigEndian.Uint16(options[2:]))
		if end > len(options) {
			return false
		}
		if code == dns.EDNS0SUBNET {
			subnet, ok := query.ParseSubnet(options[4:end])
			if !ok || q.subnet != nil {
				return false
			}
			q.subnet = subnet
		}
		options = options[end:]
	}
	return true
}
