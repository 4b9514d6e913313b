package test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/go-mysql-org/go-mysql/client"
	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/hubtest"
)

func sendsFiles(c *client.Conn) error { return c.SetCapability(mysql.CLIENT_LOCAL_FILES) }

func load(conn *hubtest.Conn, statement string, file io.Reader) string {
	result, err := conn.ExecQueryRelayLocalInfile(statement, func([]byte) (io.Reader, error) { return file, nil })
	if err != nil {
		return fmt.Sprint("error ", hubtest.Code(err))
	}
	return fmt.Sprint(result.AffectedRows, " rows, ", result.Warnings, " warnings: ", result.StatusMessage)
}

func allowFiles(t *testing.T, hub *hubtest.Hub) {
	t.Helper()
	for _, server := range append(hub.Nodes[:2:2], hub.Reference) {
		hubtest.Direct(t, server, "").Must("SET GLOBAL local_infile = 1")
	}
}

func TestLoadData(t *testing.T) {
	var many strings.Builder
	for n := range 9000 {
		fmt.Fprintf(&many, "%d\t%d\t%s\n", n+100, n%7, strings.Repeat("x", n%30))
	}
	cases := []struct{ options, file string }{
		{"INTO TABLE addresses", many.String()},
		{"INTO TABLE addresses", "1\t1\ttaken\n102\t1\t\\N\n103\t1\ta\\tb\n104\t1\n105\t1\ttoo\tmany\nx\t5\tlast line without its end"},
		{"REPLACE INTO TABLE addresses", "1\t1\tnew\n102\t1\ta\n102\t1\tb\n"},
		{`INTO TABLE shop.addresses FIELDS TERMINATED BY ';' OPTIONALLY ENCLOSED BY '"' LINES TERMINATED BY '\r\n' IGNORE 1 LINES (city, user_id, n)`,
			"\ufeffcity;user;n\r\n\"a;b\";101;1\r\n\"say \"\"hi\"\"\";102;1\r\n\"two\r\nlines\";103;1\r\n"},
		{"INTO TABLE addresses CHARACTER SET latin1 (@user, @unused, city) SET user_id = @user * 2, n = 7", "51\t-\tK\xf6ln\n52\t-\tN\xeemes\n"},
		{"INTO TABLE orders (id, user_id)", "1001\t4\n2001\t1\n2001\t2\n2002\t3\n"},
		{"INTO TABLE countries", "XX\tNowhere\t\\N\n"},
		{"INTO TABLE products (id, title)", "101\tunsharded\n"},
		{"INTO TABLE addresses", ""},
	}
	hubtest.Each(t, func(t *testing.T, hub *hubtest.Hub) {
		allowFiles(t, hub)
		for _, c := range cases {
			pair, statement := hub.Pair(t, sendsFiles), "LOAD DATA LOCAL INFILE 'file' "+c.options
			if got, want := load(pair.Hub, statement, strings.NewReader(c.file)), load(pair.Reference, statement, strings.NewReader(c.file)); got != want {
				t.Errorf("%s: got %s, want %s", c.options, got, want)
			}
			pair.Compare("SELECT CAST(@user AS CHAR)")
			pair.Close()
			hub.Restore(t)
		}
	})
}

func TestLoadDataIsAllOrNothing(t *testing.T) {
	hubtest.Each(t, func(t *testing.T, hub *hubtest.Hub) {
		allowFiles(t, hub)
		conn := hub.Connect(t, sendsFiles)
		if got := load(conn, "LOAD DATA LOCAL INFILE 'f' INTO TABLE invoices (id)", strings.NewReader("1\n301\n400\n")); got != "error 1526" {
			t.Errorf("a key without a sub-table: %s", got)
		}
		conn.Refused(1227, "LOAD DATA INFILE 'f' INTO TABLE invoices")
		hub.Connect(t).Refused(1148, "LOAD DATA LOCAL INFILE 'f' INTO TABLE invoices")

		for _, table := range []string{"invoices (id)", "products (id)"} {
			conn := hub.Connect(t, sendsFiles)
			cutOff := io.MultiReader(bytes.NewReader(bytes.Repeat([]byte("11\n12\n311\n"), 50000)), leaving{conn})
			if got := load(conn, "LOAD DATA LOCAL INFILE 'f' INTO TABLE "+table, cutOff); !strings.HasPrefix(got, "error") {
				t.Errorf("half a file: %s", got)
			}
		}
		conn.Expect("SELECT id FROM products WHERE id = 11 FOR UPDATE", "")
		hub.Restore(t)
	})
}

// leaving closes its connection when it is read.
type leaving struct{ conn *hubtest.Conn }

func (l leaving) Read(p []byte) (int, error) {
	return iotest.ErrReader(errors.Join(io.ErrClosedPipe, l.conn.Conn.Conn.Conn.Close())).Read(p)
}
