package move

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/conf"
	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

const (
	movesTable  = conf.ReservedPrefix + "moves"
	movesFormat = 1
	// A later format may add columns and change the JSON, but keeps these.
	movesColumns = ` (
  format INT UNSIGNED NOT NULL,
  logical_schema VARBINARY(256) NOT NULL,
  logical_table VARBINARY(256) NOT NULL,
  token VARBINARY(64) NOT NULL,
  job BLOB NOT NULL,
  status MEDIUMBLOB NOT NULL,
  progress LONGBLOB NOT NULL,
  stopped BOOL NOT NULL DEFAULT 0,
  turn BIGINT NOT NULL DEFAULT 0,
  updated DATETIME(3) NOT NULL,
  PRIMARY KEY (logical_schema, logical_table)
) ENGINE=InnoDB ROW_FORMAT=DYNAMIC`
)

// errTaken says that another hub, or a command, has the move or wants it.
var errTaken = errors.New("another command or hub has taken the move over")

// A record is a move as every hub sees it.
type record struct {
	Status
	home *backend.Node
	// token is unique to the move, and names its locks.
	token string
	// stopped moves wait for an operator. A free one has no hub working on it.
	stopped, free bool
	// refusal is set if this hub cannot read the record.
	refusal error
}

func (r *record) name() string { return r.Schema + "." + r.Table }

func (r *record) where() string { return " WHERE token = " + sqltext.QuoteString(r.token) }

// progress is all that a hub needs to go on where another left off.
type progress struct {
	ServerID uint32 `json:"server_id"`
	// Shape stands for the source's columns and key.
	Shape string `json:"shape"`
	// Feeds are by host, and Cursors by source.
	Feeds   map[string]feedState `json:"feeds"`
	Cursors map[string]*cursor   `json:"cursors"`
	// Waiting are the rows that a duplicate key keeps out of the target.
	Waiting []storedChange `json:"waiting"`
	// Begun is set once the target may hold rows.
	Begun bool `json:"begun"`
	// Clear has the target emptied and copied again, and Resync has it compared and repaired.
	Clear  bool `json:"clear"`
	Resync bool `json:"resync"`
	// Stale and Gone are those of the last pause.
	Stale bool `json:"stale"`
	Gone  bool `json:"gone"`
}

type feedState struct {
	Position string `json:"position"`
	// Prepared has the rows of the undecided XA transactions. One that is not listed may have changed any.
	Prepared map[string][]storedChange `json:"prepared"`
}

type storedChange struct {
	Source string `json:"source"`
	Row    []byte `json:"row"`
}

func jsonLiteral[T Job | Status | progress](value *T) string {
	text, _ := json.Marshal(value) // these types always can be
	return string(sqltext.AppendEscaped([]byte("_binary"), text))
}

func bytesLiteral(text string) string { return sqltext.QuoteBytes([]byte(text)) }

func insertRecord(ctx context.Context, home *backend.Node, job Job) (*record, error) {
	r := &record{Status: Status{Job: job, Phase: Starting}, home: home, token: "myhub move " + rand.Text()}
	err := home.Server.Control(ctx, func(conn *backend.Conn) error {
		return conn.Exec("CREATE TABLE IF NOT EXISTS "+home.Table(movesTable)+movesColumns,
			fmt.Sprintf("INSERT INTO %s (format, logical_schema, logical_table, token, job, status, progress, updated) VALUES (%d, %s, %s, %s, %s, %s, '{}', NOW(3))",
				home.Table(movesTable), movesFormat, bytesLiteral(job.Schema), bytesLiteral(job.Table), bytesLiteral(r.token), jsonLiteral(&job), jsonLiteral(&r.Status)))
	})
	if wire.Code(err) == mysql.ER_DUP_ENTRY {
		err = ErrExists
	}
	return r, err
}

// readRecords finds none in a database that has had no move.
func readRecords(conn *backend.Conn, home *backend.Node, where string) ([]*record, error) {
	result, err := conn.Query("SELECT format, logical_schema, logical_table, token, job, status, stopped, IS_FREE_LOCK(CONVERT(token USING utf8mb4)), " +
		"TIMESTAMPDIFF(MICROSECOND, updated, NOW(3)) FROM " + home.Table(movesTable) + where)
	if isMissing(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	records := make([]*record, len(result.Rows))
	for i, row := range result.Rows {
		r := &record{home: home, token: string(row[3]), stopped: string(row[6]) != "0", free: string(row[7]) == "1"}
		if format := wire.Number[int64](row[0]); format > movesFormat {
			r.refusal = fmt.Errorf("its record in %s has format %d, and this hub knows only up to %d; upgrade the hub", home.Table(movesTable), format, movesFormat)
		} else if err := errors.Join(json.Unmarshal(row[4], &r.Job), json.Unmarshal(row[5], &r.Status)); err != nil {
			r.refusal = fmt.Errorf("its record in %s cannot be read: %w", home.Table(movesTable), err)
		}
		if r.refusal != nil {
			r.Phase, r.Cause = Paused, r.refusal.Error()
		}
		age := time.Duration(wire.Number[int64](row[8])) * time.Microsecond
		r.Schema, r.Table, r.Updated = string(row[1]), string(row[2]), time.Now().Add(-age)
		if r.free || r.Phase == Retrying || age > 3*saveTime {
			r.Lag += age
		}
		records[i] = r
	}
	return records, nil
}

func isMissing(err error) bool {
	return wire.Code(err) == mysql.ER_NO_SUCH_TABLE || wire.Code(err) == mysql.ER_BAD_DB_ERROR
}

// A tenure is the right to work on a move. It is a named lock, so it ends with its connection, and
// the record is written on no other.
type tenure struct {
	record
	progress progress

	mu   sync.Mutex
	conn *backend.Conn
	turn int64
}

// acquire fails with errTaken while another has the move, unless it is to insist: then that one is
// asked to leave. It fails with ErrDone if the move has ended.
func acquire(ctx context.Context, r *record, insist bool) (*tenure, error) {
	if r.refusal != nil {
		return nil, r.refusal
	}
	conn, err := connect(ctx, r.home.Server, "SET wait_timeout = "+fenceSeconds)
	if err != nil {
		return nil, err
	}
	t := &tenure{record: *r, conn: conn}
	if err = t.lock(insist); err == nil {
		err = t.load()
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return t, nil
}

func (t *tenure) lock(insist bool) error {
	for wait := 0; ; wait = 1 {
		result, err := t.conn.Query(fmt.Sprintf("SELECT GET_LOCK(%s, %d)", sqltext.QuoteString(t.token), wait))
		switch {
		case err != nil || wire.Number[int64](result.Rows[0][0]) == 1:
			return err
		case !insist:
			return errTaken
		}
		if err := t.conn.Exec("UPDATE " + t.home.Table(movesTable) + " SET turn = turn + 1" + t.where()); err != nil {
			return err
		}
	}
}

func (t *tenure) load() error {
	records, err := readRecords(t.conn, t.home, t.where())
	switch {
	case err != nil:
		return err
	case len(records) == 0:
		return ErrDone
	case records[0].refusal != nil:
		return records[0].refusal
	}
	t.record = *records[0]
	result, err := t.conn.Query("SELECT turn, progress FROM " + t.home.Table(movesTable) + t.where())
	if err != nil || len(result.Rows) == 0 {
		return errors.Join(err, errTaken)
	}
	t.turn, t.progress = wire.Number[int64](result.Rows[0][0]), progress{}
	return json.Unmarshal(result.Rows[0][1], &t.progress)
}

// check fails once the lock is lost or wanted. It also keeps the connection from timing out.
func (t *tenure) check() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	result, err := t.conn.Query("SELECT turn FROM " + t.home.Table(movesTable) + t.where())
	if err == nil && (len(result.Rows) == 0 || wire.Number[int64](result.Rows[0][0]) != t.turn) {
		return errTaken
	}
	return err
}

func (t *tenure) save() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.conn.Exec(fmt.Sprintf("UPDATE %s SET status = %s, progress = %s, stopped = %t, updated = NOW(3)%s",
		t.home.Table(movesTable), jsonLiteral(&t.Status), jsonLiteral(&t.progress), t.stopped, t.where()))
}

// end forgets the move.
func (t *tenure) end() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.conn.Exec("DELETE FROM " + t.home.Table(movesTable) + t.where())
}

// release waits for the server, so that the next to ask finds the lock free.
func (t *tenure) release() {
	t.mu.Lock()
	defer t.mu.Unlock()
	_ = t.conn.Exec("DO RELEASE_LOCK(" + sqltext.QuoteString(t.token) + ")") // closing does it too
	t.conn.Close()
}
