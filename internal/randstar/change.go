package randstar

import (
	"fmt"
	"slices"
	"strings"
)

// Fill returns the statements that give each table its first rows.
func (s *Star) Fill() []string {
	var statements []string
	for _, t := range s.tables {
		statements = append(statements, "INSERT IGNORE INTO "+t.name+" VALUES "+s.rows(t, 2*t.rows))
	}
	return statements
}

func (s *Star) value(c column) string {
	if c.nullable && s.chance(15) {
		return "NULL"
	}
	return pick(s, c.values)
}

func (s *Star) rows(t *table, count int) string {
	var rows []string
	for range count {
		var values []string
		for _, c := range t.columns {
			value := s.value(c)
			if c.name == "state" {
				value = stateOf(values[len(values)-1])
			}
			values = append(values, value)
		}
		rows = append(rows, "("+strings.Join(values, ", ")+")")
		if t.key == nil && s.chance(25) {
			rows = append(rows, rows[len(rows)-1])
		}
	}
	return strings.Join(rows, ", ")
}

// stateOf makes new stores obey the hierarchy, until a change moves their city.
func stateOf(city string) string {
	if city == "1" || city == "2" {
		return "'north'"
	}
	return "'south'"
}

func (s *Star) condition(t *table, prefix string) string {
	c := pick(s, t.columns)
	switch s.rand.IntN(8) {
	case 0:
		return prefix + c.name + " IS NULL"
	case 1:
		return fmt.Sprintf("%s%s IN (%s, %s)", prefix, c.name, pick(s, c.values), pick(s, c.values))
	case 2:
		return fmt.Sprintf("%s%s %s %s", prefix, c.name, pick(s, []string{"<", ">=", "<>"}), pick(s, c.values))
	}
	return prefix + c.name + " = " + pick(s, c.values)
}

// Change draws one statement that changes facts or dimensions. It may break a constraint, and so be refused.
func (s *Star) Change() string {
	t := s.tables[len(s.tables)-1]
	if s.chance(50) {
		t = pick(s, s.tables)
	}
	c := pick(s, t.columns)
	switch n := s.rand.IntN(100); {
	case n < 25:
		return "INSERT IGNORE INTO " + t.name + " VALUES " + s.rows(t, 1+s.rand.IntN(t.rows))
	case n < 30:
		return "INSERT INTO " + t.name + " VALUES " + s.rows(t, 1)
	case n < 38:
		return "REPLACE INTO " + t.name + " VALUES " + s.rows(t, 1+s.rand.IntN(2))
	case n < 46:
		return fmt.Sprintf("INSERT INTO %s VALUES %s ON DUPLICATE KEY UPDATE %[3]s = VALUES(%[3]s)",
			t.name, s.rows(t, 1+s.rand.IntN(3)), c.name)
	case n < 50:
		return fmt.Sprintf("UPDATE store SET state = %s WHERE city = %d", s.value(s.tables[1].column("state")), 1+s.rand.IntN(4))
	case n < 54:
		return fmt.Sprintf("UPDATE sale SET qty = qty + 1, price = price * -1 WHERE %s", s.condition(s.tables[len(s.tables)-1], ""))
	case n < 82:
		where := s.condition(t, "")
		if slices.Contains(t.key, c.name) {
			where = c.name + " = " + pick(s, c.values)
		}
		return fmt.Sprintf("UPDATE %s SET %s = %s WHERE %s", t.name, c.name, s.value(c), where)
	case n < 98:
		return "DELETE FROM " + t.name + " WHERE " + s.condition(t, "")
	case n < 99:
		return "DELETE FROM " + t.name
	}
	return "TRUNCATE TABLE " + t.name
}
