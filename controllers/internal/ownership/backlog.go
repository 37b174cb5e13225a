package ownership

import "container/list"

// backlog knows which changes have yet to be evaluated. A free host is granted only once every change
// before the claim has been, so the order in which workers run never picks the winner. Later changes
// are not waited for, so steady churn cannot starve a claim.
type backlog struct {
	clock uint64
	// open holds the moments of the unanswered touches, oldest first.
	open    *list.List
	touches map[Key]*touches
	// waiting lists the claimants to wake by ticket, and tickets the one that each waits with.
	waiting map[uint64][]Key
	tickets map[Key]uint64
	// woken is the ticket up to which all have been woken.
	woken uint64
}

type touches struct {
	open []*list.Element
	// begun counts those that the evaluation under way will answer.
	begun int
}

func newBacklog() backlog {
	return backlog{open: list.New(), touches: map[Key]*touches{}, waiting: map[uint64][]Key{}, tickets: map[Key]uint64{}}
}

func (b *backlog) now() uint64 { return b.clock }

func (b *backlog) touch(key Key) {
	t := b.touches[key]
	if t == nil {
		t = &touches{}
		b.touches[key] = t
	}
	if len(t.open) == t.begun {
		b.clock++
		t.open = append(t.open, b.open.PushBack(b.clock))
	}
}

func (b *backlog) begin(key Key) {
	if t := b.touches[key]; t != nil {
		t.begun = len(t.open)
	}
}

func (b *backlog) finish(key Key, wake func(Key)) {
	t := b.touches[key]
	if t == nil {
		return
	}
	for _, element := range t.open[:t.begun] {
		b.open.Remove(element)
	}
	if t.open, t.begun = t.open[t.begun:], 0; len(t.open) == 0 {
		delete(b.touches, key)
	}
	for b.woken < b.clock && b.passed(b.woken+1) {
		b.woken++
		for _, waiter := range b.waiting[b.woken] {
			if b.tickets[waiter] == b.woken {
				delete(b.tickets, waiter)
				wake(waiter)
			}
		}
		delete(b.waiting, b.woken)
	}
}

// passed reports whether every touch up to ticket has been answered.
func (b *backlog) passed(ticket uint64) bool {
	oldest := b.open.Front()
	return oldest == nil || oldest.Value.(uint64) > ticket
}

func (b *backlog) wait(key Key, ticket uint64) {
	if b.tickets[key] != ticket {
		b.tickets[key] = ticket
		b.waiting[ticket] = append(b.waiting[ticket], key)
	}
}
