package conf

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// Load reads the file at path, and the files that it names. The error lists every fault, one a line.
//
// If the XML is well-formed, Load returns a Config even with an error, so that the caller can add
// the faults of the rules to the same report. Such a Config must not be served.
func Load(path string) (*Config, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the configuration: %w", err)
	}
	doc := &document{path: path, files: []string{path}}
	root, err := doc.parse(data)
	if err != nil {
		return nil, err
	}
	config := readConfig(root)
	root.reportUnread()
	doc.checkReferences(config)
	config.Path, config.Files = path, doc.files
	return config, doc.err()
}

// A document gathers what one Load meets.
type document struct {
	path   string
	files  []string
	faults []*Error
}

func (d *document) failf(at Pos, format string, args ...any) {
	d.faults = append(d.faults, &Error{Pos: at, Cause: fmt.Errorf(format, args...)})
}

func (d *document) err() error {
	slices.SortStableFunc(d.faults, func(a, b *Error) int { return cmp.Compare(a.Line, b.Line) })
	faults := make([]error, len(d.faults))
	for i, fault := range d.faults {
		faults[i] = fault
	}
	return errors.Join(faults...)
}

// resolve makes a relative path start at the file's folder.
func (d *document) resolve(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(d.path), path)
}

func (d *document) noteFile(path string) {
	if !slices.Contains(d.files, path) {
		d.files = append(d.files, path)
	}
}
