package server

import (
	"slices"
	"testing"

	"github.com/miekg/dns"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"portolan.dev/portolan/dns/internal/testzone"
)

func TestErrors(t *testing.T) {
	withQuestion := func(name string, qtype, class uint16) func(*dns.Msg) {
		return func(m *dns.Msg) { m.Question[0] = dns.Question{Name: name, Qtype: qtype, Qclass: class} }
	}
	withOptions := func(options ...dns.EDNS0) func(*dns.Msg) {
		return func(m *dns.Msg) { m.IsEdns0().Option = options }
	}
	sign := func(m *dns.Msg) { m.SetTsig("key.", dns.HmacSHA256, 300, 1) }
	apex := testzone.Apex.FQDN()
	tests := map[string]struct {
		edit func(*dns.Msg)
		want string
	}{
		"another zone":         {withQuestion("example.com.", dns.TypeA, dns.ClassINET), "REFUSED"},
		"a suffix of a label":  {withQuestion("x"+apex, dns.TypeA, dns.ClassINET), "REFUSED"},
		"the root":             {withQuestion(".", dns.TypeNS, dns.ClassINET), "REFUSED"},
		"another class":        {withQuestion(apex, dns.TypeSOA, dns.ClassCHAOS), "REFUSED"},
		"AXFR":                 {withQuestion(apex, dns.TypeAXFR, dns.ClassINET), "REFUSED"},
		"IXFR":                 {withQuestion(apex, dns.TypeIXFR, dns.ClassINET), "REFUSED"},
		"a stranger as a peer": {withQuestion("x._portolan."+apex, dns.TypeTXT, dns.ClassINET), "REFUSED"},
		"NOTIFY":               {func(m *dns.Msg) { m.Opcode = dns.OpcodeNotify }, "NOTIMP"},
		"UPDATE":               {func(m *dns.Msg) { m.Opcode = dns.OpcodeUpdate }, "NOTIMP"},
		"opcode 15, empty":     {func(m *dns.Msg) { m.Opcode, m.Question = 15, nil }, "NOTIMP"},
		"no question":          {func(m *dns.Msg) { m.Question = nil }, "FORMERR"},
		"two questions":        {func(m *dns.Msg) { m.Question = append(m.Question, m.Question[0]) }, "FORMERR"},
		"two OPTs":             {edns(512), "FORMERR"},
		"OPT with a name":      {func(m *dns.Msg) { m.IsEdns0().Hdr.Name = "x." }, "FORMERR"},
		"OPT as an answer":     {func(m *dns.Msg) { m.Answer, m.Extra = m.Extra, nil }, "FORMERR"},
		"EDNS version 1":       {func(m *dns.Msg) { m.IsEdns0().SetVersion(1) }, "BADVERS"},
		"subnet too short":     {withOptions(rawSubnet(0, 1, 24, 0, 10, 1)), "FORMERR"},
		"subnet too long":      {withOptions(rawSubnet(0, 1, 8, 0, 10, 0)), "FORMERR"},
		"subnet, stray bits":   {withOptions(rawSubnet(0, 1, 9, 0, 10, 1)), "FORMERR"},
		"subnet of 33 bits":    {withOptions(rawSubnet(0, 1, 33, 0, 10, 0, 0, 0, 0)), "FORMERR"},
		"subnet, family 3":     {withOptions(rawSubnet(0, 3, 8, 0, 10)), "FORMERR"},
		"subnet with a scope":  {withOptions(rawSubnet(0, 1, 8, 8, 10)), "FORMERR"},
		"two subnets":          {withOptions(subnet("10.0.0.0/8"), subnet("10.0.0.0/8")), "FORMERR"},
		"TSIG":                 {sign, "NOTAUTH"},
		"two TSIGs":            {func(m *dns.Msg) { sign(m); sign(m) }, "FORMERR"},
		"TSIG before OPT":      {func(m *dns.Msg) { sign(m); slices.Reverse(m.Extra) }, "FORMERR"},
	}
	_, address := start(t, testConfig(testzone.Full(t)))
	for _, network := range []string{"udp", "tcp"} {
		conn := dial(t, network, address)
		for name, test := range tests {
			query := question("app", dns.TypeA, edns(4096), test.edit)
			reply := ask(t, conn, query)
			assert.Equal(t, test.want, summary(reply), name)
			assert.Equal(t, query.Opcode, reply.Opcode, name)
			assert.False(t, reply.Authoritative, name)
			assert.Empty(t, reply.Ns, name)
			if opt := reply.IsEdns0(); assert.NotNil(t, opt, name) {
				assert.Zero(t, opt.Version(), name)
				assert.Empty(t, opt.Option, name)
			}
			if test.want == "NOTAUTH" {
				assert.EqualValues(t, dns.RcodeBadKey, reply.IsTsig().Error)
				assert.Empty(t, reply.IsTsig().MAC)
			}
		}
	}
}

func TestEveryCutOfAQueryIsAFormatError(t *testing.T) {
	_, address := start(t, testConfig(testzone.Full(t)))
	conn, packet := dial(t, "udp", address), pack(t, question("app", dns.TypeA, edns(1232, subnet("10.0.0.0/8"))))
	for length := 12; length < len(packet); length++ {
		reply, _ := send(t, conn, packet[:length])
		assert.Equal(t, "FORMERR", summary(reply), length)
	}
}

func TestResponsesAndScrapsGetNoReply(t *testing.T) {
	_, address := start(t, testConfig(testzone.Full(t)))
	conn := dial(t, "udp", address)
	for _, packet := range [][]byte{{}, make([]byte, 11), pack(t, question("missing", dns.TypeA, func(m *dns.Msg) { m.Response = true }))} {
		_, err := conn.Write(packet)
		require.NoError(t, err)
	}
	// One client's packets are handled in order, so a reply to those would come first.
	assert.Equal(t, "NOERROR 192.0.2.1", summary(ask(t, conn, question("app", dns.TypeA))))
}

func TestUnknownFlagsAndOptionsAreNotEchoed(t *testing.T) {
	_, address := start(t, testConfig(testzone.Full(t)))
	conn := dial(t, "udp", address)
	for _, labels := range []string{"app", "www"} {
		for _, set := range []bool{false, true} {
			query := question(labels, dns.TypeA, edns(4096,
				&dns.EDNS0_LOCAL{Code: 100, Data: []byte("unknown")}, &dns.EDNS0_LOCAL{Code: dns.EDNS0COOKIE, Data: []byte("odd")},
				&dns.EDNS0_LOCAL{Code: dns.EDNS0TCPKEEPALIVE, Data: []byte{1}}))
			query.RecursionDesired, query.CheckingDisabled = set, set
			query.Zero, query.AuthenticatedData, query.RecursionAvailable, query.Truncated = true, true, true, true
			query.IsEdns0().SetZ(0x80)
			query.IsEdns0().SetDo(set)

			reply := ask(t, conn, query)
			assert.Equal(t, dns.MsgHdr{Id: query.Id, Response: true, Authoritative: true, RecursionDesired: set, CheckingDisabled: set}, reply.MsgHdr)
			opt := reply.IsEdns0()
			assert.Equal(t, set, opt.Do())
			assert.Zero(t, opt.Z())
			assert.Empty(t, opt.Option)
			assert.EqualValues(t, 1232, opt.UDPSize())
		}
	}
}

func TestSizes(t *testing.T) {
	_, address := start(t, testConfig(testzone.Full(t)))
	for name, test := range map[string]struct {
		network        string
		query          *dns.Msg
		limit, records int
	}{
		"no EDNS":                 {"udp", question("big", dns.TypeA), 512, 0},
		"a small buffer":          {"udp", question("big", dns.TypeA, edns(800)), 800, 0},
		"a buffer under 512":      {"udp", question("all", dns.TypeA, edns(1)), 512, 3},
		"enough room":             {"udp", question("big", dns.TypeA, edns(1232)), 1232, 64},
		"a buffer over ours":      {"udp", question("huge", dns.TypeAAAA, edns(4096)), 1232, 0},
		"TCP":                     {"tcp", question("huge", dns.TypeAAAA, edns(512)), dns.MaxMsgSize, 64},
		"localtargets for k8gb":   {"udp", question("localtargets-big", dns.TypeA), 512, 28},
		"localtargets, with EDNS": {"udp", question("localtargets-huge", dns.TypeAAAA, edns(1232)), 1232, 0},
		"localtargets over TCP":   {"tcp", question("localtargets-big", dns.TypeA), dns.MaxMsgSize, 64},
	} {
		reply, size := send(t, dial(t, test.network, address), pack(t, test.query))
		assert.LessOrEqual(t, size, test.limit, name)
		assert.Len(t, reply.Answer, test.records, name)
		assert.Equal(t, test.records == 0, reply.Truncated, name)
		assert.Len(t, reply.Extra, len(test.query.Extra), name)
	}
}
