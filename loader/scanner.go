package loader

import (
	"context"
	"errors"
	"io"
	"time"
)

// recordLimit bounds the memory that one record, or one quote left open, can take.
const recordLimit = 32 << 20

var (
	errDue       = errors.New("a commit is due")
	errOpenQuote = errors.New("a quote opened in this record is never closed")
	errTooLong   = errors.New("the record is longer than 32 MiB, or a quote in it is never closed")
)

// scanner buffers an input as whole lines.
type scanner struct {
	in     *input
	buffer []byte
	// lines is the unread part of buffer, up to its last newline, and partial is how many bytes follow that.
	lines   []byte
	partial int
	ended   bool
}

// more adds to lines. It returns io.EOF at the end, and errDue if due fires first.
func (s *scanner) more(ctx context.Context, due <-chan time.Time) error {
	unread := len(s.lines) + s.partial
	switch {
	case s.ended && unread > 0:
		return errOpenQuote
	case s.ended:
		return io.EOF
	case unread > recordLimit:
		return errTooLong
	}
	s.buffer = append(s.buffer[:0], s.buffer[len(s.buffer)-unread:]...)
	defer func() {
		s.lines = wholeLines(s.buffer)
		s.partial = len(s.buffer) - len(s.lines)
	}()
	// A long record is split from its start each time, so it must grow by a share of its length.
	for wanted := unread + unread/chunkSize*chunkSize/2 + 1; len(s.buffer) < wanted; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-due:
			return errDue
		case chunk, open := <-s.in.chunks:
			if !open {
				s.ended = true
				if n := len(s.buffer); n > 0 && s.buffer[n-1] != '\n' {
					s.buffer = append(s.buffer, '\n')
				}
				return s.in.err
			}
			s.buffer = append(s.buffer, chunk...)
			s.in.recycle(chunk)
		}
	}
	return nil
}
