// Package test holds the end-to-end tests. See internal/hubtest for the fixture and the case files.
package test

import (
	"path/filepath"
	"strings"
	"testing"

	"myhub/internal/hubtest"
)

func TestMain(m *testing.M) { hubtest.Main(m) }

func TestCases(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join("cases", "*.sql"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no case files: %v", err)
	}
	hubtest.Each(t, func(t *testing.T, hub *hubtest.Hub) {
		hub.SharedWithLeastGrants(t)
		for _, path := range paths {
			t.Run(strings.TrimSuffix(filepath.Base(path), ".sql"), func(t *testing.T) { hub.RunCases(t, path) })
		}
	})
}
