package conf

import (
	"net/netip"
	"strings"
	"testing"
)

func TestAddressList(t *testing.T) {
	for _, c := range []struct{ list, inside, outside string }{
		{"", "", "127.0.0.1 ::1"},
		{"*", "127.0.0.1 ::1", ""},
		{"%", "127.0.0.1 ::1", ""},
		{"127.0.0.1", "127.0.0.1 ::ffff:127.0.0.1", "127.0.0.10 ::1"},
		{"localhost", "127.0.0.1 ::1", "127.0.0.2"},
		{" 127.0.0.10 , 127.0.1.* ", "127.0.0.10 127.0.1.255", "127.0.0.1 127.0.10.1 ::1"},
		{"127.%.0.1", "127.9.0.1", "127.9.0.2"},
		{"127.1.*", "127.1.2.3", "127.10.2.3"},
		{"127.0.0.9/29", "127.0.0.8 127.0.0.15", "127.0.0.16"},
		{"::ffff:127.0.0.2", "127.0.0.2", "127.0.0.3"},
		{"2001:db8::/32", "2001:db8::1 2001:db8::1%eth0", "2001:db9::1"},
	} {
		list := addresses(t, c.list)
		for want, clients := range map[bool]string{true: c.inside, false: c.outside} {
			for client := range strings.FieldsSeq(clients) {
				if list.Contains(netip.MustParseAddr(client)) != want {
					t.Errorf("%q holds %s: want %v", c.list, client, want)
				}
			}
		}
	}
}

func TestFaultyAddresses(t *testing.T) {
	for text := range strings.FieldsSeq("127.0.0 127.0.0.1* 127.*.1 127.0.256.* 127.0.0.1.* 127.0.0.1/33 office 127.0.0.1;::1") {
		if _, err := ParseAddressList(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
