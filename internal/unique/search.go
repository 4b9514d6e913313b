package unique

import (
	"context"
	"slices"
	"strconv"

	"myhub/internal/backend"
	"myhub/internal/wire"
	"myhub/schema"
)

// maxSearchBytes bounds one statement of a search.
const maxSearchBytes = 1 << 20

// Search lists the parts that may hold any of the values, committed or not, without locking. It is
// for values that may lack a claim.
func (k *Key) Search(ctx context.Context, values ...Value) (found []int, err error) {
	byServer := map[*backend.Server][]int{}
	for i, part := range k.table.Parts {
		byServer[part.Node.Server] = append(byServer[part.Node.Server], i)
	}
	perStatement := min(max(maxSearchBytes/len(k.Matching(values...)), 1), 256)
	for server, parts := range byServer {
		err := server.Control(ctx, func(conn *backend.Conn) error {
			for some := range slices.Chunk(parts, perStatement) {
				holders, err := searchOn(conn, k.searchSQL(some, values))
				if found = append(found, holders...); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	slices.Sort(found)
	return slices.Compact(found), nil
}

// searchOn reads twice: uncommitted for rows that are being inserted, and then committed for rows
// whose deletion may yet be rolled back.
func searchOn(conn *backend.Conn, sql string) (parts []int, err error) {
	if err := conn.Meet(backend.Need{Settings: schema.LoadSettings}); err != nil {
		return nil, err
	}
	if err := conn.Post("SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED", sql, sql); err != nil {
		return nil, err
	}
	for conn.Pending() {
		result, err := conn.Result(wire.Text)
		if err != nil {
			conn.Close() // the isolation level may still be waiting for its transaction
			return nil, err
		}
		for _, row := range result.Rows {
			part, _ := strconv.Atoi(string(row[0]))
			parts = append(parts, part)
		}
	}
	return parts, nil
}

// Hint is the part that last claimed a value, or Several. Only a row found there proves it right.
func (k *Key) Hint(ctx context.Context, v Value) int {
	if !k.Filled() {
		return Several
	}
	result, err := k.Node.Server.Query(ctx, k.HolderSQL(v))
	if err != nil || len(result.Rows) == 0 {
		return Several
	}
	return k.PartNamed(result.Rows[0][0])
}
