package sandbox

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// Flavor is a kind of server.
type Flavor string

const (
	MariaDB Flavor = "MariaDB"
	MySQL   Flavor = "MySQL"
)

// Flavors lists every supported kind of server.
func Flavors() []Flavor { return []Flavor{MariaDB, MySQL} }

// Find returns the path of the flavor's server program. MYHUB_MARIADBD and MYHUB_MYSQLD override
// the search, which scripts/lib.sh mirrors.
func Find(flavor Flavor) (string, error) {
	variable, name := "MYHUB_MYSQLD", "mysqld"
	if flavor == MariaDB {
		variable, name = "MYHUB_MARIADBD", "mariadbd"
	}
	if chosen := os.Getenv(variable); chosen != "" {
		if program, ok := lookUpServer(flavor, chosen); ok {
			return program, nil
		}
		return "", fmt.Errorf("%s=%s is not a working %s server", variable, chosen, flavor)
	}
	for _, dir := range searchDirs() {
		if program, ok := lookUpServer(flavor, filepath.Join(dir, name)); ok {
			return program, nil
		}
	}
	return "", fmt.Errorf("no %s server is installed: run scripts/install-test-servers, or set %s to the path of %s",
		flavor, variable, name)
}

func searchDirs() []string {
	dirs := append(filepath.SplitList(os.Getenv("PATH")), "/usr/local/sbin", "/usr/sbin", "/usr/libexec")
	if cache, err := os.UserCacheDir(); err == nil {
		dirs = append(dirs, filepath.Join(cache, "myhub", "mysql", "bin"))
	}
	return dirs
}

// lookUpServer asks the program what it is, because MariaDB also installs itself as mysqld.
func lookUpServer(flavor Flavor, name string) (program string, ok bool) {
	program, err := exec.LookPath(name)
	if err != nil {
		return "", false
	}
	version, err := exec.Command(program, "--no-defaults", "--version").Output()
	if err != nil || !bytes.Contains(version, []byte(" Ver ")) {
		return "", false
	}
	return program, bytes.Contains(version, []byte("MariaDB")) == (flavor == MariaDB)
}

// Tool returns the path of a program that comes with the flavor's server, such as its client.
func Tool(flavor Flavor, name string) (string, error) {
	server, err := Find(flavor)
	if err != nil {
		return "", err
	}
	for _, dir := range []string{".", "../bin", "../scripts"} {
		if program, err := exec.LookPath(filepath.Join(filepath.Dir(server), dir, name)); err == nil {
			return program, nil
		}
	}
	return exec.LookPath(name)
}
