package starfold_test

// The scripts in testdata/script/*.test each run on a new database, and end with a verification of every aggregate.
//
//	go test . -run 'TestScripts/NAME$'            check a script
//	go test . -run 'TestScripts/NAME$' -update    rewrite its expected parts
//
// TestRecordedAnswersAreMySQLs/NAME does the same on a MySQL of its own, which is how to record a new case.
// With STARFOLD_TEST_MYSQL set to a DSN, such as 'root@unix(/path/to/socket)/', TestScripts checks against or
// records from that server. It must be a scratch server: each script first drops all of its databases.
//
// A script is a list of cases with blank lines between them. Lines that start with # before a case are comments.
// A case is directives, SQL, and after a line of four dashes, what the SQL must print:
//
//	# Statements end in a semicolon. Without dashes they must succeed and print nothing.
//	CREATE TABLE t (a INT PRIMARY KEY, b TEXT);
//	INSERT INTO t VALUES (1, 'x'), (2, NULL);
//
//	[header] [sort]
//	SELECT * FROM t;
//	----
//	a | b
//	1 | x
//	2 | NULL
//
//	INSERT INTO t VALUES (1, 'y');
//	----
//	error 1062: Duplicate entry '1'
//
// The empty string prints as '', and the string NULL as 'NULL'. A string with a space at either end is quoted too.
// An expected error or warning needs only a part of the message, or none; -update keeps a part that still matches.
// An error ends its case. Plans print as they are, with times masked.
//
// Directives, in square brackets on lines of their own:
//
//	[header]        print the column labels
//	[types]         print the columns' types, without sizes or "unsigned", but with a decimal's scale
//	[sort]          sort the rows as text
//	[affected]      print "affected N" after each statement that returns no rows
//	[warnings]      print "warning CODE: message" for each warning
//	[aggregate]     each query must be answered from an aggregate, with the same rows as with the rewriter off
//	[aggregate V]   the same, and from the materialized view V
//	[detail]        no query may be answered from an aggregate
//	[same]          each query must give the same rows with the rewriter off, whatever its route
//	[session NAME]  run this case in another session, which lasts until the script ends or reopens
//	[reopen]        close and open the database first; the case need have no SQL
//	[starfold]      Starfold only: on MySQL the case is skipped, and its expected part is kept
//
// On MySQL a materialized view becomes a plain view. Hierarchies, REFRESH, EXPLAIN, SHOW MATERIALIZED VIEWS and
// statements that name a starfold_ variable are skipped, though the DML of an EXPLAIN ANALYZE runs. The expected
// part of a case that holds an EXPLAIN or such a SHOW is kept.

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const dashes = "----"

type scriptCase struct {
	line       int
	head       []string // every line before the dashes, and the comments and blank lines before the case
	directives map[string]string
	sql        string
	expected   []string
}

func (c *scriptCase) has(directive string) bool {
	_, ok := c.directives[directive]
	return ok
}

var (
	directivePattern = regexp.MustCompile(`\[(\w+) ?([^\]]*)\]`)
	knownDirectives  = []string{
		"header", "types", "sort", "affected", "warnings", "aggregate", "detail", "same", "session", "reopen", "starfold",
	}
)

func parseScript(text string) ([]*scriptCase, error) {
	var cases []*scriptCase
	c := &scriptCase{directives: map[string]string{}}
	expecting := false
	for i, line := range strings.Split(strings.TrimRight(text, "\n"), "\n") {
		if strings.TrimSpace(line) == "" && c.line != 0 {
			cases = append(cases, c)
			c, expecting = &scriptCase{directives: map[string]string{}}, false
		}
		switch {
		case expecting:
			c.expected = append(c.expected, line)
			continue
		case line == dashes:
			expecting = true
			continue
		case c.sql == "" && (strings.TrimSpace(line) == "" || line[0] == '#'):
		case c.sql == "" && line[0] == '[':
			c.line = i + 1
			for _, match := range directivePattern.FindAllStringSubmatch(line, -1) {
				if !slices.Contains(knownDirectives, match[1]) {
					return nil, fmt.Errorf("line %d: unknown directive %s", i+1, match[0])
				}
				c.directives[match[1]] = match[2]
			}
		default:
			if c.sql == "" {
				c.line = i + 1
			}
			c.sql += line + "\n"
		}
		c.head = append(c.head, line)
	}
	return append(cases, c), nil
}

func formatScript(cases []*scriptCase) string {
	var lines []string
	for _, c := range cases {
		lines = append(lines, c.head...)
		if len(c.expected) > 0 {
			lines = append(append(lines, dashes), c.expected...)
		}
	}
	return strings.Join(lines, "\n") + "\n"
}

var diagnosisPattern = regexp.MustCompile(`^((?:error|warning) \d+)(?:: (.*))?$`)

// abridge replaces each error or warning in got by the expected line, where that gives a part of it.
func abridge(got, expected []string) []string {
	got = slices.Clone(got)
	for i := range min(len(got), len(expected)) {
		g, e := diagnosisPattern.FindStringSubmatch(got[i]), diagnosisPattern.FindStringSubmatch(expected[i])
		if g != nil && e != nil && g[1] == e[1] && strings.Contains(g[2], e[2]) {
			got[i] = expected[i]
		}
	}
	return got
}
