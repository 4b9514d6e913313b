package logs

import (
	"bytes"
	"fmt"
	"io"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// maxQueued bounds the bytes that wait for one file. As many again may be on their way to it.
	maxQueued = 8 << 20
	// pause lets records gather, so that a busy log costs one write for many.
	pause = 5 * time.Millisecond
	// retryAfter is how often a disk that has failed is tried again.
	retryAfter = time.Second
)

// A queue stands between those who log and a file. Its Write takes one record, and never waits for
// the disk: what does not fit is dropped and counted.
type queue struct {
	name    string
	dropped atomic.Uint64

	mu      sync.Mutex
	pending []byte
	// unreported is how many of the dropped the file does not tell of yet.
	unreported uint64
	problem    string
	writer     *writer
}

// A writer is the goroutine that empties a queue into one file. Another takes over when the folder
// changes, so a disk that hangs can be left behind.
type writer struct {
	file   io.WriteCloser
	wake   chan struct{}
	reopen atomic.Bool
	stop   chan struct{}
	done   chan struct{}
	// torn is true while the file ends in the middle of a record.
	torn bool
}

func (q *queue) Write(record []byte) (int, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.pending)+len(record) > maxQueued {
		q.drop(1, "the disk is too slow")
	} else if q.pending = append(q.pending, record...); len(q.pending) == len(record) {
		q.writer.rouse()
	}
	return len(record), nil
}

// drop is called with q.mu held.
func (q *queue) drop(records int, problem string) {
	q.dropped.Add(uint64(records))
	if q.unreported += uint64(records); q.problem == "" {
		q.problem = problem
	}
}

func (w *writer) rouse() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

// sendTo makes file the one that records go to, those already waiting included.
func (q *queue) sendTo(file io.WriteCloser) {
	w := &writer{file: file, wake: make(chan struct{}, 1), stop: make(chan struct{}), done: make(chan struct{})}
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.writer != nil {
		close(q.writer.stop)
	}
	q.writer = w
	w.rouse()
	go q.drain(w)
}

// reopen lets go of the file, which somebody may have moved or removed.
func (q *queue) reopen() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.writer.reopen.Store(true)
	q.writer.rouse()
}

// close returns a channel that is closed once what is waiting has been written.
func (q *queue) close() <-chan struct{} {
	q.mu.Lock()
	defer q.mu.Unlock()
	close(q.writer.stop)
	return q.writer.done
}

func (q *queue) drain(w *writer) {
	defer close(w.done)
	defer w.file.Close()
	var batch []byte
	for failing := false; ; {
		select {
		case <-w.stop:
			_, _ = q.flush(w, batch)
			return
		case <-w.wake:
		}
		var err error
		rest := pause
		if batch, err = q.flush(w, batch); err != nil {
			if rest = retryAfter; !failing {
				go fmt.Fprintf(os.Stderr, "myhub: cannot write %s: %v\n", q.name, err) // stderr may be on the same disk
			}
			w.rouse()
		}
		failing = err != nil
		select {
		case <-w.stop:
		case <-time.After(rest):
		}
	}
}

// flush writes what is waiting, and returns its buffer in exchange for spare.
func (q *queue) flush(w *writer, spare []byte) (batch []byte, err error) {
	const retained = 256 << 10
	if cap(spare) > retained {
		spare = nil
	}
	q.mu.Lock()
	if q.writer != w {
		q.mu.Unlock()
		return nil, nil
	}
	batch, q.pending = q.pending, spare[:0]
	unreported, problem := q.unreported, q.problem
	q.mu.Unlock()

	if w.reopen.Swap(false) {
		_ = w.file.Close()
	}
	written, err := w.write(batch)
	if err == nil && unreported > 0 {
		var notice bytes.Buffer
		Notice(slog.New(newHandler(&notice, nil)), "dropped log records", "count", unreported, "cause", problem)
		_, err = w.write(notice.Bytes())
	}

	q.mu.Lock()
	defer q.mu.Unlock()
	if err != nil {
		q.problem = ""
		q.drop(bytes.Count(batch[written:], []byte("\n")), err.Error())
	} else if q.unreported -= min(unreported, q.unreported); q.unreported == 0 {
		q.problem = ""
	}
	return batch, err
}

func (w *writer) write(records []byte) (int, error) {
	if len(records) == 0 {
		return 0, nil
	}
	if w.torn {
		if _, err := w.file.Write([]byte("\n")); err != nil {
			return 0, err
		}
	}
	n, err := w.file.Write(records)
	w.torn = n > 0 && records[n-1] != '\n'
	return n, err
}
