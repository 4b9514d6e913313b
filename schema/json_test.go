package schema

import (
	"testing"

	"myhub/internal/wire"
)

func TestJSONValues(t *testing.T) {
	transfer := (&Column{Type: "json"}).Transfer()
	for cell, want := range map[string]string{
		`{"a": [1, "x", null]}` + "\x00" + `["INTEGER", "STRING"]`: `_utf8mb4 '{"a": [1, "x", null]}'`,
		`[true, "2024-01-02"]` + "\x00" + `["DATE"]`:               `JSON_REPLACE(_utf8mb4 '[true, 0]',_utf8mb4 '$[1]',CAST('2024-01-02' AS DATE))`,
		`[1, {"a": 2}]` + "\x00" + `["DECIMAL", "INTEGER"]`:        `JSON_REPLACE(_utf8mb4 '[1, {"a": 0}]',_utf8mb4 '$[1]."a"',CAST(2 AS DECIMAL(65)))`,
		`"-630:00:00.000000"` + "\x00" + `["TIME"]`:                `JSON_REPLACE(_utf8mb4 '0',_utf8mb4 '$',CAST('-830:00:00.000000' AS TIME(6)))`,
		`[1.5, 1.50, "2024-01-02"]`:                                `JSON_REPLACE(_utf8mb4 '[1.5, 0, "2024-01-02"]',_utf8mb4 '$[1]',1.50)`,
	} {
		if got := string(transfer.AppendValue(nil, wire.Cell(cell))); got != want || transfer.Check(wire.Cell(cell)) != nil {
			t.Errorf("%q gave %s, not %s", cell, got, want)
		}
	}
	for _, cell := range []string{
		"", "[1, 2]\x00" + `["INTEGER"]`, "[1]\x00" + `["INTEGER", "DOUBLE"]`, "[1]\x00" + `["DATE"]`, `"base64:type13:AA=="` + "\x00" + `["OPAQUE"]`,
	} {
		if code := wire.Code(transfer.Check(wire.Cell(cell))); code != 1235 {
			t.Errorf("%q gave error %d", cell, code)
		}
	}
}
