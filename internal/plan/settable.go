package plan

import (
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

// sessionVariables are those that a client may set. The hub's account on the servers may set
// others too, such as sql_log_bin, which no tenant may. Each can be read back and set again on
// another connection, and leaves nothing behind once it has its default.
var sessionVariables = strings.Fields(`alter_algorithm analyze_max_length analyze_sample_percentage aria_sort_buffer_size
	auto_increment_increment auto_increment_offset big_tables block_encryption_mode bulk_insert_buffer_size character_set_client
	character_set_results check_constraint_checks collation_connection collation_database collation_server
	cte_max_recursion_depth default_regex_flags default_storage_engine default_tmp_storage_engine default_week_format
	div_precision_increment end_markers_in_json eq_range_index_dive_limit expensive_subquery_limit explain_format
	explain_json_format_version explicit_defaults_for_timestamp foreign_key_checks group_concat_max_len histogram_size
	histogram_type in_predicate_conversion_threshold information_schema_stats_expiry innodb_ft_enable_stopword
	innodb_lock_wait_timeout innodb_parallel_read_threads innodb_snapshot_isolation innodb_strict_mode innodb_table_locks
	interactive_timeout join_buffer_size join_buffer_space_limit join_cache_level lc_messages lc_time_names lock_wait_timeout
	long_query_time low_priority_updates max_error_count max_execution_time max_heap_table_size max_join_size
	max_length_for_sort_data max_points_in_geometry max_recursive_iterations max_rowid_filter_size max_seeks_for_key
	max_sort_length max_sp_recursion_depth max_statement_time min_examined_row_limit mrr_buffer_size myisam_sort_buffer_size
	net_read_timeout net_retry_count net_write_timeout note_verbosity old_alter_table optimizer_extra_pruning_depth
	optimizer_max_sel_arg_weight optimizer_max_sel_args optimizer_max_subgraph_pairs optimizer_prune_level
	optimizer_search_depth optimizer_selectivity_sampling_limit optimizer_switch optimizer_use_condition_selectivity
	preload_buffer_size print_identified_with_as_hex profiling profiling_history_size query_alloc_block_size query_cache_type
	range_alloc_block_size range_optimizer_max_mem_size read_buffer_size read_rnd_buffer_size rowid_merge_buff_size
	session_track_gtids session_track_schema session_track_state_change session_track_system_variables
	session_track_transaction_info set_operation_buffer_size show_create_table_skip_secondary_engine
	show_create_table_verbosity show_gipk_in_create_table_and_information_schema sort_buffer_size sql_auto_is_null
	sql_big_selects sql_buffer_result sql_mode sql_notes sql_quote_show_create sql_safe_updates sql_select_limit
	sql_warnings standard_compliant_cte terminology_use_previous time_zone timestamp tmp_disk_table_size tmp_table_size
	unique_checks updatable_views_with_limit use_secondary_engine use_stat_tables wait_timeout windowing_use_high_precision
	wsrep_sync_wait`)

// aliases are variables that are read back under the name of another, which implies them.
var aliases = map[string]string{
	"character_set_connection": "collation_connection", "character_set_database": "collation_database",
	"character_set_server": "collation_server", "storage_engine": "default_storage_engine",
	"tmp_memory_table_size": "tmp_table_size", "log_slow_query_time": "long_query_time",
}

// privilegedPrefixes start the variables for which an ordinary account lacks the privilege.
var privilegedPrefixes = strings.Fields(`binlog_ character_set_filesystem debug enforce_storage_engine gtid_ immediate_server_version
	log_ original_ pseudo_ server_id skip_ slow_query_log sql_log_ sql_require_primary_key sql_slave_skip_counter wsrep_`)

// unsettable is the error for a variable that is not among sessionVariables.
func (p *planner) unsettable(name string) error {
	var verdict error
	if node := p.anyNode(); node != nil && isASCII(name) {
		_ = node.Server.Control(p.Context, func(conn *backend.Conn) error { // without a server there is no verdict
			_, verdict = conn.Describe([]byte("SELECT @@session." + sqltext.QuoteName(name)))
			return nil
		})
	}
	switch code := wire.Code(verdict); {
	case code == mysql.ER_UNKNOWN_SYSTEM_VARIABLE:
		return verdict
	case code == mysql.ER_INCORRECT_GLOBAL_LOCAL_VAR:
		return wire.Errorf(mysql.ER_GLOBAL_VARIABLE, "Variable '%s' is a GLOBAL variable and should be set with SET GLOBAL", name)
	case slices.ContainsFunc(privilegedPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }):
		return wire.Denied("SUPER or SESSION_VARIABLES_ADMIN")
	}
	return wire.Unsupported("setting the variable '"+name+"'", "leave it at the server's default")
}

// isAmong reports whether a value is one word or literal, out of those given.
func (p *planner) isAmong(value sqltext.Span, words ...string) bool {
	if value.To != value.From+1 || p.HoleKind(value.From) == sqltext.ParamHole || p.Kind(value.From) == sqltext.Variable {
		return false
	}
	text := p.Name(value.From)
	if p.Kind(value.From) == sqltext.Literal {
		text = p.pinned(value.From)
	}
	return slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(word, text) })
}

var varying = strings.Fields(`. { for timestamp last_insert_id identity current_user current_date current_time current_timestamp
	localtime localtimestamp utc_date utc_time utc_timestamp`)

// isConstantSet reports whether a SET gives the same variables the same values whenever it runs
// under the same settings.
func (p *planner) isConstantSet() bool {
	for i := range p.Tokens {
		name := strings.ToLower(p.Name(i))
		if p.Kind(i) == sqltext.Variable {
			var global bool
			if name, global = p.variable(i); global || p.isUserVariable(i) || !p.Is(i+1, "=") && name != "sql_mode" {
				return false
			}
		}
		if p.Is(i, "(") && !p.Is(i-1, "CONCAT", "REPLACE") || p.HoleKind(i) == sqltext.ParamHole || slices.Contains(varying, name) {
			return false
		}
	}
	return true
}
