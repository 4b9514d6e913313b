package sandbox

import (
	"context"
	"database/sql"
	"fmt"

	_ "github.com/go-sql-driver/mysql" // the driver behind open
)

// Follow makes the server a read-only replica of another, by GTID. It also follows after a Restart.
func (s *Server) Follow(ctx context.Context, primary *Server) error {
	change := "CHANGE REPLICATION SOURCE TO SOURCE_HOST='%s', SOURCE_PORT=%d, SOURCE_USER='%s', SOURCE_PASSWORD='%s', " +
		"SOURCE_CONNECT_RETRY=1, SOURCE_AUTO_POSITION=1, GET_SOURCE_PUBLIC_KEY=1"
	if s.flavor == MariaDB {
		change = "CHANGE MASTER TO MASTER_HOST='%s', MASTER_PORT=%d, MASTER_USER='%s', MASTER_PASSWORD='%s', " +
			"MASTER_CONNECT_RETRY=1, MASTER_USE_GTID=slave_pos"
	}
	return s.run(ctx, "STOP REPLICA", "SET GLOBAL read_only = ON", fmt.Sprintf(change, loopback, primary.port, User, Password), "START REPLICA")
}

// Promote makes a replica a writable server of its own.
func (s *Server) Promote(ctx context.Context) error {
	return s.run(ctx, "STOP REPLICA", "RESET REPLICA ALL", "SET GLOBAL read_only = OFF")
}

// CatchUp returns once a replica has applied all that its primary has now.
func (s *Server) CatchUp(ctx context.Context, primary *Server) error {
	written, wait := "SELECT @@global.gtid_executed", "SELECT WAIT_FOR_EXECUTED_GTID_SET(?, 120)"
	if s.flavor == MariaDB {
		written, wait = "SELECT @@gtid_binlog_pos", "SELECT MASTER_GTID_WAIT(?, 120)"
	}
	position, err := primary.value(ctx, written)
	if err != nil {
		return err
	}
	if outcome, err := s.value(ctx, wait, position); err != nil || outcome == "0" {
		return err
	}
	return fmt.Errorf("the replica at %s did not catch up", s.Addr())
}

func (s *Server) open() (*sql.DB, error) {
	return sql.Open("mysql", fmt.Sprintf("%s:%s@tcp(%s)/", User, Password, s.Addr()))
}

func (s *Server) value(ctx context.Context, query string, args ...any) (value string, err error) {
	db, err := s.open()
	if err != nil {
		return "", err
	}
	defer db.Close()
	err = db.QueryRowContext(ctx, query, args...).Scan(&value)
	return value, err
}

func (s *Server) run(ctx context.Context, statements ...string) error {
	db, err := s.open()
	if err != nil {
		return err
	}
	defer db.Close()
	for _, statement := range statements {
		if _, err := db.ExecContext(ctx, statement); err != nil {
			return fmt.Errorf("%s on %s: %w", statement, s.Addr(), err)
		}
	}
	return nil
}
