package demo

import (
	"testing"
	"time"

	"myhub/conf"
	"myhub/internal/sandbox"
	"myhub/internal/sandbox/sandboxtest"
	"myhub/rules"
)

func TestConfigurationIsValid(t *testing.T) {
	c := cluster{
		Today:   time.Now(),
		Servers: sandboxtest.StartAll(t, sandbox.MariaDB, 3),
		Folder:  &sandbox.Folder{Path: t.TempDir()},
	}
	if err := c.writeConfig(); err != nil {
		t.Fatal(err)
	}
	config, err := conf.Load(c.ConfigPath)
	if err != nil {
		t.Fatal(err)
	}
	compiled, err := rules.Compile(config.Rules, c.Today)
	if err != nil {
		t.Fatal(err)
	}
	if err := rules.CheckTables(config.Schemas, compiled); err != nil {
		t.Error(err)
	}
}
