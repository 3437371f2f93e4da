package starfold_test

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/starfold/starfold"
	"github.com/starfold/starfold/internal/query"
)

var update = flag.Bool("update", false, "rewrite the expected parts of the scripts")

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// scriptTarget is a database that scripts run on.
type scriptTarget interface {
	// run runs one of a case's statements, and checks the case's directives about routes.
	run(c *scriptCase, sql string) (outcome, error)
	reopen()
	finish()
}

// outcome is what a statement returned.
type outcome struct {
	columns  []starfold.Column
	rows     [][]starfold.Value
	affected int64
	warnings []starfold.Warning
}

// errSkipped says that the target cannot tell what a statement prints.
var errSkipped = errors.New("skipped")

func TestScripts(t *testing.T) {
	paths, err := filepath.Glob("testdata/script/*.test")
	require.NoError(t, err)
	dsn := os.Getenv("STARFOLD_TEST_MYSQL")
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".test"), func(t *testing.T) {
			if dsn != "" {
				runScript(t, path, newMySQLTarget(t, dsn))
				return
			}
			t.Parallel()
			runScript(t, path, newStarfoldTarget(t, path))
		})
	}
}

func runScript(t *testing.T, path string, target scriptTarget) {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	cases, err := parseScript(string(text))
	require.NoError(t, err, path)
	for _, c := range cases {
		if c.has("reopen") {
			target.reopen()
		}
		got, known := runCase(t, c, target)
		if got = abridge(got, c.expected); !known || slices.Equal(got, c.expected) {
			continue
		}
		if *update {
			c.expected = got
			continue
		}
		t.Errorf("%s:%d:\n%s---- expected\n%s\n---- got\n%s",
			path, c.line, c.sql, strings.Join(c.expected, "\n"), strings.Join(got, "\n"))
	}
	target.finish()
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(formatScript(cases)), 0o644))
	}
}

// runCase returns what a case prints, and whether the target knows all of that.
func runCase(t *testing.T, c *scriptCase, target scriptTarget) (lines []string, known bool) {
	known = true
	for script := query.NewScript(strings.NewReader(c.sql)); ; {
		sql, _, err := script.Next()
		if errors.Is(err, io.EOF) {
			return lines, known
		}
		require.NoError(t, err, "line %d", c.line)
		out, err := target.run(c, sql)
		if failure, ok := errors.AsType[*starfold.Error](err); ok {
			if _, _, err := script.Next(); !errors.Is(err, io.EOF) {
				t.Errorf("line %d: statements follow one that failed: %s\n%v", c.line, sql, failure)
			}
			return append(lines, fmt.Sprintf("error %d: %s", failure.Code, escapes.Replace(failure.Message))), known
		}
		if errors.Is(err, errSkipped) {
			known = false
			continue
		}
		require.NoError(t, err, "line %d", c.line)
		lines = append(lines, out.print(c)...)
	}
}

var (
	escapes         = strings.NewReplacer("\n", `\n`, "\r", `\r`, "\t", `\t`, "\x00", `\0`)
	planTimePattern = regexp.MustCompile(`(est|took) [\d.]+ ms|(_ms":) [\d.e+-]+`)
	decimalPattern  = regexp.MustCompile(`^decimal\(\d+,(\d+)\)`)
)

func (o outcome) print(c *scriptCase) []string {
	var lines []string
	if len(o.columns) == 0 {
		if c.has("affected") && o.affected >= 0 {
			lines = append(lines, fmt.Sprint("affected ", o.affected))
		}
	} else {
		if c.has("header") {
			lines = append(lines, joinCells(o.columns, func(c starfold.Column) string { return printText(c.Label) }))
		}
		if c.has("types") {
			lines = append(lines, joinCells(o.columns, printType))
		}
		lines = append(lines, o.printRows(c.has("sort"))...)
	}
	if c.has("warnings") {
		for _, w := range o.warnings {
			lines = append(lines, fmt.Sprintf("warning %d: %s", w.Code, escapes.Replace(w.Message)))
		}
	}
	return lines
}

func (o outcome) printRows(sorted bool) []string {
	var lines []string
	for _, row := range o.rows {
		if len(row) == 1 && o.columns[0].Label == "EXPLAIN" {
			lines = append(lines, strings.Split(planTimePattern.ReplaceAllString(row[0].Text, "$1$2 _"), "\n")...)
			continue
		}
		lines = append(lines, joinCells(row, func(v starfold.Value) string {
			return lo.Ternary(v.Null, "NULL", printText(v.Text))
		}))
	}
	if sorted {
		slices.Sort(lines)
	}
	return lines
}

func joinCells[T any](cells []T, show func(T) string) string {
	return strings.Join(lo.Map(cells, func(cell T, _ int) string { return show(cell) }), " | ")
}

func printText(text string) string {
	text = escapes.Replace(text)
	if strings.ToValidUTF8(text, "") != text {
		return fmt.Sprintf("0x%X", text)
	}
	if text == "" || text == "NULL" || strings.TrimSpace(text) != text {
		return "'" + text + "'"
	}
	return text
}

func printType(c starfold.Column) string {
	if match := decimalPattern.FindStringSubmatch(c.Type); match != nil {
		return "decimal(" + match[1] + ")"
	}
	name, _, _ := strings.Cut(strings.ReplaceAll(c.Type, "(", " "), " ")
	return name
}
