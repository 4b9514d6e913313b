package conf

import (
	"slices"
	"strings"
)

// RuleType is how a rule maps keys to sub-tables. Zero stands for a faulty ruleType.
type RuleType uint8

// The values of ruleType.
const (
	RuleRange RuleType = iota + 1
	RuleHash
	RuleDate
)

var ruleTypeNames = []string{RuleRange: "range", RuleHash: "hash", RuleDate: "date"}

func (t RuleType) String() string { return ruleTypeNames[t] }

// KeyType is how a table's rule key is read.
type KeyType uint8

// The values of keyType.
const (
	// KeyAuto follows the column's type.
	KeyAuto KeyType = iota
	KeyNumber
	// KeyString hashes the bytes of the stored text.
	KeyString
	KeyDate
	// KeyCollated hashes alike the strings that the column's collation calls equal.
	KeyCollated
)

var keyTypeNames = []string{KeyNumber: "number", KeyString: "string", KeyDate: "date", KeyCollated: "collated"}

func (t KeyType) String() string { return keyTypeNames[t] }

// IDType is how the hub fills an AUTO_INCREMENT column.
type IDType uint8

// The values of idType.
const (
	// IDAuto follows the column's type and the rule.
	IDAuto IDType = iota
	IDSnowflake
	IDSequence
	IDBitReversed
)

var idTypeNames = []string{IDSnowflake: "snowflake", IDSequence: "sequence", IDBitReversed: "bit-reversed"}

func (t IDType) String() string { return idTypeNames[t] }

// ReadPolicy is how a read chooses among replicas.
type ReadPolicy uint8

// The values of readPolicy.
const (
	ReadRandom ReadPolicy = iota
	ReadDisable
	ReadLeastQPS
	ReadLeastGlobalQPS
	ReadLeastResponseTime
	ReadLeastBehindPrimary
)

var readPolicyNames = []string{
	ReadRandom:             "random",
	ReadDisable:            "disable",
	ReadLeastQPS:           "least_qps",
	ReadLeastGlobalQPS:     "least_global_qps",
	ReadLeastResponseTime:  "least_rt",
	ReadLeastBehindPrimary: "least_behind_primary",
}

func (p ReadPolicy) String() string { return readPolicyNames[p] }

// ParseReadPolicy finds a policy by its name, in any case.
func ParseReadPolicy(name string) (ReadPolicy, bool) {
	i := slices.Index(readPolicyNames, strings.ToLower(name))
	return ReadPolicy(max(i, 0)), i >= 0
}
