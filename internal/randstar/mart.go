package randstar

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// Mart is a random schema with two fact tables, its views, and the source of the queries that BI tools would send it.
type Mart struct {
	*Star
	facts []*table
	views []scope
	// Definitions creates the views, materialized and plain.
	Definitions []string
}

// Zones returns the named time zones that a Mart's statements use.
func Zones() []string { return []string{"UTC", "America/Los_Angeles", "Asia/Kathmandu"} }

// NewMart draws a mart. One seed always gives the same statements.
func NewMart(seed uint64) *Mart {
	m := &Mart{Star: &Star{rand: rand.New(rand.NewPCG(seed, 1))}}
	m.drawTables()
	for _, t := range m.tables {
		m.DDL = append(m.DDL, m.create(t))
	}
	if m.chance(70) {
		m.Hierarchies = []string{"CREATE HIERARCHY place ON store (city, state)"}
	}
	for i := range 5 {
		m.defineView(i)
	}
	return m
}

// Changes draws changes, and new rows that make up for deleted ones. A change may break a constraint, and so be refused.
func (m *Mart) Changes() []string {
	var statements []string
	for range 3 {
		sql := m.Change()
		statements = append(statements, sql)
		at := slices.IndexFunc(m.tables, func(t *table) bool {
			return strings.HasPrefix(sql, "DELETE FROM "+t.name) || sql == "TRUNCATE TABLE "+t.name
		})
		if at >= 0 && m.chance(85) {
			for _, t := range m.tables[at:] { // the deletion may have cascaded
				statements = append(statements, "INSERT IGNORE INTO "+t.name+" VALUES "+m.rows(t, min(t.rows, 25)))
			}
		}
	}
	return statements
}

// SetZone draws a statement that sets the session's time zone, most often to the one in which the views were made.
func (m *Mart) SetZone() string {
	zone := "+00:00"
	if m.chance(30) {
		zone = pick(m.Star, append(Zones(), "+05:30", "-08:00"))
	}
	return "SET time_zone = '" + zone + "'"
}

func (m *Mart) oneOf(choices ...string) string { return pick(m.Star, choices) }

func quoted(texts ...string) []string {
	literals := make([]string, len(texts))
	for i, text := range texts {
		literals[i] = "'" + text + "'"
	}
	return literals
}

func (m *Mart) text(name string) column {
	sqlType := m.oneOf("VARCHAR(12)", "VARCHAR(12)", "CHAR(12)") + " COLLATE utf8mb4_" +
		m.oneOf("0900_ai_ci", "0900_ai_ci", "general_ci", "unicode_ci", "bin")
	words := quoted("ash", "Ash", "ásh", "ash ", "birch", "BIRCH", "", "straße", "strasse", "Élm", "elm_2", "10")
	return column{name, sqlType, append(some(m.Star, words, 60), "'cedar'"), m.chance(70)}
}

// instants lie on and beside the edges of days, weeks, months, years and daylight saving time.
func (m *Mart) instants(name, sqlType string, precision int) column {
	c := column{name: name, sqlType: sqlType, nullable: m.chance(50)}
	if sqlType != "DATE" {
		c.sqlType = fmt.Sprintf("%s(%d)", sqlType, precision)
	}
	for range 30 {
		value := m.day()
		if sqlType != "DATE" {
			value += " " + m.oneOf("00:00:00.000000", "00:00:00.000001", "00:00:00.500000", "07:59:59.999999", "08:00:00.000000",
				"09:30:00.000000", "12:34:56.789012", "18:30:00.000000", "23:59:59.000000", "23:59:59.999000", "23:59:59.999999")[:9+precision]
		}
		c.values = append(c.values, "'"+strings.TrimSuffix(value, ".")+"'")
	}
	return c
}

func (m *Mart) day() string {
	return m.oneOf("2021-01-03", "2022-12-31", "2023-01-01", "2023-01-02", "2023-11-05", "2023-12-31", "2024-01-01", "2024-01-15",
		"2024-01-31", "2024-02-01", "2024-02-28", "2024-02-29", "2024-03-01", "2024-03-10", "2024-03-31", "2024-04-01", "2024-06-30",
		"2024-11-03", "2024-12-30", "2025-01-01")
}

func (m *Mart) drawTables() {
	region := &table{name: "region", key: []string{"id"}, rows: 8, columns: []column{
		{"id", "INT", ints(1, 4), false},
		m.text("zone"),
		{"tax", "DECIMAL(4,2)", []string{"0.05", "0.20", "1.00"}, m.chance(50)},
	}}
	store := &table{name: "store", key: []string{"id"}, rows: 10, columns: []column{
		{"id", "INT", ints(1, 6), false},
		{"region_id", "INT", ints(1, 4), m.chance(30)},
		{"city", "INT", ints(1, 4), false},
		{"state", "VARCHAR(8)", quoted("north", "south", "NORTH"), m.chance(50)},
		{"area", "SMALLINT UNSIGNED", ints(0, 3), m.chance(50)},
		m.text("owner"),
	}, links: []link{{"region", []string{"region_id"}, region}}}
	codes := quoted("a", "b", "c", "d", "e")
	item := &table{name: "item", key: []string{"code"}, rows: 8, columns: []column{
		{"code", "VARCHAR(4) COLLATE utf8mb4_0900_ai_ci", codes, false},
		{"kind", "ENUM('tool','food','book')", quoted("tool", "food", "book"), m.chance(50)},
		m.text("brand"),
		{"added", "DATE", quoted("2023-12-31", "2024-01-01", "2024-02-29"), m.chance(50)},
	}}
	fact := func(name string, rows int) *table {
		t := &table{name: name, rows: rows, columns: []column{
			{"id", "INT", ints(1, 6*rows), false},
			{"store_id", "INT", ints(1, 6), m.chance(30)},
			{"depot_id", "INT", ints(1, 7), true},
			{"code", item.columns[0].sqlType, append(quoted("A", "é"), codes...), m.chance(30)},
			{"channel", "ENUM('web','shop','mail')", quoted("web", "shop", "mail"), m.chance(50)},
			m.text("note"),
			m.instants("sold_on", "DATE", 0),
			m.instants("sold_at", "DATETIME", 3*m.Intn(3)),
			m.instants("paid_at", "TIMESTAMP", 3*m.Intn(3)),
			{"qty", m.oneOf("INT", "SMALLINT", "BIGINT"), ints(-2, 7), m.chance(40)},
			{"units", m.oneOf("INT", "TINYINT", "BIGINT") + " UNSIGNED", []string{"0", "2", "3", "7", "255"}, m.chance(40)},
			{"price", "DECIMAL(8,2)", []string{"0.01", "9.99", "-3.50", "100.00", "0.00", "2.25", "12345.67"}, m.chance(40)},
			{"cost", m.oneOf("DECIMAL(10,4)", "DECIMAL(20,6)"), []string{"0.0005", "1.3333", "-2.5", "70", "0.125"}, m.chance(40)},
			// Quarters add up exactly in any order, so their sums need no tolerance.
			{"ratio", "DOUBLE", []string{"0.25", "-1.5", "0", "8", "1024.75"}, m.chance(40)},
		}, links: []link{{"store", []string{"store_id"}, store}, {"depot", []string{"depot_id"}, store}, {"item", []string{"code"}, item}}}
		if m.chance(65) {
			t.key = []string{"id"}
		}
		return t
	}
	rows := 35
	if m.chance(10) {
		rows = 500 // enough for the paths that tiny tables do not take
	}
	m.facts = []*table{fact("refund", 15), fact("sale", rows)}
	m.tables = slices.Concat([]*table{region, store, item}, m.facts)
}

func (c column) is(types ...string) bool {
	return slices.ContainsFunc(types, func(prefix string) bool { return strings.HasPrefix(c.sqlType, prefix) })
}

func (c column) isTime() bool { return c.is("DATE", "TIMESTAMP") }

// collation is empty for a column whose equal values are always spelled alike.
func (c column) collation() string {
	if _, name, ok := strings.Cut(c.sqlType, " COLLATE "); ok {
		return name
	}
	if c.is("VARCHAR") {
		return "utf8mb4_0900_ai_ci"
	}
	return ""
}

// Slack says how far a column of a result may differ from MySQL's, because MySQL's own depends on its plan.
type Slack struct {
	Digits    bool    // it sums rounded numbers, so its last digits may differ
	Within    float64 // by this much, if they are rounded as decimals
	Collation string  // it shows any one of the spellings that are equal under this collation
}

// Fold gives one text for all of a Mart's spellings that the slack allows for each other.
func (s Slack) Fold(text string) string {
	if s.Collation == "" {
		return text
	}
	if s.Collation != "utf8mb4_0900_ai_ci" {
		text = strings.TrimRight(text, " ")
	}
	if s.Collation == "utf8mb4_bin" {
		return text
	}
	sharpS := "ss"
	if s.Collation == "utf8mb4_general_ci" {
		sharpS = "s"
	}
	return strings.NewReplacer("é", "e", "ß", sharpS).Replace(Fold(text))
}
