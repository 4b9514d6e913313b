package test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"myhub/internal/hubtest"
	"myhub/internal/sandbox"
	"myhub/internal/sandbox/sandboxtest"
	"myhub/internal/sqltext"
)

// eachDialect gives test a session straight to a server, for each way of reading text.
func eachDialect(t *testing.T, test func(t *testing.T, server *hubtest.Conn, dialect sqltext.Dialect, r *rand.Rand)) {
	sandboxtest.Each(t, func(t *testing.T, flavor sandbox.Flavor) {
		for i, charset := range []string{"utf8mb4", "latin1", "gbk", "sjis", "big5"} {
			for j, mode := range []string{"", "ANSI_QUOTES", "NO_BACKSLASH_ESCAPES"} {
				t.Run(charset+" "+mode, func(t *testing.T) {
					server := hubtest.Direct(t, hubtest.Nodes(t, flavor)[0], "")
					var major, minor, patch uint32
					if _, err := fmt.Sscanf(server.Must("SELECT VERSION()").String(), "%d.%d.%d", &major, &minor, &patch); err != nil {
						t.Fatal(err)
					}
					server.Must("SET NAMES "+charset, "SET sql_mode = '"+mode+"'")
					dialect := sqltext.Dialect{Version: major*10000 + minor*100 + patch, MariaDB: flavor == sandbox.MariaDB, Mode: sqltext.ParseMode(mode)}
					dialect.Charset, _ = sqltext.CharsetNamed(charset)
					test(t, server, dialect, rand.New(rand.NewPCG(uint64(i), uint64(j))))
				})
			}
		}
	})
}

func jumble(r *rand.Rand, most int, pieces ...string) (text string) {
	for range r.IntN(most + 1) {
		text += pieces[r.IntN(len(pieces))]
	}
	return text
}

func TestStringsDecodeAsOnAServer(t *testing.T) {
	eachDialect(t, func(_ *testing.T, server *hubtest.Conn, dialect sqltext.Dialect, r *rand.Rand) {
		for compared := 0; compared < 150; {
			literal := "'" + jumble(r, 6, `\`, `\`, "'", "''", `"`, "0", "n", "Z", "b", "%", "_", "x", "\n", "\x00", "é", "\x95", "\xbf", "\xa5\x5c") + "'"
			var s sqltext.Statement
			if _, err := s.Scan([]byte(literal), dialect); err != nil || len(s.Holes) != 1 || len(s.HoleText(0)) != len(literal) {
				continue
			}
			compared++
			server.Expect("SELECT HEX("+literal+")", fmt.Sprintf("%X", s.Literal(0).Text))
		}
	})
}

// A server counts the parameters of a statement, which shows where it saw strings and comments end.
func TestTokensEndWhereAServerEndsThem(t *testing.T) {
	eachDialect(t, func(t *testing.T, server *hubtest.Conn, dialect sqltext.Dialect, r *rand.Rand) {
		accepted := 0
		for range 400 {
			text := "SELECT 1" + awkwardItems(r) + "\n, 2"
			var s sqltext.Statement
			_, scanErr := s.Scan([]byte(text), dialect)
			prepared, err := server.Prepare(text)
			if err != nil {
				continue
			}
			accepted++
			if scanErr != nil || prepared.ParamNum() != s.Params {
				t.Fatalf("%q has %d parameters, but the lexer found %d: %v", text, prepared.ParamNum(), s.Params, scanErr)
			}
			var spliced sqltext.Output
			source := s.Tokenize()
			source.Template(source.All()).Render(&spliced, &s, nil)
			args := slices.Repeat([]any{7}, s.Params)
			got, want := server.Prepared(string(spliced.SQL), args...), hubtest.Execute(prepared, args...)
			if got.Code() != want.Code() || !slices.Equal(got.Packets, want.Packets) {
				t.Fatalf("%q gives %q, but spliced as %q it gives %q", text, want, spliced.SQL, got)
			}
			prepared.Close()
		}
		if accepted < 100 {
			t.Errorf("the server accepted only %d statements", accepted)
		}
	})
}

func awkwardItems(r *rand.Rand) (items string) {
	formats := []string{
		", '%s'", `, "%s"`, ", 1 AS `%s`", ", @`%s`", ", @'%s'", " /* %s */", " #%s\n", " -- %s\n", "--1 /*%s*/",
		" /*! , '%s' */", " /*!50100 , ? /* %s */ */", " /*!80000 , ?, '%s' */", " /*!99999 %s */", " /*M! , ?, '%s' */", " /*M!999999 %s */",
		", 1e1 /*%s*/, 1.e1, .5, 0x1, b'1', 1 1a, ?",
	}
	for range 1 + r.IntN(3) {
		body := jumble(r, 4, "a", "?", ", ?", `\`, "'", `"`, "`", "*/", "/*", "#", "\n", "\r", "é", "\x95\x5c", "\xbf\x60", "\xbf")
		items += strings.Replace(formats[r.IntN(len(formats))], "%s", body, 1)
	}
	return items
}
