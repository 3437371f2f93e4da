package randstar

import (
	"fmt"
	"slices"
	"strings"
)

// Query is a SELECT in a BI tool's shape. Whatever it limits or numbers, it first puts in a total order.
type Query struct {
	SQL     string
	Shape   string
	Ordered bool    // its rows have one right order
	Slack   []Slack // of each column
}

// Ungrouped is the one shape that aggregates nothing.
const Ungrouped = "detail"

func slackOf(terms []term, exact int) []Slack {
	slack := make([]Slack, len(terms)+exact)
	for i, t := range terms {
		slack[i] = t.Slack
	}
	return slack
}

// Query draws a query. Most are drawn from what one of the views can answer, and some just miss that.
func (m *Mart) Query() Query {
	s := m.widen(pick(m.Star, m.views))
	if m.chance(15) {
		s = m.miss(s)
	}
	shapes := []struct {
		name   string
		weight int
		draw   func(scope) Query
	}{
		{"chart", 45, m.chart}, {"values", 7, m.values}, {"window", 9, m.window}, {"rollup", 6, m.rollup}, {"top-n", 6, m.topN},
		{"set", 7, m.set}, {"two facts", 4, m.twoFacts}, {"regrouped", 7, m.regrouped}, {"share", 4, m.share},
		{"derived dimension", 3, m.derivedDimension}, {Ungrouped, 2, m.detailRows},
	}
	for n, i := m.Intn(100), 0; ; i++ {
		if n -= shapes[i].weight; n < 0 {
			q := shapes[i].draw(s)
			q.Shape = shapes[i].name
			return q
		}
	}
}

func (m *Mart) directed(names []string) []string {
	order := make([]string, len(names))
	for i, name := range names {
		order[i] = name + m.oneOf("", " ASC", " DESC")
	}
	return order
}

func (m *Mart) limit() string { return m.oneOf("", "", " LIMIT 3", " LIMIT 2000", " LIMIT 4 OFFSET 1") }

func (m *Mart) chart(s scope) Query {
	b := m.block(s, pick(m.Star, []int{0, 1, 1, 1, 2, 2, 3}), 1+m.Intn(3))
	having, rank := m.additive(s), m.additive(s)
	q, keys, shown := Query{Slack: slackOf(b.terms(), 0)}, len(b.groups), len(b.terms())
	b.measures = append(b.measures, having, rank)
	f := m.frame(b)
	list, names := f.list()[:shown], numbered(m.oneOf("c", "m"), shown)
	selected, refs := aliased(list, names), list
	switch m.Intn(5) {
	case 0:
		selected = commas(list)
	case 1:
		refs = names
	case 2:
		refs = ints(1, shown)
	case 3:
		for i := range names {
			names[i] = "`sales." + names[i] + "`"
		}
		selected, refs = strings.ReplaceAll(aliased(list, names), " AS `", " `"), ints(1, shown)
	}
	q.SQL = m.oneOf("", "", "", "-- Metabase:: userID: 1 queryType: MBQL\n") + f.selecting(selected, refs[:keys])
	if m.chance(18) {
		q.SQL += " HAVING " + m.oneOf("(COUNT(1) > 0)", "COUNT(*) > 2", f.list()[shown]+" > 3")
	}
	if q.Ordered = keys > 0 && m.chance(60); q.Ordered {
		order := m.directed(refs[:keys])
		switch n := m.Intn(10); {
		case n < 2 && !q.Slack[keys].Digits:
			order = with([]string{refs[keys] + " DESC"}, order...)
		case n == 2:
			order = with([]string{f.list()[shown+1] + " DESC"}, order...)
		case n == 3 && !strings.ContainsAny(list[0], "( "):
			order = with([]string{"ISNULL(" + list[0] + ") ASC"}, order...)
		}
		q.SQL += " ORDER BY " + commas(order) + m.limit()
	}
	return q
}

// values fills a drop-down, or counts its entries.
func (m *Mart) values(s scope) Query {
	b := m.block(s, 1+m.Intn(2), 0)
	f := m.frame(b)
	names := numbered("c", len(b.groups))
	sql := f.plain()
	if m.chance(60) {
		sql = f.selecting("DISTINCT "+aliased(f.groups, names), nil)
	}
	if m.chance(20) {
		return Query{SQL: "select count(*) from (" + sql + ") as init", Slack: slackOf(nil, 1)}
	}
	return Query{SQL: sql + " ORDER BY " + commas(m.directed(names)) + m.limit(), Ordered: true, Slack: slackOf(b.groups, 0)}
}

func (m *Mart) window(s scope) Query {
	b := m.block(s, 1+m.Intn(2), 0)
	b.measures = []term{m.additive(s)}
	f := m.precomputed(b)
	keys, value := f.groups, "("+f.measures[0]+")"
	inline := m.chance(50)
	if !inline {
		keys, value = numbered("c", len(keys)), fmt.Sprint("c", len(keys))
	}
	order := "ORDER BY " + commas(m.directed(keys))
	if len(keys) > 1 && m.chance(50) {
		order = "PARTITION BY " + keys[0] + " ORDER BY " + keys[1]
	}
	var calls []string
	for range 1 + m.Intn(2) {
		calls = append(calls, strings.NewReplacer("§", value, "¶", order).Replace(m.oneOf(
			"SUM(§) OVER (¶ ROWS UNBOUNDED PRECEDING)", "SUM(§) OVER (¶)", "§ / SUM(§) OVER ()", "AVG(§) OVER (¶ ROWS BETWEEN 2 PRECEDING AND CURRENT ROW)",
			"§ - LAG(§) OVER (¶)", "LEAD(§, 1, 0) OVER (¶)", "ROW_NUMBER() OVER (¶)", "RANK() OVER (ORDER BY § DESC)", "DENSE_RANK() OVER (ORDER BY §)",
			"NTILE(3) OVER (¶)", "FIRST_VALUE(§) OVER (¶)", "MAX(§) OVER (PARTITION BY "+keys[0]+")", "COUNT(*) OVER ()", "PERCENT_RANK() OVER (ORDER BY §)",
			"CUME_DIST() OVER (¶)", "COUNT(*) OVER (ORDER BY § RANGE BETWEEN 2 PRECEDING AND 1 FOLLOWING)")))
	}
	list := commas(with(keys, value)) + ", " + aliased(calls, numbered("w", len(calls)))
	q := Query{SQL: f.selecting(list, keys), Slack: slackOf(b.terms(), len(calls))}
	if !inline {
		q.SQL = "WITH totals AS (" + m.frame(b).plain() + ") SELECT " + list + " FROM totals"
	}
	return q
}

func (m *Mart) rollup(s scope) Query {
	b := m.block(s, 1+m.Intn(2), 1+m.Intn(2))
	f := m.frame(b)
	for _, key := range f.groups {
		f.measures = append(f.measures, "GROUPING("+key+")")
	}
	return Query{SQL: f.plain() + " WITH ROLLUP", Slack: slackOf(b.terms(), len(f.groups))}
}

// topN keeps the rows of the few largest series.
func (m *Mart) topN(s scope) Query {
	key := pick(m.Star, s.keys).term("§")
	series := block{s, m.filters(s), []term{key}, []term{m.additive(s)}}
	b := m.block(s, m.Intn(2), 1+m.Intn(2))
	if !slices.Contains(b.groups, key) {
		b.groups = append(b.groups, key)
	}
	f := m.direct(b)
	f.from += fmt.Sprintf(" INNER JOIN (%s ORDER BY c1 DESC, c0 LIMIT %d) AS series_limit ON %s %s series_limit.c0",
		m.frame(series).plain(), 1+m.Intn(3), key.sql, m.oneOf("=", "<=>"))
	return Query{SQL: f.plain(), Slack: slackOf(b.terms(), 0)}
}

func (m *Mart) set(s scope) Query {
	first := m.block(s, 1+m.Intn(2), 0)
	second := first
	second.filters = m.filters(s)
	operator := m.oneOf("UNION ALL", "UNION ALL", "UNION", "INTERSECT", "EXCEPT")
	if strings.HasPrefix(operator, "UNION") {
		first.measures, second.measures = []term{m.additive(s)}, []term{m.additive(s)}
	} else {
		// Under a NO PAD collation, MySQL's INTERSECT and EXCEPT wrongly tell apart CHAR values that its = calls equal,
		// when their lengths in bytes differ. Through CONCAT they do not.
		for i, key := range first.groups {
			if key.Collation == "utf8mb4_0900_ai_ci" {
				first.groups[i].sql = "CONCAT(" + key.sql + ")"
			}
		}
	}
	q := Query{SQL: "(" + m.frame(first).plain() + ") " + operator + " (" + m.frame(second).plain() + ")", Slack: slackOf(first.terms(), 0)}
	if q.Ordered = m.chance(50); q.Ordered {
		q.SQL += " ORDER BY " + commas(m.directed(ints(1, len(q.Slack)))) + m.limit()
	}
	return q
}

func (m *Mart) twoFacts(scope) Query {
	side := func(s scope) (string, term) {
		b := m.block(s, 0, 1)
		b.groups = []term{{sql: "f.store_id"}}
		return m.frame(b).plain(), b.measures[0]
	}
	refunds, refunded := side(m.views[0])
	sales, sold := side(m.views[1])
	sql := fmt.Sprintf(m.oneOf(
		"SELECT a.c0, a.c1, b.c1 FROM (%s) a LEFT JOIN (%s) b ON a.c0 = b.c0",
		"WITH a AS (%s), b AS (%s) SELECT c0, a.c1, b.c1 FROM a JOIN b USING (c0)",
		"SELECT s.id, a.c1, b.c1 FROM store s LEFT JOIN (%s) a ON a.c0 = s.id LEFT JOIN (%s) b ON b.c0 = s.id",
	), sales, refunds)
	return Query{SQL: sql, Slack: []Slack{{}, sold.Slack, refunded.Slack}}
}

// regrouped filters or aggregates the result of an aggregation.
func (m *Mart) regrouped(s scope) Query {
	b := m.block(s, 2, 0)
	b.measures = []term{m.additive(s)}
	from := " FROM (" + m.frame(b).plain() + ") AS `source`" + m.oneOf("", "", " WHERE c2 > 2", " WHERE c1 IS NOT NULL")
	if m.chance(30) {
		return Query{SQL: "SELECT *" + from + " ORDER BY c2 DESC, c0, c1" + m.limit(), Ordered: true, Slack: slackOf(b.terms(), 0)}
	}
	return Query{SQL: "SELECT c0, " + m.oneOf("SUM(c2)", "AVG(c2)", "MAX(c2)", "COUNT(*)", "COUNT(DISTINCT c1)") + from + " GROUP BY c0", Slack: slackOf(b.groups[:1], 1)}
}

// share compares each group with a total from a scalar sub-select.
func (m *Mart) share(s scope) Query {
	b := m.block(s, 1, 0)
	b.measures = []term{m.additive(s)}
	total := "(" + m.frame(block{s, m.filters(s), nil, b.measures}).plain() + ")"
	f := m.frame(b)
	if m.chance(50) {
		return Query{SQL: f.plain() + " HAVING c1 * 8 > " + total, Slack: slackOf(b.terms(), 0)}
	}
	f.measures[0] = "(" + f.measures[0] + ") / " + total
	return Query{SQL: f.plain(), Slack: slackOf(b.terms(), 0)}
}

// derivedDimension joins to an aggregate of a dimension.
func (m *Mart) derivedDimension(s scope) Query {
	at := slices.IndexFunc(s.keys, func(f field) bool { return f.name == "city" || f.name == "region_id" || f.name == "state" })
	if at < 0 {
		return m.chart(s)
	}
	level := s.keys[at]
	b := m.block(s, 0, 1+m.Intn(2))
	b.groups = []term{level.term("§")}
	f := m.direct(b)
	f.from += fmt.Sprintf(" %s (SELECT %s AS lvl, %s AS size FROM store GROUP BY %[2]s) AS d ON d.lvl = %[4]s",
		m.oneOf("JOIN", "LEFT JOIN"), level.name, m.oneOf("COUNT(*)", "SUM(area)", "MAX(id)"), level)
	f.groups = []string{"d.size"}
	return Query{SQL: f.plain(), Slack: slackOf(with([]term{{}}, b.measures...), 0)}
}

// detailRows shows expressions of each row, where no spelling stands for another.
func (m *Mart) detailRows(s scope) Query {
	s.keys, s.grain = s.fields(), instant
	f := m.frame(m.block(s, 3, 0))
	return Query{SQL: f.selecting(commas(f.groups), nil), Slack: slackOf(nil, 3)}
}
