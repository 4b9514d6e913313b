package main

import (
	"fmt"
	"runtime/debug"
)

// version is the build scripts' VERSION. Without it, Go's record of the git tag or commit counts.
var version string

func printVersion(invocation) error {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		version = info.Main.Version
	}
	_, err := fmt.Println("myhub", version)
	return err
}
