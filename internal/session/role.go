package session

import (
	"bytes"
	"strings"

	"myhub/internal/sqltext"
)

// A role is the kind of server that a client has asked for.
type role uint8

const (
	anyRole role = iota
	primaryRole
	replicaRole
)

// use changes the default database, whose name may end in @primary or @replica.
func (s *Session) use(database string) error {
	wanted := anyRole
	if at := strings.LastIndexByte(database, '@'); at > 0 && s.snapshot.Engine.Catalog.Schema(database) == nil {
		if wanted = roleNamed([]byte(database[at+1:])); wanted != anyRole {
			database = database[:at]
		}
	}
	err := s.useSchema(database)
	if err == nil {
		s.splitting.suffix = wanted
	}
	return err
}

func roleNamed(name []byte) role {
	switch {
	case bytes.EqualFold(name, []byte("primary")):
		return primaryRole
	case bytes.EqualFold(name, []byte("replica")):
		return replicaRole
	}
	return anyRole
}

// hintedRole reads a statement's comments, which are no part of its plan. The primary wins.
func hintedRole(statement *sqltext.Statement) (hinted role) {
	for i := range statement.Holes {
		if statement.Holes[i].Kind != sqltext.CommentHole {
			continue
		}
		switch roleInComment(statement.HoleText(i)) {
		case primaryRole:
			return primaryRole
		case replicaRole:
			hinted = replicaRole
		default:
		}
	}
	return hinted
}

func roleInComment(comment []byte) role {
	body, isBlock := bytes.CutPrefix(comment, []byte("/*"))
	if !isBlock {
		return anyRole
	}
	body = bytes.TrimSpace(bytes.TrimSuffix(body, []byte("*/")))
	if bytes.EqualFold(body, []byte("master")) {
		return primaryRole
	}
	if len(body) < 3 || !bytes.EqualFold(body[:3], []byte("vt+")) {
		return anyRole
	}
	for directive := range bytes.FieldsSeq(body[3:]) {
		if name, value, _ := bytes.Cut(directive, []byte("=")); bytes.EqualFold(name, []byte("role")) {
			return roleNamed(value)
		}
	}
	return anyRole
}
