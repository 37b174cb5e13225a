package table

import (
	"hash/maphash"

	"portolan.dev/portolan/internal/dnsname"
)

// Zone is the names of one zone. It is a value: a copy is a snapshot that later edits leave alone.
type Zone struct {
	// SOA goes into negative answers as it is, so its TTL must be the negative TTL.
	SOA RRset
	// Settled is false while a peer may still bring hosts that are not here.
	Settled bool

	apex  Key
	names trie
}

// NewZone returns a zone without names.
func NewZone(apex dnsname.Name) Zone {
	return Zone{apex: KeyOf(apex), names: trie{seed: maphash.MakeSeed()}}
}

// Set gives a name of the zone its records, or removes them if node is nil. The names between it and the
// apex exist for as long as any name below them does.
func (z *Zone) Set(name dnsname.Name, node *Node) {
	z.edit(KeyOf(name), func(e *entry) { e.node = node })
}

func (z *Zone) edit(key Key, change func(*entry)) {
	e := entry{key: key}
	old := z.names.get([]byte(key))
	if old != nil {
		e = *old
	}
	change(&e)
	z.names.put(e)

	switch exists := e.node != nil || e.children > 0; {
	case len(key) <= len(z.apex):
	case exists && old == nil:
		z.edit(key.parent(), func(parent *entry) { parent.children++ })
	case !exists && old != nil:
		z.edit(key.parent(), func(parent *entry) { parent.children-- })
	}
}

// wildcard returns the wildcard at the closest existing ancestor of a name that does not exist (RFC 4592).
func (z *Zone) wildcard(name []byte, scratch *Scratch) *entry {
	for len(name) > len(z.apex) {
		name = name[1+name[0]:]
		if len(name) == len(z.apex) || z.names.get(name) != nil {
			return z.names.get(append(append(scratch.wildcard[:0], wildcardLabel...), name...))
		}
	}
	return nil
}
