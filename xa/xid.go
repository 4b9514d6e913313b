package xa

import (
	"cmp"
	"fmt"
	"strconv"
	"time"
)

// A txID names a transaction that spans servers, and never repeats.
type txID struct {
	began uint64 // microseconds since 1970
	hub   uint64
}

func (id txID) age() time.Duration { return time.Since(time.UnixMicro(int64(id.began))) }

func (id txID) compare(other txID) int {
	return cmp.Or(cmp.Compare(id.began, other.began), cmp.Compare(id.hub, other.hub))
}

// An xid names a branch, and holds all that another hub needs to finish it.
type xid struct {
	ledger uint64 // the table that holds the decision
	tx     txID
	branch uint32
	// owner and anchor are the connection ids of this branch and of the anchor, each on its server.
	owner, anchor uint32
}

const (
	gtridFormat = "myhub1.%x.%x.%x"
	bqualFormat = ".%x.%x.%x"
)

// String is the xid as XA statements take it.
func (x xid) String() string {
	return fmt.Sprintf("'"+gtridFormat+"','"+bqualFormat+"'", x.ledger, x.tx.hub, x.tx.began, x.branch, x.owner, x.anchor)
}

// parseXID reads the columns of XA RECOVER. It refuses anything that a hub would not have written.
func parseXID(formatID, gtridLength, data string) (x xid, ok bool) {
	_, err := fmt.Sscanf(data, gtridFormat+bqualFormat, &x.ledger, &x.tx.hub, &x.tx.began, &x.branch, &x.owner, &x.anchor)
	split, _ := strconv.Atoi(gtridLength)
	if err != nil || formatID != "1" || split < 0 || split > len(data) {
		return x, false
	}
	return x, x.String() == "'"+data[:split]+"','"+data[split:]+"'"
}
