package test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"myhub/internal/hubtest"
	"myhub/internal/wire"
)

// The hub turns text rows into binary ones for merged lookups. A server's own binary row is the judge.
func TestTextRowsBecomeTheServersBinaryRows(t *testing.T) {
	hubtest.EachOwn(t, hubtest.Config{Fixture: []string{"samples"}}, func(t *testing.T, hub *hubtest.Hub) {
		server := hubtest.Direct(t, hub.Reference, hub.Schema)
		server.Must("SET sql_mode = ''", "INSERT INTO samples (id, day, moment, stamp, yr) VALUES (9, 0, '2024-00-00 00:00:01', 0, 0)",
			"INSERT INTO samples (id, tiny, medium, big, ubig, approx, clock, moment, stamp, bytes) VALUES "+randomSamples(300))
		text, binary := server.Must("SELECT * FROM samples ORDER BY id"), server.Prepared("SELECT * FROM samples ORDER BY id")
		var columns []wire.Column
		for _, field := range text.Columns {
			column, err := wire.ParseColumn(field.Dump())
			if err != nil {
				t.Fatal(err)
			}
			columns = append(columns, column)
		}
		var transcoder wire.Transcoder
		for i, packet := range text.Packets {
			cells, textErr := wire.Text.SplitRow(columns, []byte(packet), nil)
			got, gotErr := wire.Binary.SplitRow(columns, transcoder.AppendRow(nil, wire.Binary, columns, cells), nil)
			want, wantErr := wire.Binary.SplitRow(columns, []byte(binary.Packets[i]), nil)
			if textErr != nil || gotErr != nil || wantErr != nil {
				t.Fatal(textErr, gotErr, wantErr)
			}
			for j, column := range columns {
				if column.TextIsExact() && (string(got[j]) != string(want[j]) || (got[j] == nil) != (want[j] == nil)) {
					t.Errorf("%s = %q became %x, want %x", column.Name, cells[j], got[j], want[j])
				}
			}
		}
	})
}

// randomSamples makes rows of id, tiny, medium, big, ubig, approx, clock, moment, stamp and bytes.
func randomSamples(count int) string {
	r := rand.New(rand.NewPCG(4, 4))
	rows := make([]string, count)
	for i := range rows {
		unit := []time.Duration{time.Microsecond, time.Second, 24 * time.Hour}[r.IntN(3)]
		at := time.UnixMicro(1e12 + r.Int64N(2e15)).UTC().Truncate(unit).Format("2006-01-02 15:04:05.000000")
		rows[i] = fmt.Sprintf("(%d, %d, %d, %d, %d, %e, SEC_TO_TIME(%.2f), '%s', '%[8]s', x'%x')", 100+i, int8(r.Uint32()), int32(r.Uint32())>>8,
			int64(r.Uint64())>>r.IntN(64), r.Uint64(), r.NormFloat64()*math.Pow10(r.IntN(600)-300), r.NormFloat64()*math.Pow10(r.IntN(6)),
			at, jumble(r, 4, "\x00", "\x01", " ", "a", "\xff"))
	}
	return strings.Join(rows, ", ")
}

// Sort keys are made from cells of either format, so both must order as the server does.
func TestEveryTypeSortsAsOnAServer(t *testing.T) {
	hubtest.EachOwn(t, hubtest.Config{Fixture: []string{"samples"}}, func(t *testing.T, hub *hubtest.Hub) {
		pair := hub.Pair(t)
		pair.Must("INSERT INTO samples (id, tiny, medium, big, ubig, approx, clock, moment, stamp, bytes) VALUES "+randomSamples(100),
			"UPDATE samples SET words = CONVERT(bytes USING latin1), latin = words, cased = words, exact = big / 1000 WHERE id >= 100")
		for _, column := range pair.Reference.Must("SELECT * FROM samples LIMIT 0").Columns {
			pair.Compare(fmt.Sprintf("SELECT id FROM samples ORDER BY %s, id", column.Name))
			pair.ComparePrepared(fmt.Sprintf("SELECT id FROM samples ORDER BY %s DESC, id", column.Name))
		}
	})
}
