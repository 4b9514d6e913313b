package server

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/fsnotify/fsnotify"

	"myhub/conf"
)

// settleTime is how long the files must rest before they are loaded, since editors write in pieces.
const settleTime = time.Second

// A fingerprint stands for the texts of a configuration's files.
type fingerprint [sha256.Size]byte

func fingerprintOf(files []string) fingerprint {
	hash := sha256.New()
	for _, file := range files {
		text, err := os.ReadFile(file)
		fmt.Fprintf(hash, "%d %v %s", len(text), err, text)
	}
	return fingerprint(hash.Sum(nil))
}

// A fileWatch watches folders, because a watch on a file ends when an editor renames another over it.
type fileWatch struct {
	*fsnotify.Watcher
	// names are the files, and the places that their links lead to.
	names []string
}

// reloadOnChange runs while autoReload is on.
func (s *Server) reloadOnChange(ctx context.Context, inForce *setup) {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		s.log.Error("autoReload cannot watch the files", "cause", err)
		return
	}
	defer watcher.Close()
	w, files := fileWatch{Watcher: watcher}, inForce.Config.Files
	for again := true; again; again = w.awaitChange(ctx) {
		// A file with faults may name one that is yet to be written.
		if cfg, _ := conf.Load(s.path); cfg != nil {
			files = cfg.Files
		}
		if err := w.watch(files); err != nil {
			s.log.Error("autoReload cannot watch a folder", "cause", err)
		}
		if fingerprintOf(files) != inForce.files {
			s.askForReload()
		}
	}
}

func (w *fileWatch) watch(files []string) (err error) {
	w.names = nil
	for _, file := range files {
		w.names = append(w.names, filepath.Clean(file))
		if target, err := filepath.EvalSymlinks(file); err == nil {
			w.names = append(w.names, target)
		}
	}
	for _, name := range w.names {
		if failure := w.Add(filepath.Dir(name)); failure != nil {
			err = fmt.Errorf("%s: %w", filepath.Dir(name), failure)
		}
	}
	return err
}

// awaitChange returns true once the files may have changed and have settled, and false when ctx ends.
func (w *fileWatch) awaitChange(ctx context.Context) bool {
	var settled <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return false
		case <-settled:
			return true
		case <-w.Errors: // events were lost
			settled = time.After(settleTime)
		case event := <-w.Events:
			// A new name may be a link on the way to one of the files.
			if slices.Contains(w.names, filepath.Clean(event.Name)) || settled == nil && event.Has(fsnotify.Create) {
				settled = time.After(settleTime)
			}
		}
	}
}
