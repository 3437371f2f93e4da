package loader

import (
	"bytes"
	"context"
	"errors"
	"io"
	"time"

	"github.com/starfold/starfold/internal/sqlerr"
)

// spooler is the spooled route: it takes the files record by record, and commits at the end of each interval.
type spooler struct {
	*load
	spool spool
	// pending counts the records since the last commit, and last is the place of the latest.
	pending int64
	last    place
	// due fires CommitInterval after the first pending record.
	due       <-chan time.Time
	record    record
	converted []byte
}

func (l *load) loadSpooled(ctx context.Context) error {
	s := &spooler{load: l, spool: spool{dir: l.scratch}}
	defer s.spool.clear()
	for i := range l.Files {
		if err := s.readFile(ctx, i); err != nil {
			return err
		}
	}
	if s.pending == 0 && l.report.Commits > 0 {
		return nil
	}
	return s.commit(ctx)
}

func (s *spooler) commit(ctx context.Context) error {
	if err := s.spool.seal(); err != nil {
		return err
	}
	if err := s.commitSpooled(ctx, s.spool.sources); err != nil {
		return err
	}
	s.spool.clear()
	s.rejects.settled, s.pending, s.due = s.last, 0, nil
	return nil
}

// cursor is a position in one file.
type cursor struct {
	scanner
	at      place
	layout  *layout // nil until the first record
	records int64
}

func (s *spooler) readFile(ctx context.Context, index int) error {
	c := &cursor{scanner: scanner{in: s.openInput(ctx, s.Files[index])}, at: firstLine(index)}
	defer c.in.stop()
	for {
		switch err := c.more(ctx, s.due); {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, errOpenQuote), errors.Is(err, errTooLong):
			return s.rejects.locate(c.at, sqlerr.New(sqlerr.CorruptFile, "Malformed CSV: %v", err))
		case errors.Is(err, errDue):
			if err := s.commit(ctx); err != nil {
				return err
			}
		case err != nil:
			return err
		}
		for len(c.lines) > 0 {
			length, err := s.readRecord(c)
			if err != nil {
				return err
			}
			if length == 0 {
				break
			}
			c.lines = c.lines[length:]
			if s.pending > 0 && s.pending == s.CommitRows {
				if err := s.commit(ctx); err != nil {
					return err
				}
			}
		}
	}
}

// readRecord spools, rejects or skips the next record. It returns its length, or 0 if it needs more lines.
func (s *spooler) readRecord(c *cursor) (int, error) {
	at := c.at
	suspect := c.layout == nil || !c.layout.header && c.records < suspectRecords
	if !suspect {
		if content, length := c.layout.plainRecord(c.lines); length > 0 {
			c.at++
			return length, s.accept(at, c.lines[:content], c.lines[:content])
		}
	}
	r := &s.record
	length := r.split(c.lines)
	if length == 0 {
		return 0, nil
	}
	if c.at++; !c.in.tabular {
		c.at += place(bytes.Count(r.raw, []byte("\n")))
	}
	// A blank line is a record only where a record has one field.
	if len(bytes.TrimSpace(r.raw)) == 0 && (c.layout == nil || len(c.layout.cells) > 1) {
		return length, nil
	}
	c.records++
	if c.layout == nil {
		if err := s.start(c, at); err != nil || c.layout.header {
			return length, err
		}
	} else if suspect {
		if err := c.layout.checkNotHeader(r); err != nil {
			return 0, s.rejects.locate(at, err)
		}
	}
	var problem *sqlerr.Error
	if s.converted, problem = c.layout.convert(s.converted[:0], r); problem == nil {
		return length, s.accept(at, r.raw, s.converted)
	}
	if c.records == 1 {
		problem.Message += " (the line names no column of the table, so it was not taken for a header)"
	}
	s.count(at)
	return length, s.rejects.refuseRecord(at, r.raw, problem)
}

// start settles a file's layout from its first record.
func (s *spooler) start(c *cursor, at place) (err error) {
	if c.in.tabular {
		s.rejects.tabular[at.file()] = true
		c.at = firstLine(at.file())
		at = c.at - 1
	}
	if c.layout, err = readLayout(s.table, &s.record, c.in.tabular, s.zone); err != nil {
		return s.rejects.locate(at, err)
	}
	return s.spool.use(c.layout)
}

func (s *spooler) accept(at place, original, converted []byte) error {
	s.count(at)
	if err := s.rejects.remember(at, original, ""); err != nil {
		return err
	}
	return s.spool.add(at, converted)
}

func (s *spooler) count(at place) {
	if s.pending == 0 && s.CommitInterval > 0 {
		s.due = time.After(s.CommitInterval)
	}
	s.pending++
	s.last = at
}
