package wire

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/go-mysql-org/go-mysql/mysql"
)

// randomRow has NULLs, empty strings, and lengths on both sides of each size of length prefix.
func randomRow(r *rand.Rand) (columns []Column, cells []Cell) {
	types := []uint8{
		mysql.MYSQL_TYPE_TINY, mysql.MYSQL_TYPE_YEAR, mysql.MYSQL_TYPE_INT24, mysql.MYSQL_TYPE_DOUBLE,
		mysql.MYSQL_TYPE_DATETIME, mysql.MYSQL_TYPE_NEWDECIMAL, mysql.MYSQL_TYPE_BLOB,
	}
	for range 1 + r.IntN(20) {
		column := Column{Type: types[r.IntN(len(types))]}
		size := int(fixedWidth(column.Type))
		if size == 0 {
			size = []int{0, 1, 250, 251, 252, 1<<16 - 1, 1 << 16}[r.IntN(7)]
		}
		cell := bytes.Repeat([]byte{byte(0xf8 + r.IntN(8))}, size)
		if r.IntN(4) == 0 {
			cell = nil
		}
		columns, cells = append(columns, column), append(cells, cell)
	}
	return columns, cells
}

func TestRowsSplitIntoTheirCells(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for i := range 1000 {
		format := Format(i % 2)
		columns, want := randomRow(r)
		row := format.AppendRow(nil, columns, want)
		if got, err := format.SplitRow(columns, row, nil); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("row %d did not come back: %v", i, err)
		}
		if _, err := format.SplitRow(columns, row[:r.IntN(len(row))], nil); err == nil {
			t.Fatalf("row %d was accepted without its end", i)
		}
	}
}

func TestParametersSurviveRelaying(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for i := range 1000 {
		columns, cells := randomRow(r)
		want, got := make([]Param, len(cells)), make([]Param, len(cells))
		for j, cell := range cells {
			want[j] = Param{Type: columns[j].Type, Unsigned: r.IntN(2) == 0, Value: cell}
		}
		id, body, err := StatementID(AppendExecute(nil, uint32(i), want)[1:])
		if err == nil {
			_, err = ParseExecute(body, got, false)
		}
		if err != nil || id != uint32(i) || !reflect.DeepEqual(got, want) {
			t.Fatalf("execution %d did not come back: %v", i, err)
		}
		if _, err := ParseExecute(body[:r.IntN(len(body))], got, false); err == nil {
			t.Fatalf("execution %d was accepted without its end", i)
		}
	}
}

func TestOnlyNullNeedsNoType(t *testing.T) {
	params := make([]Param, 1)
	if _, err := ParseExecute([]byte{0, 1, 0, 0, 0, 1, 0}, params, false); err != nil || params[0].Value != nil {
		t.Errorf("NULL without a type: %+v, %v", params, err)
	}
	for _, executedBefore := range []bool{true, false} {
		if _, err := ParseExecute([]byte{0, 1, 0, 0, 0, 0, 0, 1, '7'}, params, executedBefore); err == nil {
			t.Errorf("a value without a type was bound as %+v", params)
		}
	}
}

func TestColumnDefinitionRoundTrip(t *testing.T) {
	want := Column{
		Schema: []byte("s"), Table: []byte("t"), OrgTable: []byte("table"), Name: bytes.Repeat([]byte("n"), 255), OrgName: []byte{},
		Length: 1 << 31, Charset: 309, Flags: 0x5003, Type: mysql.MYSQL_TYPE_BLOB, Decimals: 31,
	}
	packet := want.Append(nil)
	if got, err := ParseColumn(packet); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	for size := range len(packet) {
		if _, err := ParseColumn(packet[:size]); err == nil {
			t.Errorf("%d of %d bytes were accepted", size, len(packet))
		}
	}
}
