// Package packaging holds what goes into the RPM and the DEB, and lends their service files to
// "myhub service install".
package packaging

import (
	_ "embed" // the service files
	"fmt"
	"strings"
	"unicode"
)

var (
	//go:embed myhub.service
	unit string
	//go:embed myhub.init
	initScript string
)

// A Layout says where a service's parts are, by absolute paths, and whom it runs as.
type Layout struct{ Program, File, Folder, User string }

// Installed is the packages' layout, which the service files are written for.
var Installed = Layout{Program: "/usr/bin/myhub", File: "/usr/local/myhub/conf/myhub.xml", Folder: "/usr/local/myhub", User: "myhub"}

// special are the characters that mean something to systemd, the shell or the service library's templates.
const special = "\"'`\\$%{};&|<>()"

// ServiceFiles returns the systemd unit and the init script for the layout.
func (l Layout) ServiceFiles() (systemd, sysV string, err error) {
	for _, value := range []string{l.Program, l.File, l.Folder, l.User} {
		if strings.ContainsAny(value, special) || strings.ContainsFunc(value, unicode.IsControl) {
			return "", "", fmt.Errorf("%q cannot stand in a service file; avoid control characters and %s", value, special)
		}
	}
	moved := strings.NewReplacer(Installed.Program, l.Program, Installed.File, l.File, Installed.Folder, l.Folder,
		"User="+Installed.User, "User="+l.User)
	return moved.Replace(unit), moved.Replace(initScript), nil
}
