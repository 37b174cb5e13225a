package server

import (
	"bytes"
	"container/list"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"sync"
	"time"

	"portolan.dev/portolan/dns/internal/query"
)

const (
	// maxConnections bounds goroutines and descriptors. As many again may be peers' streams.
	maxConnections = 1024
	// idleTimeout is the time for a whole query to arrive, so that dribbling bytes does not extend it,
	// and again for its reply to be taken.
	idleTimeout = 10 * time.Second
	// maxTCPQuery bounds what all connections together can make the server hold at 16 MiB.
	maxTCPQuery = 16 << 10
	// acceptPause lets descriptors come free after a failed accept.
	acceptPause = 50 * time.Millisecond
)

// connections keeps the open connections within a limit by closing the one that has gone longest without
// a query. A new client therefore always gets in.
type connections struct {
	limit int

	mu sync.Mutex
	// byActivity holds each net.Conn, the longest idle first.
	byActivity list.List
	streams    int
	evicted    uint64
}

func (c *connections) add(conn net.Conn) *list.Element {
	c.mu.Lock()
	full := c.byActivity.Len() >= c.limit
	c.mu.Unlock()
	if full {
		c.evict()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.byActivity.PushBack(conn)
}

func (c *connections) evict() {
	c.mu.Lock()
	oldest := c.byActivity.Front()
	if oldest != nil {
		c.byActivity.Remove(oldest)
		c.evicted++
	}
	c.mu.Unlock()
	if oldest != nil {
		oldest.Value.(net.Conn).Close()
	}
}

func (c *connections) touch(e *list.Element) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.byActivity.MoveToBack(e)
}

func (c *connections) remove(e *list.Element) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.byActivity.Remove(e)
}

// stream takes a connection out of the eviction order and calls run, unless there are too many streams.
func (c *connections) stream(e *list.Element, run func()) {
	c.mu.Lock()
	if c.streams >= c.limit {
		c.mu.Unlock()
		return
	}
	c.byActivity.Remove(e)
	c.streams++
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.streams--
	}()
	run()
}

func (c *connections) count() (clients, streams int, evicted uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.byActivity.Len(), c.streams, c.evicted
}

func (s *Server) accept(ctx context.Context, listener net.Listener) {
	var open sync.WaitGroup
	defer open.Wait()
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			s.faults.Do(func() { s.config.Log.Error("cannot accept a TCP connection", "error", err) })
			s.conns.evict()
			time.Sleep(acceptPause)
			continue
		}
		place := s.conns.add(conn)
		open.Go(func() {
			defer conn.Close()
			defer s.conns.remove(place)
			defer context.AfterFunc(ctx, func() { conn.Close() })()
			s.converse(ctx, conn, place)
		})
	}
}

// converse answers queries in order. It reads no byte past a query, as a stream may take the connection over.
func (s *Server) converse(ctx context.Context, conn net.Conn, place *list.Element) {
	w := &worker{server: s, tally: &s.tallies[len(s.sockets)]}
	request := query.Request{TCP: true, Source: conn.RemoteAddr().(*net.TCPAddr).AddrPort().Addr().Unmap().WithZone("")}
	var packet bytes.Buffer
	for {
		if conn.SetReadDeadline(time.Now().Add(s.idle)) != nil || readQuery(&packet, conn) != nil {
			return
		}
		s.conns.touch(place)
		request.Packet, request.Draw = packet.Bytes(), rand.Uint64()
		reply := w.answer(nil, &request)
		if reply.Packet != nil {
			frame := net.Buffers{binary.BigEndian.AppendUint16(nil, uint16(len(reply.Packet))), reply.Packet}
			if conn.SetWriteDeadline(time.Now().Add(s.idle)) != nil {
				return
			}
			if _, err := frame.WriteTo(conn); err != nil {
				w.tally.drop(dropUnsent)
				return
			}
		}
		if reply.Stream != nil && conn.SetDeadline(time.Time{}) == nil {
			s.conns.stream(place, func() { reply.Stream(ctx, conn) })
		}
		if reply.Stream != nil || reply.Packet == nil {
			return
		}
	}
}

// readQuery grows packet as bytes arrive, not as they are promised.
func readQuery(packet *bytes.Buffer, conn net.Conn) error {
	var length uint16
	if err := binary.Read(conn, binary.BigEndian, &length); err != nil {
		return err
	}
	if length > maxTCPQuery {
		return errors.New("the query is too long")
	}
	packet.Reset()
	_, err := io.CopyN(packet, conn, int64(length))
	return err
}
