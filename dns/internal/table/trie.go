package table

import (
	"bytes"
	"hash/maphash"
)

// trie is a persistent hash trie of names. A change copies one path, 512 bytes more for each
// 32-fold growth, and shares the rest with the versions that readers still hold.
type trie struct {
	seed maphash.Seed
	root slot
}

const (
	trieBits = 5
	trieMask = 1<<trieBits - 1
)

// slot holds a branch, a list of entries with the same hash, or nothing.
type slot struct {
	branch *[1 << trieBits]slot
	entry  *entry
}

// entry is a name that exists.
type entry struct {
	key []byte
	// node is nil for an empty non-terminal.
	node *Node
	// children counts the entries one label below.
	children int

	hash uint64
	next *entry
}

// compact copies an entry, its name and a small RRset into one block of memory. Among thousands of hosts,
// what a query costs outside the kernel is mostly the cache misses of following pointers.
func (e *entry) compact() *entry {
	if e.node == nil || len(e.node.sets) == 0 {
		return e
	}
	block := &struct {
		entry
		node  Node
		sets  [1]source
		bytes [80]byte
	}{entry: *e}
	// What does not fit goes elsewhere, as with any append.
	block.key = append(block.bytes[:0], e.key...)
	block.node.sets = append(block.sets[:0], e.node.sets...)
	if first, room := &block.node.sets[0], block.key[len(block.key):]; len(first.Wire) <= cap(room) {
		first.Wire = append(room, first.Wire...)
	}
	block.entry.node = &block.node
	return &block.entry
}

func (t *trie) get(name []byte) *entry {
	s := &t.root
	for hash := maphash.Bytes(t.seed, name); s.branch != nil; hash >>= trieBits {
		s = &s.branch[hash&trieMask]
	}
	for e := s.entry; e != nil; e = e.next {
		if bytes.Equal(e.key, name) {
			return e
		}
	}
	return nil
}

// put stores an entry, or removes it if it has neither a node nor children.
func (t *trie) put(e *entry) {
	e.hash = maphash.Bytes(t.seed, e.key)
	t.root = t.root.with(e, 0)
}

func (s slot) with(e *entry, shift int) slot {
	if s.branch == nil && (s.entry == nil || s.entry.hash == e.hash) {
		e.next = s.entry.without(e.key)
		if e.node == nil && e.children == 0 {
			return slot{entry: e.next}
		}
		return slot{entry: e}
	}
	branch := new([1 << trieBits]slot)
	if s.branch != nil {
		*branch = *s.branch
	} else {
		branch[s.entry.hash>>shift&trieMask] = s
	}
	i := e.hash >> shift & trieMask
	branch[i] = branch[i].with(e, shift+trieBits)

	// A branch left with one list gives way to it, so that names that come and go leave nothing behind.
	var only slot
	for _, child := range branch {
		switch {
		case child == slot{}:
		case child.branch != nil || only != slot{}:
			return slot{branch: branch}
		default:
			only = child
		}
	}
	return only
}

func (e *entry) without(key []byte) *entry {
	switch {
	case e == nil:
		return nil
	case bytes.Equal(e.key, key):
		return e.next
	}
	kept := *e
	kept.next = e.next.without(key)
	return &kept
}
