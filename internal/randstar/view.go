package randstar

import (
	"fmt"
	"slices"
	"strings"
)

// View is a random aggregating query on the star.
type View struct {
	from, where    string
	keys, measures []string
}

// SQL prints the view's SELECT.
func (v View) SQL() string {
	var list []string
	for i, e := range slices.Concat(v.keys, v.measures) {
		list = append(list, fmt.Sprintf("%s AS o%d", e, i))
	}
	sql := "SELECT " + strings.Join(list, ", ") + " FROM " + v.from
	if v.where != "" {
		sql += " WHERE " + v.where
	}
	if len(v.keys) > 0 {
		sql += " GROUP BY " + strings.Join(v.keys, ", ")
	}
	return sql
}

type source struct {
	alias string
	table *table
}

// Views draws views, some of them coarser forms of others.
func (s *Star) Views(count int) []View {
	var views []View
	for range count {
		if len(views) > 0 && s.chance(45) {
			views = append(views, s.Coarser(pick(s, views)))
		} else {
			views = append(views, s.view())
		}
	}
	return views
}

// Coarser draws a query that v can answer.
func (s *Star) Coarser(v View) View {
	v.keys = some(s, v.keys, 55)
	v.measures = append(some(s, v.measures, 60), "COUNT(*)")
	return v
}

func (s *Star) view() View {
	root := s.tables[len(s.tables)-1]
	if s.chance(20) {
		root = s.tables[1+s.rand.IntN(2)]
	}
	v := View{from: root.name + " r"}
	sources := []source{{"r", root}}
	for i := 0; i < len(sources) && len(sources) < 6; i++ {
		from := sources[i]
		for _, l := range some(s, from.table.links, 55) {
			to := source{from.alias + "_" + l.role, l.to}
			var on []string
			for k, c := range l.columns {
				on = append(on, fmt.Sprintf("%s.%s = %s.%s", from.alias, c, to.alias, l.to.key[k]))
			}
			if s.chance(10) {
				on = append(on, s.condition(to.table, to.alias+"."))
			}
			v.from += fmt.Sprintf(" %s %s %s ON %s", pick(s, []string{"JOIN", "LEFT JOIN"}), l.to.name, to.alias, strings.Join(on, " AND "))
			sources = append(sources, to)
		}
	}
	if s.chance(25) {
		filtered := pick(s, sources)
		v.where = "NOT (" + s.condition(filtered.table, filtered.alias+".") + ")"
	}
	for range s.rand.IntN(4) {
		if key := s.key(sources); !slices.Contains(v.keys, key) {
			v.keys = append(v.keys, key)
		}
	}
	for range 1 + s.rand.IntN(4) {
		v.measures = append(v.measures, s.measure(sources))
	}
	return v
}

// anyColumn never draws memo, so that some changes touch nothing that a view reads.
func (s *Star) anyColumn(sources []source, wanted func(column) bool) (string, column) {
	for {
		from := pick(s, sources)
		if c := pick(s, from.table.columns); c.name != "memo" && wanted(c) {
			return from.alias + "." + c.name, c
		}
	}
}

func isNumber(c column) bool { return !strings.HasPrefix(c.values[0], "'") }

func (s *Star) key(sources []source) string {
	name, c := s.anyColumn(sources, func(column) bool { return true })
	switch {
	case s.chance(70):
		return name
	case c.sqlType == "DATETIME":
		return fmt.Sprintf(pick(s, []string{"DATE(%s)", "YEAR(%s)", "DATE_FORMAT(%s, '%%Y-%%m')"}), name)
	case isNumber(c):
		return fmt.Sprintf(pick(s, []string{"%s > 1", "COALESCE(%s, 0)", "FLOOR(%s / 2)"}), name)
	}
	return fmt.Sprintf(pick(s, []string{"LEFT(%s, 1)", "COALESCE(%s, 'ash')", "UPPER(%s)"}), name)
}

func (s *Star) measure(sources []source) string {
	if s.chance(45) {
		name, _ := s.anyColumn(sources, func(column) bool { return true })
		return fmt.Sprintf(pick(s, []string{"MIN(%s)", "MAX(%s)", "MIN(%s)", "MAX(%s)", "COUNT(%s)", "COUNT(DISTINCT %s)"}), name)
	}
	arg, c := s.anyColumn(sources, isNumber)
	if s.chance(25) && c.sqlType != "DOUBLE" {
		other, _ := s.anyColumn(sources, func(c column) bool {
			return isNumber(c) && c.sqlType != "DOUBLE" && !strings.Contains(c.sqlType, "UNSIGNED")
		})
		if !strings.Contains(c.sqlType, "UNSIGNED") {
			arg += pick(s, []string{" * ", " - "}) + other
		}
	}
	return fmt.Sprintf(pick(s, []string{"SUM(%s)", "SUM(%s)", "AVG(%s)", "SUM(DISTINCT %s)", "MAX(%s)"}), arg)
}
