package randstar

import (
	"fmt"
	"slices"
	"strings"
)

// field is a column under its table's alias. The fact table is f, and a dimension is named for its path: f_store_region.
type field struct {
	column
	alias string
}

func (f field) String() string { return f.alias + "." + f.name }

// in puts the field in place of each § of a pattern.
func (f field) in(pattern string) string { return strings.ReplaceAll(pattern, "§", f.String()) }

type join struct {
	link
	parent string
	left   bool
}

func (j join) alias() string { return j.parent + "_" + j.role }

func (j join) kind() string {
	if j.left {
		return " LEFT JOIN "
	}
	return " JOIN "
}

func (j join) on() string {
	return fmt.Sprintf("%s.%s = %s.%s", j.parent, j.columns[0], j.alias(), j.to.key[0])
}

// scope is what a view can answer, and so what a query draws its parts from.
type scope struct {
	root  *table
	joins []join
	flat  string // a plain view of these joins, or ""
	keys  []field
	time  field
	grain grain
	// implying holds the view's filter, then conditions that imply it. beside holds some that nearly do.
	implying, beside                   []string
	sums, extremes, distincts, spreads []field
	stored                             []term // measures of expressions
}

func fieldsOf(alias string, t *table) []field {
	var fields []field
	for _, c := range t.columns {
		fields = append(fields, field{c, alias})
	}
	return fields
}

func (s scope) fields() []field {
	fields := fieldsOf("f", s.root)
	for _, j := range s.joins {
		fields = append(fields, fieldsOf(j.alias(), j.to)...)
	}
	return fields
}

func (s scope) field(name string) field { return field{s.root.column(name), "f"} }

func (s scope) amounts() []field {
	return []field{s.field("qty"), s.field("units"), s.field("price"), s.field("cost"), s.field("ratio")}
}

// attributes returns the fields that are worth grouping by.
func (s scope) attributes() []field {
	return slices.DeleteFunc(s.fields(), func(f field) bool {
		return f.alias == "f" && !slices.Contains([]string{"store_id", "depot_id", "code", "channel", "note", "qty"}, f.name)
	})
}

func (s scope) joined(alias string) bool {
	return slices.ContainsFunc(s.joins, func(j join) bool { return j.alias() == alias })
}

func (s scope) groupsBy(name string) bool {
	return slices.ContainsFunc(s.keys, func(f field) bool { return f.String() == name })
}

// with adds to a list that other scopes may share.
func with[T any](list []T, more ...T) []T { return slices.Concat(list, more) }

func (m *Mart) drawScope() scope {
	s := scope{root: m.facts[min(len(m.views), 1)]}
	for _, l := range some(m.Star, s.root.links, 45) {
		j := join{l, "f", m.chance(45)}
		s.joins = append(s.joins, j)
		for _, l := range some(m.Star, l.to.links, 45) {
			s.joins = append(s.joins, join{l, j.alias(), m.chance(45)})
		}
	}
	if len(m.views) < 2 {
		s.keys = []field{s.field("store_id")} // where the two fact tables meet
	}
	for range 2 + m.Intn(3) {
		if key := pick(m.Star, s.attributes()); !s.groupsBy(key.String()) {
			s.keys = append(s.keys, key)
		}
	}
	s.time = s.field(m.oneOf("sold_on", "sold_at", "sold_at", "paid_at"))
	s.grain = pick(m.Star, []grain{instant, hour, day, day, day, day, month, month, month, month, quarter, week, always})
	amounts := s.amounts()
	s.sums = append(some(m.Star, amounts, 60), pick(m.Star, amounts))
	s.extremes = []field{pick(m.Star, amounts), pick(m.Star, s.fields())}
	s.distincts = some(m.Star, []field{pick(m.Star, s.fields()), pick(m.Star, s.attributes())}, 50)
	s.spreads = some(m.Star, amounts, 20)
	for range m.Intn(3) {
		s.stored = append(s.stored, m.storedMeasure(s))
	}
	if len(m.views) >= 2 && m.chance(40) {
		m.drawFilter(&s)
	}
	return s
}

func (m *Mart) drawFilter(s *scope) {
	type filter struct {
		column           string
		implying, beside []string
	}
	f := pick(m.Star, []filter{
		{"qty", []string{"§ > 1", "§ >= 2", "§ > 3", "§ BETWEEN 2 AND 5", "§ IN (2, 7)", "(§ = 3 OR § > 5)", "NOT (§ <= 1)", "1.5 < §"},
			[]string{"§ >= 1", "§ > 0.5", "(§ > 1 OR § IS NULL)", "§ IN (1, 2)", "§ <> 1"}},
		{"channel", []string{"§ IN ('web', 'shop')", "§ = 'web'", "§ IN ('SHOP', 'web')", "(§ = 'shop' OR § = 'web')"},
			[]string{"§ <> 'web'", "§ >= 'mail'", "§ > 1", "§ IN ('web', 'mail')"}},
		{"note", []string{"§ <> 'ash'", "§ = 'birch'", "§ NOT IN ('ash', 'cedar')", "§ > 'b'"},
			[]string{"§ = 'ASH'", "§ = 'ash '", "§ <> 'Ash'", "(§ <> 'ash' OR § IS NULL)", "§ LIKE 'a%'"}},
		{"depot_id", []string{"§ IS NOT NULL", "§ > 2", "§ <> 3", "§ IN (1, 2, NULL)"}, []string{"NOT (§ <=> 3)", "COALESCE(§, 9) > 2"}},
		{s.time.name, []string{"§ >= '2024-01-01'", "§ >= '2024-03-01'", "YEAR(§) = 2024", "DATE(§) > '2023-12-31'"},
			[]string{"§ > '2023-12-31'", "§ > '2023-12-31 23:59:59'", "YEAR(§) >= 2023"}},
	})
	subject := s.field(f.column)
	for _, pattern := range f.implying {
		s.implying = append(s.implying, subject.in(pattern))
	}
	for _, pattern := range f.beside {
		s.beside = append(s.beside, subject.in(pattern))
	}
	if !subject.isTime() && !s.groupsBy(subject.String()) && m.chance(85) {
		s.keys = append(s.keys, subject)
	}
}

func (m *Mart) defineView(number int) {
	s := m.drawScope()
	var keys, list []string
	for _, key := range s.keys {
		keys = append(keys, key.String())
	}
	if s.grain != always {
		keys = append(keys, s.time.in(pick(m.Star, buckets(s.grain))))
	}
	list = slices.Clone(keys)
	measure := func(fields []field, patterns ...string) {
		for _, f := range fields {
			list = append(list, f.in(pick(m.Star, patterns)))
		}
	}
	measure(s.sums, "SUM(§)", "SUM(§)", "AVG(§)")
	measure(s.extremes, "MIN(§)")
	measure(s.extremes, "MAX(§)")
	measure(s.distincts, "COUNT(DISTINCT §)")
	measure(s.spreads, "STDDEV_POP(§)", "VAR_SAMP(§)")
	for _, t := range s.stored {
		list = append(list, t.sql)
	}
	for i := range list {
		list[i] += fmt.Sprint(" AS o", i)
	}
	from := joinChain(s.root, s.joins)
	s.flat = fmt.Sprint("flat", number)
	m.Definitions = append(m.Definitions,
		fmt.Sprintf("CREATE MATERIALIZED VIEW v%d AS SELECT %s FROM %s%s GROUP BY %s",
			number, commas(list), from, where(s.implying[:min(1, len(s.implying))]), commas(keys)),
		fmt.Sprintf("CREATE VIEW %s AS SELECT %s FROM %s", s.flat, exposed(s.fields()), from))
	m.views = append(m.views, s)
}

// widen adds what the view reaches without storing it: dimensions behind its keys, and joins that go unused.
func (m *Mart) widen(s scope) scope {
	reach := func(parent string, links []link) {
		for _, l := range links {
			j := join{l, parent, m.chance(50)}
			switch grouped := s.groupsBy(parent + "." + l.columns[0]); {
			case grouped && m.chance(50):
				s.keys = with(s.keys, fieldsOf(j.alias(), l.to)...)
			case m.chance(12):
				j.left = m.chance(80)
			default:
				continue
			}
			if !s.joined(j.alias()) {
				s.joins, s.flat = with(s.joins, j), ""
			}
		}
	}
	reach("f", s.root.links)
	for _, j := range s.joins {
		reach(j.alias(), j.to.links)
		if s.groupsBy(j.alias()+".city") && m.Hierarchies != nil {
			s.keys = with(s.keys, field{j.to.column("state"), j.alias()})
		}
	}
	return s
}

// miss changes one thing, after which the view may no longer answer.
func (m *Mart) miss(s scope) scope {
	switch m.Intn(6) {
	case 0:
		s.keys = []field{pick(m.Star, s.keys), pick(m.Star, s.fields())}
	case 1:
		s.grain = pick(m.Star, []grain{instant, hour, day, week})
	case 2:
		s.time, s.grain = s.field(m.oneOf("sold_on", "sold_at", "paid_at")), day
	case 3:
		s.sums, s.distincts, s.spreads = s.amounts(), s.attributes(), s.amounts()
	default:
		if s.beside != nil {
			s.implying = s.beside
		} else if len(s.joins) > 0 {
			s.joins, s.flat = slices.Clone(s.joins), ""
			j := &s.joins[m.Intn(len(s.joins))]
			j.left = !j.left
		}
	}
	return s
}
