package plan

import (
	"slices"
	"strings"

	"myhub/internal/exec"
	"myhub/internal/sqltext"
	"myhub/internal/syntax"
	"myhub/internal/wire"
)

// AutocommitVariable stands in for autocommit in a SET, since the hub keeps that itself.
const AutocommitVariable = "@`_myhub_autocommit`"

// sessionVariables are those that a client may set. The hub's account on the servers may set
// others too, such as sql_log_bin, which no tenant may.
var sessionVariables = strings.Fields(`auto_increment_increment auto_increment_offset big_tables block_encryption_mode
	bulk_insert_buffer_size character_set_client character_set_results collation_connection cte_max_recursion_depth
	default_regex_flags default_week_format div_precision_increment end_markers_in_json eq_range_index_dive_limit
	explain_format explicit_defaults_for_timestamp foreign_key_checks group_concat_max_len in_predicate_conversion_threshold
	information_schema_stats_expiry innodb_lock_wait_timeout innodb_strict_mode interactive_timeout join_buffer_size
	join_cache_level lc_messages lc_time_names lock_wait_timeout long_query_time max_error_count max_execution_time
	max_heap_table_size max_join_size max_length_for_sort_data max_recursive_iterations max_seeks_for_key max_sort_length
	max_sp_recursion_depth max_statement_time net_read_timeout net_write_timeout note_verbosity optimizer_prune_level
	optimizer_search_depth optimizer_switch optimizer_use_condition_selectivity profiling query_cache_type
	range_optimizer_max_mem_size read_buffer_size read_rnd_buffer_size session_track_schema session_track_state_change
	session_track_system_variables session_track_transaction_info show_create_table_verbosity sort_buffer_size
	sql_auto_is_null sql_big_selects sql_buffer_result sql_mode sql_notes sql_quote_show_create sql_safe_updates
	sql_select_limit sql_warnings terminology_use_previous time_zone timestamp tmp_table_size unique_checks use_stat_tables
	wait_timeout windowing_use_high_precision`)

// lexical are the variables that decide how text is read. A session always has a value for each.
var lexical = []string{"character_set_client", "character_set_results", "collation_connection", "sql_mode"}

// set runs the statement on a server, which checks and evaluates it, and then reads the variables back.
func (p *planner) set() (exec.Statement, error) {
	q := &query{planner: p, span: p.All()}
	q.scope = p.newScope(nil)
	var err error
	if slices.ContainsFunc(p.Split(sqltext.Span{From: 1, To: len(p.Tokens)}), p.needsParser) {
		q, err = p.analyze(p.All())
	} else if err = q.bindVariables(); q.scope.Nodes[0] == nil {
		err = wire.ErrNoServer
	}
	if err != nil {
		return nil, err
	}
	if p.Is(1, "SESSION", "LOCAL") && p.Is(2, "TRANSACTION") {
		q.scope.Assigns = []string{exec.IsolationVariable(p.Dialect.MariaDB), exec.ReadOnlyVariable(p.Dialect.MariaDB)}
	} else {
		for _, item := range p.Split(sqltext.Span{From: 1, To: len(p.Tokens)}) {
			if err := q.setItem(item); err != nil {
				return nil, err
			}
		}
	}
	return q.build()
}

// needsParser is false for an assignment that cannot name a table or call a function.
func (p *planner) needsParser(item sqltext.Span) bool {
	value := sqltext.Span{From: p.FindKeyword(item, "=") + 1, To: item.To}
	return p.Find(item, func(i int) bool { return p.Is(i, "(", ".", "{") || p.Is(i, "CURRENT_USER", "FOR") && value.Holds(i) }) < item.To
}

func (q *query) isSetTarget(token int) bool {
	return q.Is(0, "SET") && q.Is(token+1, "=", ":") && (token == 1 || q.Is(token-1, ",") && q.Find(q.span, func(i int) bool { return i == token }) == token)
}

func (q *query) setItem(item sqltext.Span) error {
	target := item.From
	if q.Is(target, "NAMES", "CHARSET", "CHARACTER", "CHAR") && !q.Is(target+1, "=", ":") {
		q.scope.Assigns = append(q.scope.Assigns, lexical[:3]...)
		return nil
	}
	if q.Is(target, "SESSION", "LOCAL") && !q.Is(target+1, "=", ":") {
		target++
	}
	name, global := strings.ToLower(q.Name(target)), q.Is(target, "GLOBAL", "PERSIST", "PERSIST_ONLY")
	if q.Kind(target) == sqltext.Variable {
		name, global = q.variable(target)
	}
	value := sqltext.Span{From: q.FindKeyword(item, "=") + 1, To: item.To}
	switch {
	case global:
		return q.forAdmins("SET GLOBAL")
	case !q.Is(target+1, "=", ":") || value.Empty():
		return syntax.ErrRejected
	case q.Kind(target) == sqltext.Variable && !strings.HasPrefix(q.Text(target), "@@"):
		return q.assign(name)
	}
	return q.setSystem(name, sqltext.Span{From: item.From, To: target + 1}, value)
}

func (q *query) setSystem(name string, target, value sqltext.Span) error {
	word := value.To-value.From == 1
	switch name {
	case "autocommit":
		q.edits = append(q.edits, sqltext.Edit{Span: target, With: sqltext.Text(AutocommitVariable)})
		if word && q.Is(value.From, "ON", "DEFAULT") {
			q.edits = append(q.edits, sqltext.Edit{Span: value, With: sqltext.Text("1")})
		} else if word && q.Is(value.From, "OFF") {
			q.edits = append(q.edits, sqltext.Edit{Span: value, With: sqltext.Text("0")})
		}
		return q.assign(AutocommitVariable)
	case "last_insert_id", "identity":
		q.setsInsertID = true
		return nil
	case "character_set_connection":
		return q.assign("collation_connection")
	case "transaction_isolation", "tx_isolation", "transaction_read_only", "tx_read_only":
		if strings.EqualFold(q.Text(target.From), "@@"+name) {
			return wire.Unsupported("SET @@"+name+", which applies to the next transaction only", "use SET TRANSACTION")
		}
		if strings.HasSuffix(name, "isolation") {
			return q.assign(exec.IsolationVariable(q.Dialect.MariaDB))
		}
		return q.assign(exec.ReadOnlyVariable(q.Dialect.MariaDB))
	}
	if !slices.Contains(sessionVariables, name) {
		return wire.Unsupported("setting the variable '"+name+"'", "the manual's page on SQL lists those that a session may set")
	}
	restores := q.Is(value.From, "DEFAULT") || name == "timestamp" && q.HoleKind(value.From) == sqltext.IntegerHole && q.pinned(value.From) == "0"
	if word && restores && !slices.Contains(lexical, name) {
		q.plan.Defaults = append(q.plan.Defaults, name)
	}
	return q.assign(name)
}
