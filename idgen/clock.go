package idgen

import (
	"time"

	"github.com/bwmarrin/snowflake"
)

// A clock is all that the package knows of time, so that tests can step it.
type clock interface {
	now() time.Time
	// stamper makes snowflake ids that carry the node number.
	stamper(node uint64) stamper
}

type stamper interface{ Generate() snowflake.ID }

type systemClock struct{}

func (systemClock) now() time.Time { return time.Now() }

func (systemClock) stamper(node uint64) stamper {
	n, _ := snowflake.NewNode(int64(node % nodeCount)) // fails only for a number out of range
	return n
}
