package schema

import (
	"testing"

	"myhub/internal/faultproxy"
)

func TestNodeThatIsDownDuringATakeover(t *testing.T) {
	eachLab(t, func(l *lab) {
		link := faultproxy.Start(l.T, l.servers[1].Addr())
		running := l.start("{b}", link.Addr())
		link.Sever()
		next := l.catalog("{b}", link.Addr(), "</dataBases>", `<dataBase name="three" database="{n}three" host="a"/></dataBases>`)
		l.must(next.TakeOver(l.Context(), running, Takeover{Publish: func() {}}))
		l.must(next.Ready(l.Context(), next.cluster.Node("two")))

		const records = "SELECT COUNT(*) FROM {n}two." + layoutTable
		before := l.query(l.b, records)
		link.Restore()
		l.maintain(next)
		l.eventually("it has the new node's record", func() bool { return l.query(l.b, records) != before && !next.named["two"].owesPass.Load() })
	})
}
