package sqltext_test

import (
	"slices"
	"strings"
	"testing"

	"myhub/internal/sqltext"
)

func TestAProgramIsOneStatement(t *testing.T) {
	for definition, verbs := range map[string]string{
		"CREATE PROCEDURE p() SELECT 1": "SELECT",
		"/* a */ create procedure p(a INT) COMMENT ';' l: BEGIN DO 1; BEGIN END; LEAVE l; END l":                   "DO LEAVE",
		"CREATE FUNCTION f() RETURNS CHAR(1) CHARSET latin1 IF CASE WHEN 1 THEN 1 END THEN RETURN 1; END IF":       "RETURN",
		"CREATE DEFINER=`a`@`b` TRIGGER t AFTER DELETE ON x FOR EACH ROW REPEAT SET a = 1; UNTIL a END REPEAT":     "SET",
		"/*!50106 CREATE*/ /*!50106 EVENT e ON SCHEDULE EVERY 1 DAY DO BEGIN CALL a; CALL b; END */":               "CALL CALL",
		"CREATE PROCEDURE p() BEGIN DECLARE EXIT HANDLER FOR NOT FOUND, 1 ROLLBACK; end: LOOP DO 1; END LOOP; END": "ROLLBACK DO",
	} {
		var s sqltext.Statement
		rest, err := s.Scan([]byte(definition+"; SELECT 'open"), sqltext.Dialect{Version: 80400})
		if err != nil || string(rest) != " SELECT 'open" {
			t.Errorf("%s: left %q, %v", definition, rest, err)
			continue
		}
		source := s.Tokenize()
		program, _ := source.Program()
		var got []string
		for _, piece := range program.Pieces {
			if !piece.Expression {
				got = append(got, source.Text(piece.From))
			}
		}
		if !slices.Equal(got, strings.Fields(verbs)) {
			t.Errorf("%s: its statements are %v", definition, got)
		}
	}
}

func TestAmbiguousBodiesAreNotRead(t *testing.T) {
	for _, body := range []string{
		"IF CASE WHEN end THEN (1) END THEN SHOW TABLES; END IF",
		"WHILE do DO SHOW TABLES; END WHILE",
		"WHILE do - (1) DO SHOW TABLES; END WHILE",
		"BEGIN SELECT 1",
		strings.Repeat("BEGIN ", 500) + strings.Repeat("END; ", 499) + "END",
	} {
		var s sqltext.Statement
		if _, err := s.Scan([]byte("CREATE PROCEDURE p() "+body), sqltext.Dialect{}); err != nil {
			t.Fatal(err)
		}
		if _, ok := s.Tokenize().Program(); ok {
			t.Errorf("read %.60s", body)
		}
	}
}
