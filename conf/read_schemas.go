package conf

// keyTypes has the other spellings found in existing files too.
var keyTypes = map[string]KeyType{
	"number": KeyNumber, "numeric": KeyNumber, "int": KeyNumber, "bigint": KeyNumber,
	"string": KeyString, "varchar": KeyString,
	"date": KeyDate, "datetime": KeyDate,
	"collated": KeyCollated,
}

var uniqueKeysAreLocal = map[string]bool{"global": false, "local": true}

func readSchema(e *element) Schema {
	return Schema{
		Pos:       e.Pos,
		Name:      e.attribute("name").required(),
		ProxyNode: e.attribute("proxyDataBase").text(),
		Blacklist: e.attribute("blacklistSql").sql(),
		Tables:    readEach(e.all("table"), readTable),
	}
}

func readTable(e *element) Table {
	table := Table{
		Pos:       e.Pos,
		Name:      e.attribute("name").required(),
		CreateSQL: e.attribute("createSql").sql(),
		IDType:    IDType(e.attribute("idType").oneOf(idTypeNames)),
		Global:    e.attribute("global").boolean(false),
	}
	ruleKey, rule := e.attribute("ruleKey"), e.attribute("rule")
	keyType, uniqueKeys := e.attribute("keyType"), e.attribute("uniqueKeys")
	if table.Global {
		for _, f := range []field{ruleKey, rule, keyType, uniqueKeys} {
			if !f.empty() {
				f.failf("is for sharded tables; a global table is whole in every node database")
			}
		}
		return table
	}
	table.RuleKey, table.Rule = ruleKey.required(), rule.required()
	table.KeyType = choose(keyType, keyTypes, KeyAuto)
	table.LocalUniqueKeys = choose(uniqueKeys, uniqueKeysAreLocal, false)
	return table
}

func readRule(e *element) Rule {
	ruleType, maxLen := e.attribute("ruleType"), e.attribute("maxLen")
	ruleType.required()
	rule := Rule{
		Pos:    e.Pos,
		Name:   e.attribute("name").required(),
		Type:   RuleType(ruleType.oneOf(ruleTypeNames)),
		Format: e.attribute("format").text(),
		Retain: e.attribute("retain").text(),
		Shards: readEach(e.all("shard"), readShard),
	}
	if rule.Type == RuleHash {
		rule.MaxLen = maxLen.positive(DefaultMaxLen)
	}
	return rule
}

func readShard(e *element) Shard {
	return Shard{
		Pos:      e.Pos,
		Node:     e.attribute("nodeDataBase").required(),
		RowLimit: e.attribute("rowLimit").text(),
		Between:  e.attribute("between").text(),
	}
}
