package conf

import (
	"cmp"
	"strings"
	"time"
)

const mysqlPort = "3306"

func readPrimary(e *element) Host {
	primary := readHost(e, "write", Host{DownAfter: 5 * time.Second})
	primary.Name = e.attribute("name").required()
	primary.Replicas = readEach(e.all("host"), func(e *element) Host {
		replica := readHost(e, "read", primary)
		replica.Name = e.attribute("name").or(replica.Address)
		return replica
	})
	return primary
}

// readHost takes from defaults the account, TLS and downAfter that the element does not give.
func readHost(e *element, role string, defaults Host) Host {
	if kind := e.attribute("type"); !strings.EqualFold(kind.or(role), role) {
		kind.failf(`must be %q here: a "read" host goes inside the "write" host that it replicates`, role)
	}
	address, user, ca := e.attribute("address"), e.attribute("user").ifAbsent(defaults.User), e.attribute("tlsCa")
	address.required()
	host := Host{
		Pos:       e.Pos,
		Address:   address.endpoint(mysqlPort),
		User:      user.required(),
		TLS:       e.attribute("tls").boolean(defaults.TLS),
		TLSCA:     cmp.Or(ca.path(), defaults.TLSCA),
		DownAfter: e.attribute("downAfter").positiveSeconds(defaults.DownAfter),
		MaxLag:    e.attribute("maxLag").positiveSeconds(10 * time.Second),
		Weight:    e.attribute("weight").count(1),
	}
	if !ca.empty() && !host.TLS {
		ca.failf(`has no effect without tls="true"`)
	}
	var given bool
	if host.Password, given = e.password("password"); !given && !user.present {
		host.Password = defaults.Password
	}
	return host
}

func readNode(e *element) Node {
	node := Node{
		Pos:          e.Pos,
		Name:         e.attribute("name").required(),
		Host:         e.attribute("host").required(),
		MaxOpenConns: e.attribute("maxOpenConns").positive(16),
		MaxIdleTime:  e.attribute("maxIdleTime").positiveSeconds(60 * time.Second),
	}
	node.Database = e.attribute("database").or(node.Name)
	node.MaxIdleConns = min(e.attribute("maxIdleConns").count(4), node.MaxOpenConns)
	return node
}
