package preflight

import (
	"math/rand/v2"
	"testing"
)

func TestOtherLinesGrantNothing(t *testing.T) {
	var h holding
	for _, line := range []string{
		"GRANT USAGE ON *.* TO `a`@`%` IDENTIFIED BY PASSWORD '*0123'",
		"GRANT `SELECT`@`%` TO `a`@`%`",
		"GRANT SELECT (`id`, `SELECT`) ON `shop`.`t` TO `a`@`%`",
		"GRANT EXECUTE ON PROCEDURE `shop`.`p` TO `a`@`%`",
		"GRANT PROXY ON ``@`%` TO `a`@`%`",
		"SET DEFAULT ROLE `r` FOR `a`@`%`",
	} {
		h.add(line)
	}
	for _, on := range []scope{{}, {database: "shop"}, {"shop", "t"}} {
		if lacking := h.lacks(need{scope: on, privileges: []string{"SELECT", "EXECUTE"}}); len(lacking) != 2 {
			t.Errorf("on %v only %q are lacking", on, lacking)
		}
	}
}

func TestAnAdvisedGrantCoversItsDatabaseAlone(t *testing.T) {
	random, letters := rand.New(rand.NewPCG(1, 2)), []rune("a_%\\`.* é")
	name := func() (name string) {
		for range 1 + random.IntN(3) {
			name += string(letters[random.IntN(len(letters))])
		}
		return name
	}
	for range 2000 {
		h := holding{literal: random.IntN(2) == 0}
		granted, other := need{scope: scope{database: name()}, privileges: tablePrivileges}, name()
		statement := h.statement(granted, quoteAccount("a@b@%"))
		if h.add(statement); len(h.lacks(granted)) > 0 || h.has("SELECT", scope{database: other}) != (other == granted.database) {
			t.Fatalf("%s: for %q and %q", statement, granted.database, other)
		}
	}
}
