// Package demo runs the hub on throwaway servers, with sample tenants and data.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"myhub/internal/sandbox"
)

// StartHub starts a hub on a myhub.xml, and returns once it accepts clients.
type StartHub func(configPath string) (stop func(), err error)

// Run sets the demo up, prints how to connect, and waits for ctx. Canceling is how the demo ends,
// so it is not an error. No process or file is left when Run returns.
func Run(ctx context.Context, out io.Writer, start StartHub) error {
	flavor, err := installedFlavor()
	if err != nil {
		return err
	}
	return runOn(ctx, flavor, out, start)
}

func installedFlavor() (sandbox.Flavor, error) {
	var missing error
	for _, flavor := range []sandbox.Flavor{sandbox.MySQL, sandbox.MariaDB} {
		_, err := sandbox.Find(flavor)
		if err == nil {
			return flavor, nil
		}
		missing = errors.Join(missing, err)
	}
	return "", fmt.Errorf("the demo needs MySQL or MariaDB:\n%w", missing)
}

func runOn(ctx context.Context, flavor sandbox.Flavor, out io.Writer, start StartHub) error {
	c := &cluster{Flavor: flavor, Today: time.Now()}
	err := c.open(ctx, out, start)
	if err == nil {
		<-ctx.Done()
	}
	if ctx.Err() != nil {
		err = nil
		fmt.Fprintln(out, "\nRemoving the demo.")
	}
	return errors.Join(err, c.close())
}

// A cluster is as much of the demo as has been started. The templates read its exported fields.
type cluster struct {
	Flavor     sandbox.Flavor
	Today      time.Time
	Servers    []*sandbox.Server
	Folder     *sandbox.Folder
	ConfigPath string
	Port       int
	WebPort    int
	stopHub    func()
}

func (c *cluster) open(ctx context.Context, out io.Writer, start StartHub) (err error) {
	fmt.Fprintf(out, "Starting two throwaway %s servers and a replica.\n", c.Flavor)
	if c.Servers, err = sandbox.StartAll(ctx, c.Flavor, 3); err != nil {
		return err
	}
	if err := c.Replica().Follow(ctx, c.Servers[0]); err != nil {
		return err
	}
	if c.Folder, err = sandbox.NewFolder(); err != nil {
		return err
	}
	if err := c.writeConfig(); err != nil {
		return err
	}

	fmt.Fprintln(out, "Starting the hub.")
	stopHub, err := start(c.ConfigPath)
	if err != nil {
		return fmt.Errorf("starting the hub: %w", err)
	}
	c.stopHub = stopHub

	fmt.Fprintln(out, "Loading generated sample data.")
	for _, t := range sampleTenants(c.Today) {
		if err := t.load(ctx, c.Addr()); err != nil {
			return fmt.Errorf("loading the sample data of %s: %w", t.name, err)
		}
	}
	if err := c.Replica().CatchUp(ctx, c.Servers[0]); err != nil {
		return err
	}
	return templates.ExecuteTemplate(out, "welcome.txt", c)
}

// Replica follows the first server.
func (c *cluster) Replica() *sandbox.Server { return c.Servers[2] }

func (c *cluster) close() error {
	if c.stopHub != nil {
		c.stopHub()
	}
	err := sandbox.StopAll(c.Servers)
	if c.Folder != nil {
		err = errors.Join(err, c.Folder.Remove())
	}
	return err
}
