package conf

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A field is an attribute or a setting. Its methods report a faulty value and return the default,
// which an absent or empty field also gets.
type field struct {
	Pos
	doc         *document
	owner, name string
	raw         string
	present     bool
}

var booleans = map[string]bool{
	"true": true, "on": true, "yes": true, "1": true,
	"false": false, "off": false, "no": false, "0": false,
}

func (f field) failf(format string, args ...any) {
	f.doc.failf(f.Pos, "%s %s", f.name, fmt.Sprintf(format, args...))
}

func (f field) text() string { return strings.TrimSpace(f.raw) }

func (f field) empty() bool { return f.text() == "" }

func (f field) or(fallback string) string { return cmp.Or(f.text(), fallback) }

// ifAbsent gives a default to a field for which empty means something else.
func (f field) ifAbsent(fallback string) field {
	if !f.present {
		f.raw = fallback
	}
	return f
}

func (f field) required() string {
	if f.empty() {
		f.doc.failf(f.Pos, "<%s> needs %s", f.owner, f.name)
	}
	return f.text()
}

func (f field) boolean(fallback bool) bool {
	value, known := booleans[strings.ToLower(f.text())]
	if known {
		return value
	}
	if !f.empty() {
		f.failf("must be true or false (or on or off), not %q", f.text())
	}
	return fallback
}

func (f field) count(fallback int) int {
	n, err := strconv.ParseUint(f.or(strconv.Itoa(fallback)), 10, 31)
	if err != nil {
		f.failf("must be a whole number from 0 to %d, not %q", math.MaxInt32, f.text())
		return fallback
	}
	return int(n)
}

// positive is count for a field where 0, as in existing files, asks for the default.
func (f field) positive(fallback int) int { return cmp.Or(f.count(fallback), fallback) }

func (f field) seconds(fallback time.Duration) time.Duration {
	return f.duration(time.Second, "seconds", fallback)
}

func (f field) positiveSeconds(fallback time.Duration) time.Duration {
	return cmp.Or(f.seconds(fallback), fallback)
}

func (f field) milliseconds() time.Duration { return f.duration(time.Millisecond, "milliseconds", 0) }

func (f field) duration(unit time.Duration, unitName string, fallback time.Duration) time.Duration {
	n, err := strconv.ParseFloat(f.text(), 64)
	if err == nil && n >= 0 && n <= math.MaxInt32 {
		return time.Duration(math.Round(n * float64(unit)))
	}
	if !f.empty() {
		f.failf("must be a number of %s, not %q", unitName, f.text())
	}
	return fallback
}

// oneOf returns the place in names of the field's value, in any case, or 0.
func (f field) oneOf(names []string) int {
	return choose(f, indexNames(names), 0)
}

func indexNames(names []string) map[string]int {
	places := map[string]int{}
	for i, name := range names {
		if name != "" {
			places[name] = i
		}
	}
	return places
}

func choose[T any](f field, choices map[string]T, fallback T) T {
	if value, ok := choices[strings.ToLower(f.text())]; ok {
		return value
	}
	if !f.empty() {
		f.failf("must be one of %s, not %q", strings.Join(slices.Sorted(maps.Keys(choices)), ", "), f.text())
	}
	return fallback
}

func (f field) addresses() AddressList {
	list, err := ParseAddressList(f.raw)
	if err != nil {
		f.failf("has a faulty entry: %v", err)
	}
	return list
}

// endpoint reads HOST:PORT. With a default port, HOST alone will do.
func (f field) endpoint(defaultPort string) string {
	text := f.text()
	if text == "" {
		return ""
	}
	bare := strings.Trim(text, "[]")
	if _, err := netip.ParseAddr(bare); defaultPort != "" && (err == nil || !strings.Contains(text, ":")) {
		text = net.JoinHostPort(bare, defaultPort)
	}
	host, port, err := net.SplitHostPort(text)
	if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil || strings.ContainsAny(host, " /@") {
		f.failf("must be HOST:PORT, not %q", f.text())
	}
	return text
}
