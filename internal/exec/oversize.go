package exec

import (
	"slices"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/backend"
	"myhub/internal/wire"
)

var errOversize = wire.Unsupported("copying a row that exceeds max_allowed_packet as SQL between sub-tables", "raise that on the servers, or name one rule key")

// fitsPacket reports whether a server takes a statement of that size. It would hang up on a longer one.
func fitsPacket(server *backend.Server, size int) bool {
	info := server.Info()
	return info == nil || size+1 < info.MaxAllowedPacket
}

// checkOverflow refuses rows that were read with a warning that a value was too large, and so became NULL.
func checkOverflow(warnings []wire.Warning) error {
	if slices.ContainsFunc(warnings, func(w wire.Warning) bool { return w.Code == mysql.ER_WARN_ALLOWED_PACKET_OVERFLOWED }) {
		return errOversize
	}
	return nil
}
