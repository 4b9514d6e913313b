// Package clock sleeps in a way that a context can end.
package clock

import (
	"context"
	"time"
)

// Sleep reports whether it has slept to the end.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
