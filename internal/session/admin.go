package session

import (
	"net"
	"strconv"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/backend"
	"myhub/internal/plan"
	"myhub/internal/wire"
)

func (s *Session) admin(admin plan.Admin) error {
	if !s.Admin {
		return wire.Denied("SUPER")
	}
	values := map[string]string{}
	for column, operand := range admin.Values {
		values[column] = strings.TrimSpace(string(s.call.Value(operand).Text))
	}
	action, key := strings.ToLower(values["opt"]), strings.ToLower(values["k"])
	_, hasValue := values["v"]
	switch {
	case admin.Subject == "server" && len(values) == 3 && action == "show" && strings.EqualFold(values["v"], "config"):
		return s.showConfiguration(key)
	case admin.Subject != "node" || len(values) != 4 || !hasValue || key != "master" && key != "slave":
		return plan.ErrAdminUsage
	case s.account.ReadOnly:
		return s.errReadOnly()
	}
	primary := s.snapshot.Engine.Cluster.Server(values["node"])
	if primary == nil {
		return errAdmin("there is no write host named '%s'", values["node"])
	}
	outcome, err := s.changeServer(action, primary, key == "slave", values["v"])
	if err == nil {
		s.hub.Log.Warn("an admin changed a server", "user", s.User, "change", outcome)
		s.note(outcome)
	}
	return err
}

func errAdmin(format string, args ...any) error {
	return wire.Errorf(mysql.ER_WRONG_ARGUMENTS, "Incorrect arguments to admin node: "+format, args...)
}

// changeServer says what it did, and for how long that holds.
func (s *Session) changeServer(action string, primary *backend.Server, isReplica bool, address string) (outcome string, err error) {
	const outlives, ends = "This outlives a reload, but not a restart", "This lasts until the next reload; to keep it, change myhub.xml"
	cluster, server := s.snapshot.Engine.Cluster, primary
	if isReplica {
		server = primary.Replica(address)
	}
	switch {
	case action != "add" && action != "del" && action != "up" && action != "down":
		return "", plan.ErrAdminUsage
	case !isReplica && (action == "add" || action == "del"):
		return "", errAdmin("only replicas can be added or deleted; to change a primary, edit its address and reload")
	case !isReplica && address != primary.Host().Address && address != primary.Name:
		return "", errAdmin("the primary of '%s' is at %s, not '%s'", primary.Name, primary.Host().Address, address)
	case action == "add" && !isEndpoint(address):
		return "", errAdmin("'%s' is not HOST:PORT", address)
	case action == "add":
		if err := cluster.AddReplica(primary, address); err != nil {
			return "", errAdmin("%v", err)
		}
		return "Added " + address + ", which takes reads once it is found healthy. " + ends, nil
	case server == nil:
		return "", errAdmin("'%s' has no replica '%s'", primary.Name, address)
	case action == "del":
		cluster.RemoveReplica(server)
		return "Deleted " + server.Name + ". " + ends, nil
	}
	if server.SetDisabled(action == "down"); action == "down" {
		return "Took " + server.Name + " down. " + outlives, nil
	}
	return "Put " + server.Name + " back, for whenever it is healthy. This outlives a reload", nil
}

func isEndpoint(address string) bool {
	host, port, err := net.SplitHostPort(address)
	number, _ := strconv.Atoi(port)
	return err == nil && host != "" && !strings.ContainsAny(host, " /@") && number > 0 && number < 1<<16
}
