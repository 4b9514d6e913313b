// Package logs writes the error, SQL and slow logs: one record a line, rotated, without passwords,
// and without ever making a caller wait for the disk.
package logs

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"gopkg.in/natefinch/lumberjack.v2"

	"myhub/conf"
)

// Each log takes at most fileMB for the current file and for each older one.
const (
	fileMB     = 100
	olderFiles = 10
)

// closeTimeout is how long a disk that hangs can hold up the hub's exit.
const closeTimeout = 3 * time.Second

// levelNotice passes every logLevel.
const levelNotice = slog.LevelError + 1

// Notice records an event that is no fault of the hub's, yet belongs in the log at any logLevel.
func Notice(log *slog.Logger, message string, args ...any) {
	log.Log(context.Background(), levelNotice, message, args...)
}

// Logs are the three files of a hub.
type Logs struct {
	// Errors writes myhub.log. It stays valid across reloads.
	Errors *slog.Logger

	level                           slog.LevelVar
	sql, slow                       slog.Handler
	errorQueue, sqlQueue, slowQueue queue

	mu     sync.Mutex
	folder string
	closed bool
}

// Open starts the logs. Close them.
func Open(cfg *conf.Config) (*Logs, error) {
	l := &Logs{errorQueue: queue{name: "myhub.log"}, sqlQueue: queue{name: "sql.log"}, slowQueue: queue{name: "slow.log"}}
	l.Errors = slog.New(newHandler(&l.errorQueue, &l.level))
	l.sql, l.slow = slog.NewTextHandler(&l.sqlQueue, nil), slog.NewTextHandler(&l.slowQueue, nil)
	commit, err := l.Prepare(cfg)
	if err != nil {
		return nil, err
	}
	commit()
	return l, nil
}

func (l *Logs) queues() []*queue { return []*queue{&l.errorQueue, &l.sqlQueue, &l.slowQueue} }

// Prepare checks that the logs which cfg asks for can be written. Nothing changes until commit,
// which need not be called.
func (l *Logs) Prepare(cfg *conf.Config) (commit func(), err error) {
	folder, err := filepath.Abs(cfg.LogPath)
	if err == nil {
		err = os.MkdirAll(folder, 0o750)
	}
	for q, wanted := range map[*queue]bool{&l.errorQueue: true, &l.sqlQueue: cfg.LogSQL, &l.slowQueue: cfg.SlowLogTime > 0} {
		if wanted && err == nil {
			err = touch(filepath.Join(folder, q.name))
		}
	}
	if err != nil {
		return nil, cfg.At("logPath").Errorf("logPath: %w", err)
	}
	return func() { l.apply(folder, cfg.LogLevel) }, nil
}

func touch(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}

func (l *Logs) apply(folder string, level slog.Level) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return
	}
	for _, q := range l.queues() {
		if folder == l.folder {
			q.reopen()
		} else {
			q.sendTo(&lumberjack.Logger{Filename: filepath.Join(folder, q.name), MaxSize: fileMB, MaxBackups: olderFiles})
		}
	}
	l.folder = folder
	l.level.Set(level)
}

// Close writes what is still waiting. Later records go nowhere.
func (l *Logs) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return nil
	}
	l.closed = true
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	var written []<-chan struct{}
	for _, q := range l.queues() {
		written = append(written, q.close())
	}
	for _, done := range written {
		select {
		case <-done:
		case <-ctx.Done():
			return errors.New("the disk did not take the last log records in time")
		}
	}
	return nil
}

// A File is the state of one log.
type File struct {
	Name string
	// Dropped counts the records that were lost to a slow or failing disk.
	Dropped uint64
	// Problem is why records are being dropped, or empty.
	Problem string
}

// Files lists all three, in use or not.
func (l *Logs) Files() (files []File) {
	for _, q := range l.queues() {
		q.mu.Lock()
		files = append(files, File{Name: q.name, Dropped: q.dropped.Load(), Problem: q.problem})
		q.mu.Unlock()
	}
	return files
}

// newHandler relies on the text format, which escapes whatever is not printable UTF-8.
func newHandler(out io.Writer, level slog.Leveler) slog.Handler {
	return slog.NewTextHandler(out, &slog.HandlerOptions{Level: level, ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		switch value := a.Value.Any().(type) {
		case slog.Level:
			if value == levelNotice {
				return slog.String(a.Key, "NOTICE")
			}
		case string:
			if a.Key == "statement" {
				value = harmless(value)
			}
			return slog.String(a.Key, clip(value, maxText))
		case error:
			return slog.String(a.Key, clip(value.Error(), maxText))
		}
		return a
	}})
}
