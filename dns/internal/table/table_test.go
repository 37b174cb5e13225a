package table

import (
	"maps"
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"

	"github.com/miekg/dns"
	"github.com/stretchr/testify/require"

	"portolan.dev/portolan/internal/dnsname"
)

const apex dnsname.Name = "zone.test"

// model is a zone as a plain map, which answers by the letter of RFC 4592.
type model map[dnsname.Name]netip.Addr

func (m model) exists(name dnsname.Name) bool {
	return name == apex || slices.ContainsFunc(slices.Collect(maps.Keys(m)), func(other dnsname.Name) bool { return other.In(name) })
}

func (m model) answer(name dnsname.Name) (rcode int, addr netip.Addr) {
	if !m.exists(name) {
		for !m.exists(name) {
			name = name.Parent()
		}
		if name = "*." + name; !m.exists(name) {
			return dns.RcodeNameError, addr
		}
	}
	return dns.RcodeSuccess, m[name]
}

func TestEverySnapshotAnswersLikeItsModel(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	randomName := func() dnsname.Name {
		name := apex
		for range 1 + random.IntN(3) {
			name = []dnsname.Name{"a.", "b.", "c.", "*."}[random.IntN(4)] + name
		}
		return name
	}
	z, current := NewZone(apex), model{}
	z.Settled = true
	z.Set(apex, &Node{})
	snapshots := map[*Table]model{}
	for step := range 1000 {
		if name := randomName(); random.IntN(3) == 0 {
			current[name] = netip.AddrFrom4([4]byte{10, 0, byte(step >> 8), byte(step)})
			z.Set(name, Addresses(30, []netip.Addr{current[name]}))
		} else {
			delete(current, name)
			z.Set(name, nil)
		}
		snapshots[New(z)] = maps.Clone(current)
		for snapshot, want := range snapshots {
			if random.IntN(len(snapshots)) > 20 {
				continue
			}
			name := randomName()
			answer := snapshot.Lookup(&Question{Name: []byte(KeyOf(name)), Type: dns.TypeA}, &Scratch{})
			var got netip.Addr
			for _, rdata := range answer.Records.Records() {
				got, _ = netip.AddrFromSlice(rdata)
			}
			rcode, addr := want.answer(name)
			require.Equal(t, []any{rcode, addr}, []any{answer.Rcode, got}, "%s in %v", name, want)
		}
	}

	for name := range current {
		z.Set(name, nil)
	}
	z.Set(apex, nil)
	require.Zero(t, z.names.root, "removed names must leave nothing behind")
}

func TestNamesWithOneHashStayApart(t *testing.T) {
	var root slot
	for _, e := range []entry{{key: []byte("a"), children: 1}, {key: []byte("b"), children: 2}, {key: []byte("c"), children: 3}, {key: []byte("a"), children: 4}, {key: []byte("b")}} {
		root = root.with(&e, 0)
	}
	got := map[Key]int{}
	for e := root.entry; e != nil; e = e.next {
		got[Key(e.key)] += e.children
	}
	require.Equal(t, map[Key]int{"a": 4, "c": 3}, got)
}
