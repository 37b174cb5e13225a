package table

import "hash/maphash"

// trie is a persistent hash trie of names. A change copies one path, a few hundred bytes for each
// sixteenfold growth, and shares the rest with the versions that readers still hold.
type trie struct {
	seed maphash.Seed
	root slot
}

const (
	trieBits = 4
	trieMask = 1<<trieBits - 1
)

// slot holds a branch, a list of entries with the same hash, or nothing.
type slot struct {
	branch *[1 << trieBits]slot
	entry  *entry
}

// entry is a name that exists.
type entry struct {
	key Key
	// node is nil for an empty non-terminal.
	node *Node
	// children counts the entries one label below.
	children int

	hash uint64
	next *entry
}

func (t *trie) get(name []byte) *entry {
	s := &t.root
	for hash := maphash.Bytes(t.seed, name); s.branch != nil; hash >>= trieBits {
		s = &s.branch[hash&trieMask]
	}
	for e := s.entry; e != nil; e = e.next {
		if string(e.key) == string(name) {
			return e
		}
	}
	return nil
}

// put stores an entry, or removes it if it has neither a node nor children.
func (t *trie) put(e entry) {
	e.hash = maphash.String(t.seed, string(e.key))
	t.root = t.root.with(&e, 0)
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

func (e *entry) without(key Key) *entry {
	switch {
	case e == nil:
		return nil
	case e.key == key:
		return e.next
	}
	kept := *e
	kept.next = e.next.without(key)
	return &kept
}
