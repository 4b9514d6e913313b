package test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"myhub/internal/hubtest"
	"myhub/internal/sandbox"
)

var updatePlans = flag.Bool("update", false, "rewrite the plans in testdata/plans.txt")

// In plans.txt, each unindented line is a statement and the indented lines after it are its plan.
// Add a statement, run go test ./test -run GoldenPlans -update, and read the difference.
func TestGoldenPlans(t *testing.T) {
	const path = "testdata/plans.txt"
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	admin := hubtest.Shared(t, sandbox.MariaDB).ConnectAs(t, "root", "shop")
	var plans []string
	for want := range strings.SplitSeq(strings.TrimSpace(string(content)), "\n\n") {
		statement, _, _ := strings.Cut(want, "\n")
		got := statement
		for _, step := range admin.Must("EXPLAIN ROUTE " + statement).Rows {
			got += strings.TrimRight(fmt.Sprintf("\n    %s | %s | %s", step[0], step[1], step[2]), " |")
		}
		if plans = append(plans, got); got != want && !*updatePlans {
			t.Errorf("the plan changed; if that is intended, rerun with -update\n got %s\nwant %s", got, want)
		}
	}
	if *updatePlans {
		if err := os.WriteFile(path, []byte(strings.Join(plans, "\n\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}
