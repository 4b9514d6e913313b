//go:build !linux

package sandbox

import "os"

func scratchDir() string { return os.TempDir() }

// Folders are not locked here, so an abandoned one cannot be told from one in use.

func claimFolder(path string) (*os.File, error) { return os.Open(path) }

func removeAbandonedFolders(string) {}
