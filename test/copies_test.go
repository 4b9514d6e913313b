package test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"myhub/internal/hubtest"
	"myhub/internal/sandbox"
)

// Values whose text does not say all about them are the same after the hub has sorted, copied or moved them.
func TestValuesBeyondTheirText(t *testing.T) {
	const columns = "n INT, doc JSON, ratio FLOAT NOT NULL DEFAULT 1.2345678, title VARCHAR(1500), lump LONGBLOB, " +
		"fixed BINARY(3) DEFAULT x'ff2020', small BLOB, bits BIT(12) DEFAULT 300, stamp TIMESTAMP(2) NULL DEFAULT '2024-01-01 01:02:03.5'"
	const keyed, keyless = "id INT PRIMARY KEY, " + columns, "id INT, " + columns
	config := hubtest.Config{Tables: hubtest.Table("things", "id", "hash4", keyed) + hubtest.Table("heap", "id", "hash4", keyless)}
	hubtest.EachOwn(t, config, func(t *testing.T, hub *hubtest.Hub) {
		hubtest.Direct(t, hub.Reference, hub.Schema).Must("CREATE TABLE things ("+keyed+")", "CREATE TABLE heap ("+keyless+")")
		run := func(name string, test func(*hubtest.Pair)) {
			t.Run(name, func(t *testing.T) {
				pair := hub.Pair(t)
				pair.Must("BEGIN")
				test(pair)
				pair.Must("ROLLBACK")
			})
		}
		run("float default", floatDefault)
		run("long keys", longKeys)
		run("messages", stagedMessages)
		if hub.Flavor == sandbox.MySQL {
			run("JSON", typedJSON)
		} else { // its max_allowed_packet is the smaller
			run("oversize", oversizeRows)
		}
	})
}

func floatDefault(pair *hubtest.Pair) {
	pair.Must("INSERT INTO heap (id, ratio) VALUES (1, 0), (2, 0)", "INSERT INTO things (id) SELECT id FROM heap", "UPDATE heap SET id = id + 1, ratio = DEFAULT")
	pair.Compare("SELECT ratio * 1e0 FROM things UNION ALL SELECT ratio * 1e0 FROM heap")
}

func stagedMessages(pair *hubtest.Pair) {
	pair.Must("INSERT INTO heap (id) VALUES (1)")
	const statement = "INSERT INTO things (id, title) SELECT id, REPEAT('a', 2000) FROM heap"
	pair.Hub.Refused(1406, statement)
	pair.Reference.Refused(1406, statement)
	pair.Compare("SHOW WARNINGS")
	const unused = "WITH unused AS (SELECT * FROM absent) SELECT COUNT(*) FROM things"
	if pair.Reference.Query(unused).Err == nil {
		pair.Hub.Refused(1235, unused)
	} else {
		pair.Compare(unused)
	}
}

func longKeys(pair *hubtest.Pair) {
	for id := range 8 {
		pair.Must(fmt.Sprintf("INSERT INTO things (id, title) VALUES (%d, CONCAT(REPEAT('a', %d), %d))", id, 100+id/4*1200, 9-id))
	}
	for _, length := range []string{"DEFAULT", "64", "100000"} {
		pair.Must("SET max_sort_length = " + length)
		pair.Compare("SELECT id FROM things ORDER BY title, id")
		pair.ComparePrepared("SELECT id FROM things ORDER BY title DESC, id LIMIT 3")
		pair.Compare("SELECT id FROM things WHERE id < 4 ORDER BY title, id")
	}
}

func oversizeRows(pair *hubtest.Pair) {
	pair.Must("INSERT INTO things (id) VALUES (1), (2)", "UPDATE things SET lump = REPEAT('a', @@max_allowed_packet * 0.6) WHERE id = 1", "UPDATE things SET id = 3 WHERE id = 1")
	pair.Compare("SELECT id, CRC32(lump) FROM things")
	pair.Must("UPDATE things SET lump = REPEAT('''', @@max_allowed_packet * 0.6) WHERE id = 3")
	for _, statement := range []string{
		"UPDATE things SET id = 4 WHERE id = 3",
		"UPDATE things SET lump = REPEAT('''', @@max_allowed_packet * 0.6) ORDER BY id LIMIT 1",
		"INSERT INTO heap (id, lump) SELECT id, REPEAT('''', @@max_allowed_packet * 0.6) FROM things",
	} {
		pair.Hub.Refused(1235, statement)
	}
	pair.Compare("SELECT id, CRC32(lump) FROM things")
}

var jsonScalars = []string{
	"DATE'2024-01-02'", "'2024-01-02'", "TIMESTAMP'2024-01-02 03:04:05.6'", "'2024-01-02 03:04:05.600000'", "TIME'1:2:3'", "TIME'-838:59:58.5'",
	"x'00ff'", "'base64:type15:AP8='", "x''", "REPEAT(x'fe', 90)", "fixed", "small", "bits", "stamp",
	"1.5", "1.50", "1.5e0", "-0e0", "1/3", "99999999999999999999.99", "CAST(7 AS DECIMAL)", "7", "CAST(7 AS UNSIGNED)", "-7",
	"4294967295", "4294967296", "CAST(4294967296 AS UNSIGNED)", "18446744073709551615", "1.7976931348623157e308", "5e-324",
	"TRUE", "NULL", `'a\\"]: ,\0'`, "''", "JSON_ARRAY()", "JSON_OBJECT()",
}

func randomJSON(random *rand.Rand, depth int) string {
	if roll := random.IntN(10); roll == 0 {
		return strconv.FormatFloat(random.Float64()*math.Pow10(random.IntN(40)-20), 'e', -1, 64)
	} else if depth == 0 || roll < 3 {
		return jsonScalars[random.IntN(len(jsonScalars))]
	}
	function, keys := "JSON_ARRAY", []string{"", "", "", ""}
	if random.IntN(2) == 0 {
		function, keys = "JSON_OBJECT", []string{"'',", `'é".[*]\\',`, "'1',", "'a b',"}
	}
	for i := range keys {
		keys[i] += randomJSON(random, depth-1)
	}
	return function + "(" + strings.Join(keys[random.IntN(len(keys)):], ",") + ")"
}

func typedJSON(pair *hubtest.Pair) {
	random := rand.New(rand.NewPCG(1, 2))
	for id := range len(jsonScalars) + 20 {
		value := randomJSON(random, 3)
		if id < len(jsonScalars) {
			value = jsonScalars[id]
		}
		pair.Must(fmt.Sprintf("INSERT INTO things (id, small) VALUES (%d, x'8000')", id),
			fmt.Sprintf("UPDATE things SET doc = JSON_EXTRACT(JSON_ARRAY(%s), '$[0]') WHERE id = %d", value, id))
	}
	const leaves = "SELECT id, doc, place, JSON_TYPE(v), IF(JSON_TYPE(v) = 'TIME', CAST(v AS TIME(6)), NULL) FROM %s, " +
		"JSON_TABLE(doc, '$**[0]' COLUMNS (place FOR ORDINALITY, v JSON PATH '$')) j"
	for i, statement := range []string{
		"SELECT a.id, JSON_TYPE(b.doc), b.doc, a.doc = b.doc FROM things a JOIN things b ON b.id = a.id + 1",
		"SELECT COUNT(DISTINCT JSON_TYPE(doc)) + 0, MAX(IF(id < 2, doc, NULL)) FROM things",
		"SELECT id, doc, COUNT(*) FROM things GROUP BY id HAVING COUNT(DISTINCT doc) > 0",
		"SELECT DISTINCT doc FROM things WHERE id < 4",
		"SELECT id, JSON_TYPE(doc) FROM things WHERE id < 2 ORDER BY doc, id LIMIT 5",
		"SELECT id, JSON_TYPE(doc) FROM things ORDER BY TO_BASE64(id) LIMIT 9",
		"UPDATE things SET n = 2 WHERE id < 2 ORDER BY doc LIMIT 5",
		"UPDATE things SET id = id + 101",
		"INSERT INTO heap SELECT * FROM things",
		"UPDATE heap SET id = id + 1",
		"UPDATE heap SET doc = CAST('\"2024-01-02\"' AS JSON) ORDER BY id LIMIT 2",
		"INSERT INTO things (id, doc) SELECT id + 100, doc FROM heap WHERE id < 115 ON DUPLICATE KEY UPDATE n = 1",
	} {
		compareInTurn(pair, i, statement)
	}
	pair.Compare(fmt.Sprintf(leaves, "things"))
	pair.Compare(fmt.Sprintf(leaves, "heap"))
	pair.Must("INSERT INTO things (id, doc) SELECT 1000 + ROW_NUMBER() OVER (), JSON_ARRAY(a.fixed) FROM heap a, heap b WHERE b.id < 112")
	pair.Compare("SELECT doc, COUNT(*) FROM things WHERE id > 1000 GROUP BY doc")
	pair.Hub.Refused(1235, "INSERT INTO things (id, doc) SELECT id + 200, JSON_ARRAY(stamp) FROM heap ON DUPLICATE KEY UPDATE n = 1")
}
