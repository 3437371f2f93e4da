// Package randstar draws small random star schemas, views and changes as MySQL text, for property tests.
// Domains are tiny on purpose, so that keys collide, groups empty and extremes tie.
package randstar

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// Star is one random schema, and the source of its views and changes.
type Star struct {
	rand   *rand.Rand
	tables []*table // parents first
	// DDL creates the tables, and Hierarchies declares those that their rows obey.
	DDL, Hierarchies []string
}

type table struct {
	name    string
	columns []column
	key     []string
	links   []link
	rows    int // in the first fill
}

type column struct {
	name, sqlType string
	values        []string // literals
	nullable      bool
}

// link is a join from some columns to another table's key. It may or may not be declared as a foreign key.
type link struct {
	role    string
	columns []string
	to      *table
}

func ints(from, to int) []string {
	var values []string
	for n := from; n <= to; n++ {
		values = append(values, fmt.Sprint(n))
	}
	return values
}

// New draws a schema. One seed always gives the same schema, views and changes.
func New(seed uint64) *Star {
	s := &Star{rand: rand.New(rand.NewPCG(seed, 0))}
	words := []string{"'ash'", "'Ash'", "'ásh'", "'birch'", "'BIRCH'", "''", "'cedar'"}
	codes := []string{"'a'", "'b'", "'c'", "'d'", "'e'"}
	// Quarters add up exactly in any order, so DOUBLE results can be compared as text.
	quarters := []string{"0.25", "-1.5", "0", "8", "1024.75"}
	region := &table{name: "region", key: []string{"id"}, rows: 3, columns: []column{
		{"id", "INT", ints(1, 4), false},
		{"zone", "VARCHAR(8)", words, true},
		{"tax", "DECIMAL(4,2)", []string{"0.05", "0.20", "1.00"}, true},
	}}
	store := &table{name: "store", key: []string{"id"}, rows: 5, columns: []column{
		{"id", "INT", ints(1, 6), false},
		{"region_id", "INT", ints(1, 4), s.chance(50)},
		{"city", "INT", ints(1, 4), true},
		{"state", "VARCHAR(8)", []string{"'north'", "'south'", "'NORTH'"}, true},
		{"area", "SMALLINT UNSIGNED", ints(0, 3), true},
		{"memo", "VARCHAR(8)", words, true},
	}, links: []link{{"region", []string{"region_id"}, region}}}
	item := &table{name: "item", key: []string{"code"}, rows: 4, columns: []column{
		{"code", "VARCHAR(4)", codes, false},
		{"kind", "ENUM('tool','food','book')", []string{"'tool'", "'food'", "'book'"}, true},
		{"weight", "DOUBLE", quarters, true},
		{"part_of", "VARCHAR(4)", codes, true},
	}}
	item.links = []link{{"whole", []string{"part_of"}, item}}
	period := &table{name: "period", key: []string{"y", "q"}, rows: 4, columns: []column{
		{"y", "INT", ints(1, 2), false},
		{"q", "TINYINT", ints(1, 2), false},
		{"label", "CHAR(8)", words, true},
	}}
	sale := &table{name: "sale", rows: 24, columns: []column{
		{"id", "INT", ints(1, 40), false},
		{"store_id", "INT", ints(1, 6), s.chance(50)},
		{"depot_id", "INT", ints(1, 6), true},
		{"code", "VARCHAR(4)", append([]string{"'A'", "'B'"}, codes...), s.chance(50)},
		{"y", "INT", ints(1, 2), s.chance(30)},
		{"q", "TINYINT", ints(1, 2), s.chance(30)},
		{"qty", "INT", ints(-2, 5), s.chance(60)},
		{"price", "DECIMAL(8,2)", []string{"0.01", "9.99", "-3.50", "100.00", "0.00"}, s.chance(60)},
		{"ratio", "DOUBLE", quarters, true},
		{"note", "VARCHAR(8)", words, true},
		{"sold_at", "DATETIME", []string{
			"'2023-12-31 23:59:59'", "'2024-01-01 00:00:00'", "'2024-01-01 12:30:00'", "'2024-02-29 08:00:00'",
		}, s.chance(50)},
		{"memo", "VARCHAR(8)", words, true},
	}, links: []link{
		{"store", []string{"store_id"}, store}, {"depot", []string{"depot_id"}, store},
		{"item", []string{"code"}, item}, {"period", []string{"y", "q"}, period},
	}}
	if s.chance(65) {
		sale.key = []string{"id"}
	}
	s.tables = []*table{region, store, item, period, sale}
	for _, t := range s.tables {
		s.DDL = append(s.DDL, s.create(t))
	}
	if s.chance(60) {
		s.Hierarchies = []string{"CREATE HIERARCHY place ON store (city, state)"}
	}
	return s
}

func (s *Star) create(t *table) string {
	var parts []string
	for _, c := range t.columns {
		part := c.name + " " + c.sqlType
		if !c.nullable {
			part += " NOT NULL"
		}
		parts = append(parts, part)
	}
	if t.key != nil {
		parts = append(parts, "PRIMARY KEY ("+strings.Join(t.key, ", ")+")")
	}
	for _, l := range t.links {
		if l.to == t || s.chance(35) {
			continue
		}
		actions := []string{"RESTRICT", "CASCADE", "CASCADE"}
		if t.column(l.columns[0]).nullable && t.column(l.columns[len(l.columns)-1]).nullable {
			actions = append(actions, "SET NULL")
		}
		parts = append(parts, fmt.Sprintf("FOREIGN KEY (%s) REFERENCES %s (%s) ON DELETE %s ON UPDATE %s",
			strings.Join(l.columns, ", "), l.to.name, strings.Join(l.to.key, ", "), pick(s, actions), pick(s, actions)))
	}
	return "CREATE TABLE " + t.name + " (" + strings.Join(parts, ", ") + ")"
}

func (t *table) column(name string) column {
	for _, c := range t.columns {
		if c.name == name {
			return c
		}
	}
	panic("randstar: " + t.name + " has no column " + name)
}

// Intn draws a number below n, so that a test's own choices follow the same seed.
func (s *Star) Intn(n int) int { return s.rand.IntN(n) }

func (s *Star) chance(percent int) bool { return s.rand.IntN(100) < percent }

func pick[T any](s *Star, items []T) T { return items[s.rand.IntN(len(items))] }

func some[T any](s *Star, items []T, percent int) []T {
	var kept []T
	for _, item := range items {
		if s.chance(percent) {
			kept = append(kept, item)
		}
	}
	return kept
}

// Fold makes the spellings that this package's values have under the default collation equal.
func Fold(text string) string { return strings.ReplaceAll(strings.ToLower(text), "á", "a") }
