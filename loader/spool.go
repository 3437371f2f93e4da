package loader

import (
	"bufio"
	"bytes"
	"errors"
	"os"
	"slices"
	"strconv"
)

// spool holds the converted records of one interval on disk, in a file for each run of records with one layout.
type spool struct {
	dir     string
	sources []source
	paths   []string

	file    *os.File
	writer  *bufio.Writer
	layout  *layout
	dialect csvDialect
	rows    int64
}

// use says how the records that follow are laid out.
func (s *spool) use(y *layout) (err error) {
	if s.layout != nil && !slices.Equal(s.layout.columns, y.columns) {
		err = s.seal()
	}
	s.layout = y
	return err
}

func (s *spool) add(at place, converted []byte) (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp(s.dir, "rows"); err != nil {
			return err
		}
		s.paths = append(s.paths, s.file.Name())
		s.writer, s.dialect, s.rows = bufio.NewWriterSize(s.file, chunkSize), csvDialect{numbered: true}, 0
	}
	line := append(strconv.AppendInt(s.writer.AvailableBuffer(), int64(at), 10), ',')
	line = append(append(line, converted...), '\n')
	s.rows++
	s.dialect.longest = max(s.dialect.longest, len(line))
	s.dialect.multiline = s.dialect.multiline || bytes.IndexByte(converted, '\n') >= 0 || bytes.IndexByte(converted, '\r') >= 0
	_, err = s.writer.Write(line)
	return err
}

// seal adds the open file to sources.
func (s *spool) seal() error {
	if s.file == nil {
		return nil
	}
	s.sources = append(s.sources, csvSource(s.file.Name(), s.layout, s.dialect, s.rows))
	err := errors.Join(s.writer.Flush(), s.file.Close())
	s.file = nil
	return err
}

func (s *spool) clear() {
	if s.file != nil {
		s.file.Close()
	}
	for _, path := range s.paths {
		os.Remove(path)
	}
	s.file, s.sources, s.paths = nil, nil, nil
}
