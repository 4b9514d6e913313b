package rules

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"myhub/conf"
)

func TestRuleFaults(t *testing.T) {
	for rule, want := range map[string]string{
		"range":                                   "f:1 at least one",
		"range a:0-2":                             "f:2 rowLimit",
		"range format=%4d retain=1y a:0-2/1":      "f:1 retain|f:1 format",
		"range a:x/1 a:2-1/1 a:3-4/0":             "f:2 two whole numbers|f:3 above its start|f:4 rowLimit",
		"range a:0-3/9223372036854775808":         "f:2 largest BIGINT",
		"range a:0-9223372036854775807/1 b:0-1/1": "f:2 more than 8192",
		"hash maxLen=4 a:0-2 b:1-4":               "f:3 must start at slot 2",
		"hash maxLen=4 a:0-x b:2-4":               "f:2 two whole numbers",
		"hash maxLen=4 a:0-2/x b:2-4":             "f:2 rowLimit",
		"hash a:0-4":                              "f:1 maxLen is 1024",
		"hash maxLen=8193 a:0-8193":               "f:2 more than 8192",
		"date a:2020-2021":                        "f:1 format",
		"date format=ym a:2020-2021":              "f:2 such as 202401-202501",
		"date format=ym a:202001":                 "f:2 two dates",
		"date format=ym a:202001- b:203001-":      "f:3 only the last",
		"date format=y retain=soon a:2020-/0y":    "f:1 retain|f:2 rowLimit",
		"date format=y a:2020-2023/2y b:2023-":    "f:3 must start at 2024",
		"date format=ymdh a:2020010100-":          "f:2 or set retain",
	} {
		_, err := Compile([]conf.Rule{parseRule(rule)}, today)
		faults, wants := strings.Split(fmt.Sprint(err), "\n"), strings.Split(want, "|")
		if len(faults) != len(wants) {
			t.Errorf("%s: got %v, want %s", rule, err, want)
			continue
		}
		for i, fault := range faults {
			if place, cause, _ := strings.Cut(wants[i], " "); !strings.HasPrefix(fault, place+":") || !strings.Contains(fault, cause) {
				t.Errorf("%s: got %s, want %s", rule, fault, wants[i])
			}
		}
	}
}

func TestParts(t *testing.T) {
	for _, c := range []struct{ rule, suffixes, span, lastSpan, lastSignature string }{
		{"range format=p%02d a:1-3/10", "p01 p02", "keys 0 to 19", "keys 10 to 19", "range:10-19"},
		{"range a:0-2/9223372036854775808", "0 1", "keys 0 to 18446744073709551615",
			"keys 9223372036854775808 to 18446744073709551615", "range:9223372036854775808-18446744073709551615"},
		{"hash maxLen=5 a:0-2/2 b:2-5/2", "0 1 2", "slots 0 to 4 of 5", "slot 4 of 5", "hash/5:4-4"},
		{"date format=ym a:201812-201902/1ym b:201905-201906", "201812 201901 201905",
			"2018-12-01 until 2019-02-01, and 2019-05-01 until 2019-06-01", "2019-05-01 until 2019-06-01", "date:20190501000000-20190601000000"},
		{"date format=YmdH a:2020022818-2020022901/6h", "2020022818 2020022900",
			"2020-02-28 18:00 until 2020-02-29 06:00", "2020-02-29 00:00 until 2020-02-29 06:00", "date:20200229000000-20200229060000"},
	} {
		r := mustCompile(t, c.rule)
		last := len(r.Parts()) - 1
		got := [...]string{suffixes(r.Parts()), r.Span(), r.PartSpan(last), r.PartSignature(last)}
		if want := [...]string{c.suffixes, c.span, c.lastSpan, c.lastSignature}; got != want {
			t.Errorf("%s:\n got %q\nwant %q", c.rule, got, want)
		}
	}
}

func TestRulesThatFollowTheClock(t *testing.T) {
	for _, c := range []struct{ rule, kept, expired string }{
		{"date format=ym a:202601-", "202601 202602 202603 202604 202605 202606", ""},
		{"date format=ym a:203001-", "203001", ""},
		{"date format=ymdh a:2026033100-/12h", "2026033100 2026033112 2026040100 2026040112 2026040200 2026040212", ""},
		// A month before 31 March is 28 February, so February has rows that are still young.
		{"date format=ym retain=1m a:202512-202602 b:202602-202604", "202602 202603", "202512 202601"},
		{"date format=y retain=1y a:2010-2013", "2012", "2010 2011"},
	} {
		r := mustCompile(t, c.rule)
		if got := suffixes(r.Parts()); got != c.kept || !r.FollowsClock() {
			t.Errorf("%s has %s, want %s", c.rule, got, c.kept)
		}
		for suffix := range strings.FieldsSeq(c.kept + " " + c.expired + " 200001 2000 old") {
			if want := strings.Contains(" "+c.expired+" ", " "+suffix+" "); r.Expired(suffix) != want {
				t.Errorf("%s: %s expired: want %v", c.rule, suffix, want)
			}
		}
	}
}

func TestSameLayout(t *testing.T) {
	base := mustCompile(t, "hash maxLen=4 a:0-2 b:2-4")
	for rule, want := range map[string]bool{
		"hash format=%04d maxLen=4 a:0-1 a:1-2 b:2-4": true,
		"hash maxLen=4 b:0-2 a:2-4":                   false,
		"hash maxLen=8 a:0-4/2 b:4-8/2":               false,
		"range a:0-2/1 b:2-4/1":                       false,
	} {
		if base.SameLayout(mustCompile(t, rule)) != want {
			t.Errorf("%s: want %v", rule, want)
		}
	}
}

func TestUsedFraction(t *testing.T) {
	for _, c := range []struct {
		rule string
		key  Key
		want float64
	}{
		{"range a:0-10/10", IntegerKey(79), 0.8},
		{"range a:0-10/10", IntegerKey(500), 1},
		{"range a:0-10/10", signedKey(true, 79), 0},
		{"hash maxLen=2 a:0-2", IntegerKey(1), 0},
		{"date format=ymd a:20200227-20200303", packedKey(20200302000000), 0.8},
		{"date format=y a:2026-", packedKey(20290101000000), 4.0 / MaxParts},
	} {
		if got := mustCompile(t, c.rule).UsedFraction(c.key); math.Abs(got-c.want) > 1e-9 {
			t.Errorf("%s at %v: got %v, want %v", c.rule, c.key, got, c.want)
		}
	}
}

func TestCheckTables(t *testing.T) {
	compiled := map[string]*Rule{"a": mustCompile(t, "hash maxLen=2 a:0-2"), "b": mustCompile(t, "hash maxLen=2 b:0-2")}
	first := conf.Schema{Tables: []conf.Table{{Name: "t", Rule: "a"}}}
	for _, c := range []struct {
		second conf.Table
		want   string
	}{
		{conf.Table{Name: "t", Rule: "b"}, "<nil>"},
		{conf.Table{Name: "t", Rule: "faulty"}, "<nil>"},
		{conf.Table{Name: "T", Rule: "a"}, "would share a.t_0"},
		{conf.Table{Name: "t_1", Global: true}, "would share a.t_1"},
		{conf.Table{Name: strings.Repeat("t", 63), Rule: "a"}, "longer than"},
	} {
		err := CheckTables([]conf.Schema{first, {ProxyNode: "a", Tables: []conf.Table{c.second}}}, compiled)
		if !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%+v: got %v, want %s", c.second, err, c.want)
		}
	}
}
