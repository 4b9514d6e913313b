package main

import (
	"context"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"

	"myhub/internal/control"
)

// inHub has the running hub carry out the command, and shows what it sends.
func inHub(in invocation) error {
	var d display
	defer d.endBar()
	return control.Call(context.Background(), in.path, in.Request, &d, d.progress)
}

// A display prints text, and draws a bar for each stage on standard error.
type display struct {
	bar   *progressbar.ProgressBar
	stage string
}

func (d *display) Write(text []byte) (int, error) {
	d.endBar()
	return os.Stdout.Write(text)
}

func (d *display) progress(p control.Progress) {
	if d.bar == nil || d.stage != p.Stage {
		d.endBar()
		d.stage = p.Stage
		d.bar = progressbar.NewOptions64(-1, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(p.Stage),
			progressbar.OptionShowCount(), progressbar.OptionThrottle(200*time.Millisecond), progressbar.OptionSetSpinnerChangeInterval(0))
	}
	if p.Total > 0 { // it may be an estimate, and a bar that is full stops
		d.bar.ChangeMax64(max(p.Total, p.Done+1))
	}
	_ = d.bar.Set64(p.Done) // it fails only if standard error does
}

func (d *display) endBar() {
	if d.bar != nil {
		_ = d.bar.Clear()
		d.bar = nil
	}
}
