package sandbox

import (
	"os"
	"path/filepath"
	"syscall"
	"time"
)

const (
	sharedMemory = "/dev/shm"
	roomNeeded   = 2 << 30
	claimGrace   = time.Minute // a younger folder may be about to be claimed by its maker
)

// scratchDir prefers memory, where a commit costs no disk flush, unless TMPDIR says otherwise.
func scratchDir() string {
	const writable = 2
	var stat syscall.Statfs_t
	if os.Getenv("TMPDIR") == "" && syscall.Access(sharedMemory, writable) == nil &&
		syscall.Statfs(sharedMemory, &stat) == nil && stat.Bavail*uint64(stat.Bsize) >= roomNeeded {
		return sharedMemory
	}
	return os.TempDir()
}

// claimFolder takes a lock that the kernel releases when this process ends, however it ends.
func claimFolder(path string) (*os.File, error) {
	folder, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		folder.Close()
		return nil, &os.PathError{Op: "flock", Path: path, Err: err}
	}
	return folder, nil
}

// removeAbandonedFolders does what it can: a folder that resists is no reason to fail a start.
func removeAbandonedFolders(parent string) {
	paths, _ := filepath.Glob(filepath.Join(parent, folderPrefix+"*"))
	for _, path := range paths {
		info, err := os.Lstat(path)
		if err != nil || !info.IsDir() || !isOurs(info) || time.Since(info.ModTime()) < claimGrace {
			continue
		}
		if claim, err := claimFolder(path); err == nil {
			_ = (&Folder{Path: path, claim: claim}).Remove()
		}
	}
}

func isOurs(info os.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid()
}
