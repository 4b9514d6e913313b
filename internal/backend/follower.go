package backend

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/wire"
)

// A follower keeps track of how far one replica has got.
type follower struct {
	*Server
	channel   channel
	channelAt time.Time

	// unproven is a position that has yet to be compared with a later sample, that of provenBy.
	unproven       position
	provenBy       uint64
	proven, forked bool

	fadedAt, countedAt time.Time
	foreign            int64 // the server's statements less this hub's, at countedAt
}

// A channel is a row of SHOW REPLICA STATUS, under MySQL's newer names. It is nil if there is none.
type channel map[string]string

var newerNames = strings.NewReplacer("Master", "Source", "Slave", "Replica")

func (f *follower) run(ctx context.Context) {
	for ctx.Err() == nil && !f.health.has(retired) {
		f.fade()
		if f.health.has(failing) {
			f.proven, f.provenBy = false, 0 // it may come back with other data
			f.copy.verdict.Store(&verdict{state: Starting})
		} else if err := f.inspect(ctx, f.look); err != nil && ctx.Err() == nil {
			f.publish(verdict{Unknown, f.explain(err)})
		}
		select {
		case <-ctx.Done():
		case <-f.copy.sampled:
		case <-time.After(2 * sampleInterval):
		}
	}
}

func (f *follower) explain(err error) string {
	if wire.Code(err) != mysql.ER_SPECIFIC_ACCESS_DENIED_ERROR {
		return "its replication cannot be checked: " + describe(err)
	}
	return fmt.Sprintf("the account '%s' cannot see replication status: GRANT %s ON *.* to it", f.Host().User, f.Info().MonitorGrant())
}

// MonitorGrant is the privilege that the hub's account needs on a replica.
func (i *Info) MonitorGrant() string {
	if i.MariaDB {
		return "SLAVE MONITOR"
	}
	return "REPLICATION CLIENT"
}

func (f *follower) publish(next verdict) {
	last := f.copy.verdict.Load()
	if *last == next {
		return
	}
	switch f.copy.verdict.Store(&next); {
	case next.state == last.state || next.state == Starting:
	case next.state != Up:
		f.health.outages.Add(1)
		f.log.Error("a replica takes no reads", "host", f.Name, "state", next.state, "cause", next.reason)
	case last.state != Starting:
		f.log.Warn("a replica takes reads again", "host", f.Name)
	}
}

func (f *follower) look(c *Conn) (err error) {
	source, now := f.Primary().source, time.Now()
	byFile := source.lacksGTIDs.Load()
	if byFile || now.Sub(f.channelAt) >= sampleInterval-sampleGap {
		if f.channel, err = f.readChannel(c); err != nil {
			return err
		}
		f.channelAt = now
	}
	applied := filePosition(f.channel["Relay_Source_Log_File"], f.channel["Exec_Source_Log_Pos"])
	if !byFile {
		if applied, err = readApplied(c); err != nil {
			return err
		}
	}
	latest, problem := source.latest()
	if f.prove(applied, latest); !f.proven && problem == nil { // hurrying a primary that gives no samples would never end
		nudge(source.wanted)
	}
	reached, lag := source.locate(applied, now)
	if reached == 0 || problem != nil { // the samples do not go back far enough, or have stopped
		seconds, _ := strconv.Atoi(f.channel["Seconds_Behind_Source"])
		lag = max(lag, time.Duration(seconds)*time.Second)
	}
	f.copy.reached.Store(reached)
	f.copy.lag.Store(int64(lag))
	f.publish(f.judge(latest, problem, lag))
	return f.countStatements(c)
}

// readChannel prefers the channel that comes straight from the primary, and then one that is not running.
func (f *follower) readChannel(c *Conn) (channel, error) {
	query := "SHOW REPLICA STATUS"
	if info := f.Info(); info.MariaDB {
		query = "SHOW ALL REPLICAS STATUS"
	} else if info.Version < 80022 {
		query = "SHOW SLAVE STATUS"
	}
	result, err := c.Query(query)
	if wire.Code(err) == mysql.ER_SPECIFIC_ACCESS_DENIED_ERROR {
		c.quit() // only a new connection gets a new global privilege
	}
	if err != nil || len(result.Rows) == 0 {
		return nil, err
	}
	channels := make([]channel, len(result.Rows))
	for i, row := range result.Rows {
		channels[i] = channel{}
		for j, cell := range row {
			channels[i][newerNames.Replace(string(result.Columns[j].Name))] = string(cell)
		}
	}
	i := slices.IndexFunc(channels, f.isDirect)
	if i < 0 {
		i = slices.IndexFunc(channels, func(c channel) bool { return c["Replica_IO_Running"] != "Yes" || c["Replica_SQL_Running"] != "Yes" })
	}
	return channels[max(i, 0)], nil
}

func (f *follower) isDirect(c channel) bool {
	primary := f.Primary().Info()
	return primary != nil && c["Source_Server_Id"] == primary.serverID
}

// prove checks that the replica has nothing that the primary lacks.
func (f *follower) prove(applied position, latest sample) {
	if f.provenBy != 0 && latest.number >= f.provenBy {
		f.proven, f.forked, f.provenBy = true, f.unproven.outruns(latest.written, latest.received), 0
	}
	if f.provenBy == 0 {
		f.unproven, f.provenBy = applied, f.Primary().source.ticket()
	}
}

func (f *follower) judge(latest sample, problem error, lag time.Duration) verdict {
	primary, receiving := f.Primary(), f.channel["Replica_IO_Running"]
	// While the primary cannot be reached, its replicas are as current as can be known.
	orphaned := primary.health.has(failing) || IsUnreachable(problem)
	switch {
	case primary.Info() != nil && primary.Info().identity == f.Info().identity:
		return verdict{Stopped, "it is the primary itself"}
	case f.channel == nil:
		return verdict{Stopped, "it does not replicate"}
	case f.channel["Replica_SQL_Running"] != "Yes":
		return verdict{Stopped, "its SQL thread is not running" + f.channel.lastError("Last_SQL_Errno")}
	case receiving == "No" || receiving != "Yes" && !orphaned:
		return verdict{Stopped, "it receives nothing from its primary" + f.channel.lastError("Last_IO_Errno")}
	case errors.Is(problem, errNoBinlog):
		return verdict{Stopped, problem.Error()}
	case problem != nil && !orphaned:
		return verdict{Unknown, "its primary's position cannot be read: " + describe(problem)}
	case !f.proven:
		return verdict{Starting, "it has yet to be compared with its primary"}
	case f.forked:
		return verdict{Stopped, "it has transactions that its primary lacks"}
	case (latest.written.gtids == nil || latest.written.gtids.IsEmpty()) && !f.isDirect(f.channel) && !orphaned:
		return verdict{Stopped, "it replicates another server"}
	case lag > f.Host().MaxLag:
		return verdict{Lagging, fmt.Sprintf("it is more than maxLag, %v, behind", f.Host().MaxLag)}
	}
	return verdict{state: Up}
}

// lastError gives only the number, since the message may quote a tenant's data.
func (c channel) lastError(column string) string {
	if number := c[column]; number != "0" && number != "" {
		return " (error " + number + ")"
	}
	return ""
}

// fade forgets reads at the pace that leaves about one second's.
func (f *follower) fade() {
	now := time.Now()
	if elapsed := now.Sub(f.fadedAt); elapsed >= sampleInterval-sampleGap {
		f.copy.faded.Add(uint64(math.Ceil(float64(f.copy.recentReads()) * (1 - math.Exp(-elapsed.Seconds())))))
		f.fadedAt = now
	}
}

// countStatements reads the server's own counter once a second.
func (f *follower) countStatements(c *Conn) error {
	elapsed := time.Since(f.countedAt)
	if elapsed < time.Second {
		return nil
	}
	result, err := c.Query("SHOW GLOBAL STATUS LIKE 'Questions'")
	if err != nil || len(result.Rows) == 0 {
		return err
	}
	foreign := wire.Number[int64](result.Rows[0][1]) - int64(f.usage().statements)
	if !f.countedAt.IsZero() {
		f.copy.foreignRate.Store(uint64(float64(max(0, foreign-f.foreign)) / elapsed.Seconds()))
	}
	f.foreign, f.countedAt = foreign, time.Now()
	return nil
}
