package schema

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"myhub/internal/backend"
	"myhub/internal/sqltext"
)

// An Inspection is a table on which no DDL can run, through any hub.
type Inspection struct {
	// Definition is known even while the table is disputed. It is nil if the parts store rows differently.
	Definition *Definition
	// Spare is a connection to the keeper's server, for temporary tables.
	Spare *backend.Conn
	// Differences say how parts depart from the definition that most have.
	Differences []string

	*changer
	usual traits
}

// Inspect reads the definition of every part, and then runs work.
func (t *Table) Inspect(borrower *backend.Borrower, work func(*Inspection) error) error {
	return t.change(Change{Borrower: borrower}, func(c *changer) error {
		in := &Inspection{changer: c, Spare: c.spare}
		if err := in.compareParts(); err != nil {
			return err
		}
		return work(in)
	})
}

// A trait is one thing that a definition says, such as a column's type.
type trait struct {
	text string
	// vital is set if rows cannot be compared or moved between tables that differ in it.
	vital bool
}

// traits are by what they describe.
type traits map[string]trait

func (in *Inspection) compareParts() error {
	type variant struct {
		traits
		first *reading
		parts []int
	}
	var variants []*variant
	for i, part := range in.Parts {
		if err := in.Missing(i); err != nil {
			return err
		}
		r, has, err := in.traitsOf(part)
		if isAbsent(err) {
			return in.goneFault(i)
		} else if err != nil {
			return err
		}
		at := slices.IndexFunc(variants, func(v *variant) bool { return maps.Equal(v.traits, has) })
		if at < 0 {
			at, variants = len(variants), append(variants, &variant{traits: has, first: r})
		}
		variants[at].parts = append(variants[at].parts, i)
	}
	usual := slices.MaxFunc(variants, func(a, b *variant) int { return len(a.parts) - len(b.parts) })
	alike := true
	for _, v := range variants {
		how, vital := v.against(usual.traits)
		alike = alike && !vital
		for _, part := range v.parts {
			if how != "" {
				in.Differences = append(in.Differences, fmt.Sprintf("%s against %s: %s", in.Parts[part].Label(), in.Parts[usual.parts[0]].Label(), how))
			}
		}
	}
	if in.usual = usual.traits; !alike {
		return nil
	}
	in.publish(variants[0].first)
	a := in.answer.Load()
	if a == nil {
		return in.unusable("its definition is changing; try again")
	}
	in.Definition = a.definition
	return a.err
}

// Label names a part for the operator, by its node database.
func (p Part) Label() string { return p.Node.Name + "." + p.Name }

// Namesake finds the table in the proxyDataBase that has a sharded table's own name. If its rows
// would not fit the sub-tables, unlike says why.
func (in *Inspection) Namesake() (part *Part, unlike string, err error) {
	home := in.Schema.Home
	if home == nil || in.Rule == nil {
		return nil, "", nil
	}
	part = &Part{Node: home, Name: in.Name, Quoted: home.Table(in.Name)}
	r, has, err := in.traitsOf(*part)
	if isAbsent(err) || err == nil && r.definition.View {
		return nil, "", nil
	}
	if how, vital := has.against(in.usual); vital {
		unlike = how
	}
	return part, unlike, err
}

func (in *Inspection) traitsOf(part Part) (*reading, traits, error) {
	s := in.Schema.catalog.nodes[part.Node].server
	r, created, err := s.readWithText(in.ctx, part.Quoted)
	if err != nil || created.view {
		return r, traits{"the table": {text: "a view", vital: true}}, err
	}
	has, names := traits{}, []string{}
	for _, c := range r.definition.Columns {
		names = append(names, sqltext.QuoteName(c.Name))
		has.addColumn(c)
	}
	has["the order of columns"] = trait{text: strings.Join(names, ", ")}
	for _, index := range r.definition.Indexes {
		has.addIndex(index, strings.TrimPrefix(index.Name, part.Name+"_"), names)
	}
	statement, err := parseCreate(created.text, "", s.dialect())
	if err == nil {
		has.addClauses(statement)
	}
	return r, has, err
}

func (has traits) addColumn(c Column) {
	name, kind := sqltext.QuoteName(c.Name), c.TypeSQL()
	if c.Class() == Integer || c.Class() == Year { // servers differ in whether they print the width
		kind = c.typeName() + strings.TrimPrefix(c.Type[strings.LastIndexByte(c.Type, ')')+1:], c.typeName())
	}
	has["column "+name] = trait{text: kind + wordIf(!c.Nullable, " NOT NULL") + wordIf(c.Generated, " GENERATED"), vital: true}
	text := wordIf(c.DefaultKind == Literal, " "+sqltext.QuoteString(c.Default)) + wordIf(c.DefaultKind == Expression, " "+c.Default) +
		wordIf(c.AutoIncrement, " AUTO_INCREMENT") + wordIf(c.OnUpdate, " ON UPDATE CURRENT_TIMESTAMP") + wordIf(c.Invisible, " INVISIBLE")
	if text != "" {
		has["the default of "+name] = trait{text: text[1:]}
	}
}

func (has traits) addIndex(index Index, name string, columns []string) {
	parts := make([]string, len(index.Parts))
	for i, part := range index.Parts {
		if parts[i] = "an expression"; part.Column >= 0 {
			parts[i] = columns[part.Column] + wordIf(part.Prefix > 0, fmt.Sprintf("(%d)", part.Prefix))
		}
	}
	text := wordIf(index.Unique, "UNIQUE ") + "(" + strings.Join(parts, ", ") + ")" + wordIf(!index.Plain, ", not a B-tree")
	has["key "+sqltext.QuoteName(name)] = trait{text: text, vital: index.Unique}
}

// addClauses takes what only the text tells. Constraints go without their names, which differ.
func (has traits) addClauses(c *createStatement) {
	for _, item := range c.items {
		if c.Is(item.From, "CONSTRAINT") {
			has["the constraint "+c.sql(sqltext.Span{From: item.From + 2, To: item.To})] = trait{text: "there"}
			continue
		}
		for _, keyword := range []string{"AS", "CHECK"} {
			if at := c.FindKeyword(item, keyword); c.Kind(item.From) == sqltext.QuotedName && at < item.To && c.Is(at+1, "(") {
				text := c.sql(sqltext.Span{From: at + 1, To: c.Closing(at+1) + 1})
				has["the "+keyword+" clause of "+c.Text(item.From)] = trait{text: text, vital: keyword == "AS"}
			}
		}
	}
	if engine, found := c.option("ENGINE"); found {
		has["the engine"] = trait{text: c.Text(engine.To - 1), vital: true}
	}
}

func wordIf(condition bool, word string) string {
	if condition {
		return word
	}
	return ""
}

// against describes every trait that differs from the usual ones.
func (has traits) against(usual traits) (how string, vital bool) {
	all := maps.Clone(usual)
	maps.Copy(all, has)
	var differences []string
	for _, what := range slices.Sorted(maps.Keys(all)) {
		if mine, theirs := has[what], usual[what]; mine != theirs {
			differences = append(differences, fmt.Sprintf("%s is %s, not %s", what, cmp.Or(mine.text, "absent"), cmp.Or(theirs.text, "absent")))
			vital = vital || mine.vital || theirs.vital
		}
	}
	return strings.Join(differences, "; "), vital
}
