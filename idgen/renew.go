package idgen

import (
	"context"
	"math/rand/v2"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/wire"
)

// renew replaces the claim with one that meets the demand. known is the failure that was the
// latest when the caller began to wait.
func (g *Generator) renew(ctx context.Context, d demand, known *error) error {
	if failure := g.failure.Load(); failure != known {
		return *failure
	}
	for {
		granted, err := g.tryClaim(ctx, d)
		switch {
		case granted:
			return nil
		case ctx.Err() != nil:
			return wire.ErrInterrupted
		case unreachable(err):
			g.failure.Store(new(err))
			return err
		case err != nil:
			return err
		}
	}
}

// tryClaim returns false and no error if another hub came first.
func (g *Generator) tryClaim(ctx context.Context, d demand) (granted bool, err error) {
	if len(g.column.Parts) == 0 {
		return false, wire.NoSuchTable(g.column.Schema, g.column.Table)
	}
	book := ledger{g.column}
	entries, err := book.read(ctx)
	if err != nil {
		return false, err
	}
	_, resumable := g.scheme.unused()
	var reserved uint64
	begun := false
	for _, e := range entries {
		begun = begun || e.reserved > 0
		// Where the latest claim is still this hub's, it goes on without a gap.
		if !resumable || e.token != g.token {
			reserved = max(reserved, e.reserved)
		}
	}
	if !g.surveyed || !begun {
		if err := g.survey(ctx, begun); err != nil {
			return false, err
		}
	}
	c, ok := g.scheme.propose(reserved, d, g.clock.now())
	if !ok {
		return false, wire.Errorf(mysql.ER_AUTOINC_READ_FAILED,
			"Failed to read auto-increment value from storage engine: column '%s' has run out of ids", g.column)
	}
	if granted, err = g.record(ctx, c); granted {
		now := g.clock.now()
		g.scheme.hold(c, now)
		g.expires = now.Add(claimLife)
	}
	return granted, err
}

// record writes a claim under a new token, which makes a write that arrives late harmless.
func (g *Generator) record(ctx context.Context, c claim) (granted bool, err error) {
	previous, token := g.token, rand.Uint64()|1
	g.token = 0
	if granted, err = (ledger{g.column}).write(ctx, c, previous, token); granted {
		g.token = token
	}
	return granted, err
}

// survey moves past the ids that are stored. Once the ledger has begun it covers all that came
// through a hub, so the survey is then only a precaution against rows written around the hubs.
func (g *Generator) survey(ctx context.Context, begun bool) error {
	if begun && g.column.Kind == BitReversed {
		g.surveyed = true // too costly for a precaution: it reads every id
		return nil
	}
	for server, parts := range partsByServer(g.column.Parts) {
		position, err := furthestStored(ctx, g.column, server, parts)
		if begun && ctx.Err() == nil && unreachable(err) {
			g.log.Warn("stored ids were not checked", "column", g.column.String(), "cause", err)
		} else if err != nil {
			return err
		}
		g.scheme.skip(position, g.clock.now())
	}
	g.surveyed = true
	return nil
}

// giveBack shortens the claim to what was used, unless another hub has claimed since.
func (g *Generator) giveBack(ctx context.Context) error {
	if err := g.lock(ctx); err != nil {
		return err
	}
	defer g.unlock()
	above, ok := g.scheme.unused()
	if !ok || g.token == 0 || len(g.column.Parts) == 0 {
		return nil
	}
	_, err := g.record(ctx, claim{after: above, through: above})
	g.scheme.hold(claim{}, g.clock.now())
	return err
}

func unreachable(err error) bool { return wire.Code(err) == mysql.ER_CONNECT_TO_FOREIGN_DATA_SOURCE }
