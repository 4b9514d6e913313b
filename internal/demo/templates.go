package demo

import (
	"bytes"
	"embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"text/template"
	"time"

	"myhub/internal/sandbox"
)

const usualPort, usualWebPort = 8520, 8521

//go:embed templates
var templateFiles embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"serverUser":     func() string { return sandbox.User },
	"serverPassword": func() string { return sandbox.Password },
}).ParseFS(templateFiles, "templates/*"))

func (c *cluster) writeConfig() (err error) {
	if c.Port, err = listenPort(usualPort); err != nil {
		return err
	}
	if c.WebPort, err = listenPort(usualWebPort); err != nil {
		return err
	}
	var config bytes.Buffer
	if err := templates.ExecuteTemplate(&config, "myhub.xml", c); err != nil {
		return err
	}
	c.ConfigPath = filepath.Join(c.Folder.Path, "myhub.xml")
	return os.WriteFile(c.ConfigPath, config.Bytes(), 0o600)
}

func listenPort(usual int) (int, error) {
	if sandbox.PortIsFree(usual) {
		return usual, nil
	}
	return sandbox.FreePort()
}

// Addr is where the hub listens.
func (c *cluster) Addr() string { return fmt.Sprintf("127.0.0.1:%d", c.Port) }

// Month returns the month that lies offset months from today, as a date rule's "ym" spells it.
func (c *cluster) Month(offset int) string {
	year, month, _ := c.Today.Date()
	return time.Date(year, month+time.Month(offset), 1, 0, 0, 0, 0, time.UTC).Format("200601")
}

// Client names a command-line client that is installed. MariaDB 11 has no mysql command, and a
// MySQL from scripts/install-test-servers is not on PATH.
func (c *cluster) Client() string {
	for _, name := range []string{"mysql", "mariadb"} {
		if _, err := exec.LookPath(name); err == nil {
			return name
		}
	}
	if path, err := sandbox.Tool(c.Flavor, "mysql"); err == nil {
		return path
	}
	return "mysql"
}
