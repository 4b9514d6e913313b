package rules

import (
	"os"
	"strings"
	"testing"

	"myhub/conf"
)

func readTestdata(t *testing.T, name, separator string) []string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(string(data)), separator)[1:]
}

func TestObservedPlacements(t *testing.T) {
	for _, block := range readTestdata(t, "placements.txt", "\n\n") {
		lines := strings.Split(block, "\n")
		column, rule, _ := strings.Cut(lines[0], "\t")
		p := mustPlace(t, rule, column+" COLLATE utf8mb4_general_ci", conf.KeyAuto)
		for _, line := range lines[1:] {
			value, want, _ := strings.Cut(line, "\t")
			key, exact := p.Stored(literal(value), session)
			got := "none"
			if i, ok := p.Locate(key); ok {
				got = p.Rule().Parts()[i].Node + "." + p.Rule().Parts()[i].Suffix
			}
			if got != want || !exact {
				t.Errorf("%s: %s goes to %s (exact: %v), want %s", rule, value, got, exact, want)
			}
		}
	}
}

func TestIrregularRulesAreRefused(t *testing.T) {
	for _, rule := range readTestdata(t, "irregular.txt", "\n") {
		if compiled, err := Compile([]conf.Rule{parseRule(rule)}, today); err == nil || len(compiled) > 0 {
			t.Errorf("%s was accepted", rule)
		}
	}
}

func TestSampleConfigurationCompiles(t *testing.T) {
	config, err := conf.Load("../conf/myhub.xml")
	if err != nil {
		t.Fatal(err)
	}
	compiled, err := Compile(config.Rules, today)
	if err != nil || len(compiled) != 3 {
		t.Fatalf("%d rules: %v", len(compiled), err)
	}
	if err := CheckTables(config.Schemas, compiled); err != nil {
		t.Error(err)
	}
}
