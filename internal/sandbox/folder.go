package sandbox

import (
	"errors"
	"os"
)

const folderPrefix = "myhub-sandbox-"

// Folder is a private temporary folder, in memory where there is room. On Linux, one whose owner
// was killed before it could call Remove is removed by a later process.
type Folder struct {
	Path  string
	claim *os.File // open for as long as the folder is in use
}

func NewFolder() (*Folder, error) {
	parent := scratchDir()
	removeAbandonedFolders(parent)
	path, err := os.MkdirTemp(parent, folderPrefix)
	if err != nil {
		return nil, err
	}
	claim, err := claimFolder(path)
	if err != nil {
		return nil, errors.Join(err, os.Remove(path))
	}
	return &Folder{Path: path, claim: claim}, nil
}

func (f *Folder) Remove() error {
	return errors.Join(f.claim.Close(), os.RemoveAll(f.Path))
}
