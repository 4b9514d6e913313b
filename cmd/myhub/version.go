package main

import "fmt"

// version is set by the build scripts.
var version = "development"

func printVersion(invocation) error {
	_, err := fmt.Println("myhub", version)
	return err
}
