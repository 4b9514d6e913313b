package sqltext

import (
	"bytes"
	"errors"
	"strings"
	"testing"
)

// The statements of a batch cover its text, each scans alike by itself, and what is read of a
// stored program stays within it.
func FuzzBatches(f *testing.F) {
	f.Add("SELECT 'a;\\n', `b``` /* ; */; -- c\nDO @'x' ;;", uint8(0))
	f.Add("/*!50003 CREATE DEFINER=a@b PROCEDURE p(IN x INT) l: BEGIN DECLARE a, b INT; IF x THEN DO 1; ELSE DO 2; END IF; END l */; DO 3", uint8(1))
	f.Add("CREATE FUNCTION f() RETURNS CHAR(1) CHARSET gbk BEGIN DECLARE EXIT HANDLER FOR NOT FOUND RETURN 1; CASE 1 WHEN 2 THEN RETURN 3; END CASE; END;", uint8(3))
	f.Add("CREATE TRIGGER t BEFORE INSERT ON t FOR EACH ROW REPEAT DO 1; UNTIL 1 END REPEAT; ALTER EVENT e DO WHILE 1 DO SET a = 1; END WHILE", uint8(2))
	f.Fuzz(func(t *testing.T, text string, choice uint8) {
		dialect := testDialects[int(choice)%len(testDialects)]
		for rest := []byte(text); len(rest) > 0; {
			var s Statement
			after, err := s.Scan(rest, dialect)
			if err != nil {
				return
			}
			if !bytes.HasPrefix(rest, s.Text) || len(s.Text)+len(after) < len(rest)-1 || len(after) >= len(rest) {
				t.Fatalf("%q was divided into %q and %q", rest, s.Text, after)
			}
			source := s.Tokenize()
			if rest = after; source.shape != string(s.Shape) || len(source.Tokens) != s.Tokens {
				t.Fatalf("%q has the shapes %q and %q", s.Text, s.Shape, source.shape)
			}
			for i, token := range source.Tokens {
				if source.Kind(i) == Literal && len(s.Literal(int(token.Hole)).Text) > len(s.Text) || len(source.Name(i)) > len(source.Text(i)) {
					t.Fatalf("token %d of %q grew", i, s.Text)
				}
			}
			if program, ok := source.Program(); ok {
				for _, piece := range program.Pieces {
					if piece.From < program.Head.To || piece.To > program.End {
						t.Fatalf("%q has a piece %v outside its body", s.Text, piece.Span)
					}
				}
			}
		}
	})
}

func TestStatementsAreBounded(t *testing.T) {
	for _, c := range []struct {
		item string
		most int
	}{{"1,", MaxHoles}, {"#\n", MaxHoles}, {"(", MaxTokens}, {"a.", MaxTokens / 2}} {
		var s Statement
		text := bytes.Repeat([]byte(c.item), c.most+1)
		if _, err := s.Scan(text[len(c.item):], Dialect{}); err != nil {
			t.Errorf("%d of %q gave %v", c.most, c.item, err)
		} else if most := MostMemory(text); s.Memory() > most+most/4 {
			t.Errorf("%d of %q take %d bytes, where %d are foreseen", c.most, c.item, s.Memory(), most)
		}
		if _, err := s.Scan(text, Dialect{}); !errors.Is(err, ErrTooLong) {
			t.Errorf("one more of %q gave %v", c.item, err)
		}
	}
}

func TestDeclarationsAreBounded(t *testing.T) {
	for count, want := range map[int]bool{1500: true, 50_000: false} {
		text := "CREATE PROCEDURE p() BEGIN " + strings.Repeat("DECLARE a INT;", count) + " END"
		if _, ok := readablePart([]byte(text), Dialect{}, count).Program(); ok != want {
			t.Errorf("a program with %d variables was read: %v", count, ok)
		}
	}
}
