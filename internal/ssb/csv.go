package ssb

import (
	"bufio"
	"errors"
	"os"
	"strconv"
)

// rowWriter writes CSV whose values need no quotes. Its buffer keeps the first error.
type rowWriter struct {
	out  *bufio.Writer
	line []byte
	rows int64
}

func (w *rowWriter) ints(values ...int) *rowWriter {
	for _, value := range values {
		w.line = append(strconv.AppendInt(w.line, int64(value), 10), ',')
	}
	return w
}

func (w *rowWriter) texts(values ...string) *rowWriter {
	for _, value := range values {
		w.line = append(append(w.line, value...), ',')
	}
	return w
}

func (w *rowWriter) end() {
	w.line[len(w.line)-1] = '\n'
	_, _ = w.out.Write(w.line) // Flush reports it
	w.line = w.line[:0]
	w.rows++
}

// writeCSV writes a header and then fill's rows, and returns how many those are.
func writeCSV(path, header string, fill func(*rowWriter)) (int64, error) {
	file, err := os.Create(path)
	if err != nil {
		return 0, err
	}
	w := &rowWriter{out: bufio.NewWriterSize(file, 1<<20)}
	w.texts(header).end()
	fill(w)
	return w.rows - 1, errors.Join(w.out.Flush(), file.Close())
}
