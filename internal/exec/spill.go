package exec

import (
	"bufio"
	"bytes"
	"cmp"
	"container/heap"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"
)

const recordHeader = 8 // the sizes of a key and its row

// A spillFile holds the sorted runs of one sort.
type spillFile struct {
	file    *os.File
	writer  *bufio.Writer
	written int64
	ends    []int64
}

func newSpillFile() (*spillFile, error) {
	file, err := os.CreateTemp("", "myhub-sort-")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name()) // where an open file can be removed, not even a crash leaves it behind
	return &spillFile{file: file, writer: bufio.NewWriterSize(file, 128<<10)}, nil
}

func (f *spillFile) add(key, row []byte) error {
	record := binary.LittleEndian.AppendUint32(f.writer.AvailableBuffer(), uint32(len(key)))
	record = append(append(binary.LittleEndian.AppendUint32(record, uint32(len(row))), key...), row...)
	f.written += int64(len(record))
	_, err := f.writer.Write(record)
	return err
}

func (f *spillFile) endRun() error {
	f.ends = append(f.ends, f.written)
	return f.writer.Flush()
}

// merge streams all runs in order, with buffers that together are about the size of memory.
func (f *spillFile) merge(memory int, take func(key, row []byte) error) error {
	var runs runHeap
	var start int64
	for i, end := range f.ends {
		r := &run{number: i, reader: bufio.NewReaderSize(io.NewSectionReader(f.file, start, end-start), max(memory/len(f.ends), 2<<10))}
		if start = end; r.advance() {
			runs = append(runs, r)
		} else if r.err != nil {
			return r.err
		}
	}
	for heap.Init(&runs); len(runs) > 0; {
		first := runs[0]
		switch err := take(first.key, first.record[len(first.key):]); {
		case err != nil:
			return err
		case first.advance():
			heap.Fix(&runs, 0)
		case first.err != nil:
			return first.err
		default:
			heap.Pop(&runs)
		}
	}
	return nil
}

func (f *spillFile) close() {
	_ = f.file.Close()
	_ = os.Remove(f.file.Name())
}

// A run is a sorted stretch of the file, at its current record.
type run struct {
	number      int
	reader      *bufio.Reader
	header      [recordHeader]byte
	record, key []byte
	err         error
}

func (r *run) advance() bool {
	if _, err := io.ReadFull(r.reader, r.header[:]); err != nil {
		if !errors.Is(err, io.EOF) {
			r.err = err
		}
		return false
	}
	key, row := int(binary.LittleEndian.Uint32(r.header[:])), int(binary.LittleEndian.Uint32(r.header[4:]))
	r.record = slices.Grow(r.record[:0], key+row)[:key+row]
	r.key = r.record[:key]
	_, r.err = io.ReadFull(r.reader, r.record)
	return r.err == nil
}

type runHeap []*run

func (h runHeap) Len() int      { return len(h) }
func (h runHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h runHeap) Less(i, j int) bool {
	return cmp.Or(bytes.Compare(h[i].key, h[j].key), h[i].number-h[j].number) < 0
}
func (h *runHeap) Push(r any) { *h = append(*h, r.(*run)) }
func (h *runHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
