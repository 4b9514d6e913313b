package test

import (
	"testing"

	"myhub/internal/hubtest"
)

func TestATriggersVariableStaysWithItsUser(t *testing.T) {
	hubtest.EachOwn(t, hubtest.Config{NodeAttributes: `maxOpenConns="1"`}, func(t *testing.T, hub *hubtest.Hub) {
		hub.Node(t, "main").Must("CREATE TABLE pay (n INT)", "CREATE TRIGGER noted AFTER INSERT ON pay FOR EACH ROW SET @last = NEW.n")
		hub.Connect(t).Must("INSERT INTO pay VALUES (42)")
		hub.ConnectAs(t, "root", hub.Schema).Expect("SELECT @last FROM pay", "NULL")
	})
}
