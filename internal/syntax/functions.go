package syntax

import (
	"slices"
	"strings"

	"myhub/internal/sqltext"
)

// Effect is what calling a function involves, beyond its arguments.
type Effect uint8

const (
	// Stored is any function that the server does not have built in.
	Stored Effect = iota
	Pure
	// Clock reads the time at which the statement began.
	Clock
	// Volatile may give another result at each call.
	Volatile
	// Session reads or changes something of the connection's.
	Session
	// Forbidden reaches the server's files or its administration.
	Forbidden
)

const pureFunctions = `abs acos adddate addtime aes_decrypt aes_encrypt ascii asin atan atan2 avg bin bit_and bit_count
	bit_length bit_or bit_xor cast ceil ceiling char char_length character_length charset coalesce coercibility collation compress
	concat concat_ws conv convert convert_tz cos cot count crc32 cume_dist date date_add date_format date_sub datediff day
	dayname dayofmonth dayofweek dayofyear degrees dense_rank elt exp export_set extract extractvalue field find_in_set
	first_value floor format from_base64 from_days from_unixtime geometrycollection get_format greatest group_concat hex
	hour if ifnull inet6_aton inet6_ntoa inet_aton inet_ntoa insert instr interval is_ipv4 is_ipv4_compat is_ipv4_mapped is_ipv6
	isnull json_array json_array_append json_array_insert json_arrayagg json_contains json_contains_path json_depth
	json_extract json_insert json_keys json_length json_merge json_merge_patch json_merge_preserve json_object
	json_objectagg json_overlaps json_pretty json_quote json_remove json_replace json_search json_set json_type
	json_unquote json_valid json_value lag last_day last_value lcase lead least left length linestring ln locate log log10
	log2 lower lpad ltrim make_set makedate maketime max mbrcontains mbrdisjoint mbrequals mbrintersects mbroverlaps
	mbrtouches mbrwithin md5 microsecond mid min minute mod month monthname multilinestring
	multipoint multipolygon name_const nth_value ntile nullif oct octet_length ord percent_rank period_add period_diff pi
	point polygon position pow power quarter quote radians rank regexp_instr regexp_replace regexp_substr repeat replace
	reverse right round row_number rpad rtrim sec_to_time second sha sha1 sha2 sign sin soundex space sqrt std stddev
	stddev_pop stddev_samp str_to_date strcmp subdate substr substring substring_index subtime sum tan time time_format
	time_to_sec timediff timestamp timestampadd timestampdiff to_base64 to_days to_seconds trim truncate ucase uncompress
	uncompressed_length unhex updatexml upper var_pop var_samp variance version week weekday weekofyear weight_string year
	yearweek`

const pureOnMySQL = `any_value bin_to_uuid current_role format_bytes format_pico_time geomcollection grouping gtid_subset gtid_subtract
	icu_version is_uuid json_schema_valid json_schema_validation_report json_storage_free json_storage_size mbrcoveredby
	mbrcovers regexp_like statement_digest statement_digest_text string_to_vector uuid_to_bin validate_password_strength
	vector_dim vector_to_string`

const pureOnMariaDB = `add_months area asbinary astext aswkb aswkt boundary buffer centroid chr column_check column_exists
	column_json column_list contains convexhull crc32c crosses current_role decode decode_oracle dimension disjoint encode endpoint
	envelope equals exteriorring geometryfromtext geometryfromwkb geometryn geometrytype geomfromtext geomfromwkb glength
	interiorringn intersects isclosed isempty isring issimple json_compact json_detailed json_equals json_exists json_loose
	json_normalize json_query lengthb linefromtext natural_sort_key numgeometries numinteriorrings numpoints nvl nvl2
	old_password overlaps password pointfromtext pointn pointonsurface polyfromtext polygonfromtext sformat srid
	startpoint to_char touches within x y`

const pureOnMariaDB11 = `format_bytes format_pico_time json_array_intersect json_key_value json_object_filter_keys
	json_object_to_array json_schema_valid kdf vec_distance vec_distance_cosine vec_distance_euclidean vec_fromtext vec_totext`

var effects = func() (all [3]map[string]Effect) {
	for i, own := range []string{pureOnMySQL, pureOnMariaDB, pureOnMariaDB + " " + pureOnMariaDB11} {
		all[i] = map[string]Effect{}
		for effect, names := range map[Effect]string{
			Pure: pureFunctions + " " + own,
			Clock: `curdate current_date current_time current_timestamp curtime localtime localtimestamp now unix_timestamp
				utc_date utc_time utc_timestamp`,
			Volatile: `benchmark rand random_bytes sleep sysdate uuid uuid_short`,
			Session: `connection_id current_user database found_rows get_lock is_free_lock is_used_lock last_insert_id
				release_all_locks release_lock row_count schema session_user system_user user`,
			Forbidden: `binlog_gtid_pos des_decrypt des_encrypt load_file master_gtid_wait master_pos_wait roles_graphml
				source_pos_wait wait_for_executed_gtid_set`,
		} {
			for name := range strings.FieldsSeq(names) {
				all[i][name] = effect
			}
		}
		if i > 0 {
			for name := range strings.FieldsSeq("encrypt lastval nextval rownum setval sys_guid uuid_v4 uuid_v7") {
				all[i][name] = Volatile
			}
		}
	}
	return all
}()

// spaceSensitive functions are taken for stored ones if a space comes before their parenthesis.
var spaceSensitive = strings.Fields(`adddate bit_and bit_or bit_xor cast count curdate curtime date_add date_sub extract
	group_concat max mid min now position session_user std stddev stddev_pop stddev_samp subdate substr substring sum sysdate
	system_user trim var_pop var_samp variance`)

// EffectAt classifies the unqualified function whose name is the given token.
func EffectAt(s *sqltext.Source, token int) Effect {
	name, known := strings.ToLower(s.Name(token)), effects[0]
	if s.Dialect.MariaDB && s.Dialect.Version >= 110000 {
		known = effects[2]
	} else if s.Dialect.MariaDB {
		known = effects[1]
	}
	apart := s.Kind(token) == sqltext.QuotedName || s.Is(token+1, "(") && s.Spaced(token+1) && !s.Dialect.Mode.Has(sqltext.IgnoreSpace)
	switch {
	case apart && slices.Contains(spaceSensitive, name):
		return Stored
	case strings.HasPrefix(name, "st_") && slices.Contains(spatialFunctions, name[len("st_"):]):
		return Pure
	}
	return known[name]
}

var spatialFunctions = strings.Fields(`area asbinary asgeojson astext aswkb aswkt boundary buffer buffer_strategy centroid collect
	contains convexhull crosses difference dimension disjoint distance distance_sphere endpoint envelope equals exteriorring
	frechetdistance geohash geomcollfromtext geomcollfromwkb geometrycollectionfromtext geometrycollectionfromwkb
	geometryfromtext geometryfromwkb geometryn geometrytype geomfromgeojson geomfromtext geomfromwkb hausdorffdistance
	interiorringn intersection intersects isclosed isempty isring issimple isvalid latfromgeohash latitude length linefromtext
	linefromwkb lineinterpolatepoint lineinterpolatepoints linestringfromtext linestringfromwkb longfromgeohash longitude
	makeenvelope mlinefromtext mlinefromwkb mpointfromtext mpointfromwkb mpolyfromtext mpolyfromwkb multilinestringfromtext
	multilinestringfromwkb multipointfromtext multipointfromwkb multipolygonfromtext multipolygonfromwkb numgeometries
	numinteriorring numinteriorrings numpoints overlaps pointatdistance pointfromgeohash pointfromtext pointfromwkb pointn
	pointonsurface polyfromtext polyfromwkb polygonfromtext polygonfromwkb relate simplify srid startpoint swapxy
	symdifference touches transform union validate within x y`)
