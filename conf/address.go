package conf

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// An AddressList is a set of client addresses. The zero value holds none.
type AddressList struct {
	everything bool
	prefixes   []netip.Prefix
	patterns   []octetPattern
}

// An octetPattern is an IPv4 address in which whole octets may be wildcards.
type octetPattern struct{ value, mask [4]byte }

// ParseAddressList reads a comma list of addresses, CIDR blocks, patterns such as
// 192.168.2.*, and the words *, % and localhost.
func ParseAddressList(text string) (AddressList, error) {
	var list AddressList
	for _, item := range splitList(text) {
		if !list.add(item) {
			return AddressList{}, fmt.Errorf("%q is not an IP address, a CIDR block, a pattern like 192.168.2.*, * or localhost", item)
		}
	}
	return list, nil
}

func (l *AddressList) add(item string) bool {
	switch {
	case isWildcard(item):
		l.everything = true
		return true
	case strings.EqualFold(item, "localhost"):
		return l.add("127.0.0.1") && l.add("::1")
	case strings.ContainsAny(item, "*%"):
		pattern, ok := parseOctetPattern(item)
		l.patterns = append(l.patterns, pattern)
		return ok
	}
	prefix, err := netip.ParsePrefix(item)
	if addr, addrErr := netip.ParseAddr(item); addrErr == nil {
		prefix, err = addr.Prefix(addr.BitLen())
	}
	const mappingBits = 96
	if prefix.Addr().Is4In6() && prefix.Bits() >= mappingBits {
		prefix = netip.PrefixFrom(prefix.Addr().Unmap(), prefix.Bits()-mappingBits)
	}
	l.prefixes = append(l.prefixes, prefix)
	return err == nil
}

// parseOctetPattern lets a final wildcard stand for all the remaining octets, as in 10.*.
func parseOctetPattern(item string) (pattern octetPattern, ok bool) {
	octets := strings.Split(item, ".")
	if len(octets) > 4 || len(octets) < 4 && !isWildcard(octets[len(octets)-1]) {
		return pattern, false
	}
	for i, octet := range octets {
		if isWildcard(octet) {
			continue
		}
		value, err := strconv.ParseUint(octet, 10, 8)
		if err != nil {
			return pattern, false
		}
		pattern.value[i], pattern.mask[i] = byte(value), 0xff
	}
	return pattern, true
}

func isWildcard(text string) bool { return text == "*" || text == "%" }

// Contains reports whether the list covers the address. An IPv4 client of an IPv6 listener counts as IPv4.
func (l AddressList) Contains(addr netip.Addr) bool {
	addr = addr.Unmap().WithZone("")
	return l.everything ||
		slices.ContainsFunc(l.prefixes, func(p netip.Prefix) bool { return p.Contains(addr) }) ||
		addr.Is4() && slices.ContainsFunc(l.patterns, func(p octetPattern) bool { return p.matches(addr.As4()) })
}

func (p octetPattern) matches(octets [4]byte) bool {
	for i, octet := range octets {
		if octet&p.mask[i] != p.value[i] {
			return false
		}
	}
	return true
}

// splitList returns the items of a comma list, without the spaces around them and without empty ones.
func splitList(text string) []string {
	var items []string
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}
