package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// An image is a freshly initialized data folder. Initializing takes seconds and copying takes
// milliseconds, so each process does it once. The image lives in memory, where nobody has to
// remove it, and is small because the files are mostly zeros.
type image struct {
	dirs  []string
	files []sparseFile
}

type sparseFile struct {
	name  string
	size  int64
	pages map[int64][]byte // by offset; a page of zeros is left out
}

const pageSize = 16 << 10

var (
	images     = map[string]*image{}    // by server program
	imagesLock = make(chan struct{}, 1) // a mutex that a canceled caller can stop waiting for
)

func emptyImage(ctx context.Context, flavor Flavor, program string) (*image, error) {
	select {
	case imagesLock <- struct{}{}:
		defer func() { <-imagesLock }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if images[program] == nil {
		made, err := initialize(ctx, flavor, program)
		if err != nil {
			return nil, fmt.Errorf("initializing a data folder: %w", err)
		}
		images[program] = made
	}
	return images[program], nil
}

func initialize(ctx context.Context, flavor Flavor, program string) (_ *image, err error) {
	folder, err := NewFolder()
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, folder.Remove()) }()

	mode := "--initialize-insecure"
	if flavor == MariaDB {
		mode = "--skip-test-db"
		if program, err = Tool(flavor, "mariadb-install-db"); err != nil {
			return nil, err
		}
	}
	if err := runProcess(ctx, program, append(storageOptions(flavor, folder), mode)); err != nil {
		return nil, err
	}
	return readImage(os.DirFS(dataDir(folder)))
}

func readImage(data fs.FS) (*image, error) {
	img := new(image)
	err := fs.WalkDir(data, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			img.dirs = append(img.dirs, name)
		case name != "auto.cnf": // holds MySQL's server_uuid, which each copy must make for itself
			file, err := readSparseFile(data, name)
			img.files = append(img.files, file)
			return err
		}
		return nil
	})
	return img, err
}

func (img *image) writeTo(dir string) error {
	for _, name := range img.dirs {
		if err := os.Mkdir(filepath.Join(dir, name), 0o700); err != nil {
			return err
		}
	}
	for _, file := range img.files {
		if err := file.writeTo(dir); err != nil {
			return err
		}
	}
	return nil
}

func readSparseFile(data fs.FS, name string) (sparseFile, error) {
	file := sparseFile{name: name, pages: map[int64][]byte{}}
	source, err := data.Open(name)
	if err != nil {
		return file, err
	}
	defer source.Close()
	page := make([]byte, pageSize)
	for {
		n, err := io.ReadFull(source, page)
		if content := bytes.TrimRight(page[:n], "\x00"); len(content) > 0 {
			file.pages[file.size] = bytes.Clone(content)
		}
		file.size += int64(n)
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return file, nil
		}
		if err != nil {
			return file, err
		}
	}
}

func (f sparseFile) writeTo(dir string) (err error) {
	target, err := os.Create(filepath.Join(dir, f.name))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, target.Close()) }()
	for offset, page := range f.pages {
		if _, err := target.WriteAt(page, offset); err != nil {
			return err
		}
	}
	return target.Truncate(f.size)
}
