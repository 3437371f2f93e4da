package randstar

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var fieldPattern = regexp.MustCompile(`\b(f|f_\w+)\.(\w+)`)

// block is one aggregating SELECT, before it takes a tool's spelling.
type block struct {
	scope
	filters          []string
	groups, measures []term
}

func commas(items []string) string { return strings.Join(items, ", ") }

func where(conditions []string) string {
	if len(conditions) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(conditions, " AND ")
}

func sqlOf(terms []term) []string {
	list := make([]string, len(terms))
	for i, t := range terms {
		list[i] = t.sql
	}
	return list
}

// numbered returns the names c0, c1 and so on, by which outer queries know a block's columns.
func numbered(prefix string, count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprint(prefix, i)
	}
	return names
}

func aliased(list, names []string) string {
	items := make([]string, len(list))
	for i := range list {
		items[i] = list[i] + " AS " + names[i]
	}
	return commas(items)
}

// exposed is the select list of a sub-select that passes fields on.
func exposed(fields []field) string {
	var list []string
	for _, f := range fields {
		list = append(list, fmt.Sprintf("%s AS %s__%s", f, f.alias, f.name))
	}
	return commas(list)
}

func joinChain(root *table, joins []join) string {
	from := root.name + " f"
	for _, j := range joins {
		from += j.kind() + j.to.name + " " + j.alias() + " ON " + j.on()
	}
	return from
}

func (m *Mart) block(s scope, groups, measures int) block {
	b := block{scope: s, filters: m.filters(s)}
	for len(b.groups) < groups {
		if key := m.key(s); !slices.Contains(b.groups, key) {
			b.groups = append(b.groups, key)
		}
	}
	for range measures {
		b.measures = append(b.measures, m.measure(s))
	}
	return b
}

func (m *Mart) filters(s scope) []string {
	var filters []string
	if s.implying != nil {
		filters = append(filters, m.oneOf(s.implying[0], pick(m.Star, s.implying)))
	}
	for range pick(m.Star, []int{0, 0, 1, 1, 1, 2}) {
		filters = append(filters, m.filter(s))
	}
	return filters
}

func (b block) terms() []term { return with(b.groups, b.measures...) }

func (b block) text() string { return commas(with(sqlOf(b.terms()), b.filters...)) }

// used returns the fields that the block reads.
func (b block) used() []field {
	names := fieldPattern.FindAllString(b.text()+" f.id", -1)
	return slices.DeleteFunc(b.fields(), func(f field) bool { return !slices.Contains(names, f.String()) })
}

// needed leaves out some of the joins whose columns go unused.
func (m *Mart) needed(b block) []join {
	var joins []join
	text := b.text()
	for _, j := range slices.Backward(b.joins) {
		if strings.Contains(text, j.alias()+".") || m.chance(50) || (!j.left && m.chance(85)) {
			joins = append(joins, j)
			text += j.on()
		}
	}
	slices.Reverse(joins)
	return joins
}

// frame is a block in one tool's spelling.
type frame struct {
	with, from       string
	filters          []string
	groups, measures []string
}

func (f frame) list() []string { return with(f.groups, f.measures...) }

// selecting prints the frame up to its GROUP BY.
func (f frame) selecting(list string, groupBy []string) string {
	sql := f.with + "SELECT " + list + " FROM " + f.from + where(f.filters)
	if len(groupBy) > 0 {
		sql += " GROUP BY " + commas(groupBy)
	}
	return sql
}

// plain prints the frame with the columns c0, c1 and so on.
func (f frame) plain() string {
	return f.selecting(aliased(f.list(), numbered("c", len(f.list()))), f.groups)
}

// outside makes the frame read its fields from a sub-select that exposes them.
func (f frame) outside(from, prefix string) frame {
	rename := func(list []string) []string {
		renamed := make([]string, len(list))
		for i, sql := range list {
			renamed[i] = fieldPattern.ReplaceAllString(sql, prefix+"${1}__$2")
		}
		return renamed
	}
	return frame{f.with, from, rename(f.filters), rename(f.groups), rename(f.measures)}
}

func (m *Mart) direct(b block) frame {
	return frame{from: joinChain(b.root, m.needed(b)), filters: b.filters, groups: sqlOf(b.groups), measures: sqlOf(b.measures)}
}

// precomputed computes the keys in a sub-select, as Metabase does, so that they are plain columns outside it.
func (m *Mart) precomputed(b block) frame {
	f := m.direct(b)
	names := numbered("k", len(f.groups))
	list := exposed(b.used())
	if len(names) > 0 {
		list += ", " + aliased(f.groups, names)
	}
	return frame{groups: names, measures: f.measures}.outside("("+f.selecting(list, nil)+") AS source", "source.")
}

func (m *Mart) frame(b block) frame {
	f := m.direct(b)
	inner := "SELECT " + exposed(b.used()) + " FROM " + f.from
	switch n := m.Intn(100); {
	case n < 10:
		return f.outside("("+inner+") AS virtual_table", "")
	case n < 17:
		split := m.Intn(len(f.filters) + 1)
		inner += where(f.filters[:split])
		f.filters = f.filters[split:]
		return f.outside("(SELECT * FROM ("+inner+") AS ITBL) AS `source`", "`source`.")
	case n < 25:
		f.with = "WITH base AS (" + inner + ") "
		return f.outside("base", "base.")
	case n < 37 && b.flat != "":
		return f.outside(b.flat, "")
	case n < 45:
		return m.precomputed(b)
	case n < 53:
		f.from = b.root.name + " AS f"
		for _, j := range b.joins {
			f.from += j.kind() + "(SELECT * FROM " + j.to.name + ") AS " + j.alias() + " ON " + j.on()
		}
	case n < 58:
		return m.nested(b)
	case n < 75 && !slices.ContainsFunc(b.joins, func(j join) bool { return j.left }):
		f.from = b.root.name + " as f"
		for _, j := range b.joins {
			f.from, f.filters = j.to.name+" as "+j.alias()+", "+f.from, with([]string{j.on()}, f.filters...)
		}
	}
	return f
}

// nested puts each join in a sub-select of its own, as Power BI does.
func (m *Mart) nested(b block) frame {
	sql := "select " + exposed(fieldsOf("f", b.root)) + " from " + b.root.name + " f"
	for _, j := range b.joins {
		sql = fmt.Sprintf("select OTBL.*, %s from (%s) as OTBL%s%s as %s on OTBL.%s__%s = %[5]s.%[8]s",
			exposed(fieldsOf(j.alias(), j.to)), sql, j.kind(), j.to.name, j.alias(), j.parent, j.columns[0], j.to.key[0])
	}
	return m.direct(b).outside("("+sql+") as ITBL", "")
}
