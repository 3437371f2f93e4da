package main

import (
	"bufio"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFormats(t *testing.T) {
	w := newWorkspace(t)
	w.succeed("sql", "-e", `CREATE TABLE t (n DECIMAL(5,2), s TEXT);
		INSERT INTO t VALUES (1.5, 'a,"b"\t\\'), (10, ''), (20, '東京\nx'), (NULL, NULL)`)
	const all = "SELECT * FROM t ORDER BY n; SELECT * FROM t WHERE n < 0"
	for format, want := range map[string]string{
		"tsv": "n\ts\nNULL\tNULL\n1.50\ta,\"b\"\\t\\\\\n10.00\t\n20.00\t東京\\nx\n",
		"csv": "n,s\n,\n1.50,\"a,\"\"b\"\"\t\\\"\n10.00,\"\"\n20.00,\"東京\nx\"\nn,s\n",
		"json": `[{"n":null,"s":null},
 {"n":1.50,"s":"a,\"b\"\t\\"},
 {"n":10.00,"s":""},
 {"n":20.00,"s":"東京\nx"}]
[]
`,
	} {
		assert.Equal(t, want, w.succeed("sql", "--format", format, "-e", all), format)
	}
	assert.Equal(t, `+-------+------+
| n     | s    |
+-------+------+
|  NULL | NULL |
| 20.00 | 東京 |
|       | x    |
+-------+------+
`, w.succeed("sql", "-e", "SELECT * FROM t WHERE n IS NULL OR n = 20 ORDER BY n"))
	assert.Equal(t, "+---+\n| 4 |\n+---+\n", w.succeed("sql", "--no-header", "-e", "SELECT COUNT(*) FROM t"))
}

func TestScriptsShareASession(t *testing.T) {
	w := newWorkspace(t)
	w.write("one.sql", "SET @a = 1;")
	w.stdin = "SET @a = @a + 10"
	assert.Equal(t, "11\n", w.succeed("sql", "-e", "SELECT @a", "one.sql", "-", "--format=tsv", "--no-header"))
	w.stdin = "SELECT 'piped' AS a;"
	assert.Equal(t, "a\npiped\n", w.succeed("sql", "--format=tsv"))
}

func TestTheFirstErrorStopsAScript(t *testing.T) {
	w := newWorkspace(t)
	w.write("bad.sql", "CREATE TABLE t (a INT);\nINSERT INTO t VALUES (1);\n\n-- a comment\nSELECT b\nFROM t;\nINSERT INTO t VALUES (2);\n")
	assert.Equal(t, "ERROR 1054 (42S22) at line 5 of bad.sql: Unknown column 'b' in 'field list'\n", w.fail("sql", "bad.sql"))
	assert.Equal(t, "1\n", w.rows("SELECT a FROM t"))
}

func TestNotesGoToStderr(t *testing.T) {
	w := newWorkspace(t)
	e := w.run("sql", "-e", "CREATE TABLE t (a INT);\nDROP TABLE IF EXISTS u; BEGIN; INSERT INTO t VALUES (1)")
	assert.Equal(t, ending{stderr: "Warning 1051 at line 2: Unknown table 'main.u'\nNote: the open transaction was rolled back.\n"}, e)
	assert.Empty(t, w.rows("SELECT a FROM t"))
}

func TestInterruptKeepsNothingOfATransaction(t *testing.T) {
	w := newWorkspace(t)
	cmd := w.command("sql", "--format=tsv", "--no-header", "-e",
		"CREATE TABLE t (a INT); BEGIN; INSERT INTO t VALUES (1)"+strings.Repeat(", (2)", 999)+"; SELECT * FROM t a, t b; COMMIT")
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	lines := bufio.NewScanner(stdout)
	require.True(t, lines.Scan())
	require.NoError(t, cmd.Process.Signal(os.Interrupt))
	for lines.Scan() {
	}
	require.Error(t, cmd.Wait())
	assert.Equal(t, 1, cmd.ProcessState.ExitCode())
	assert.Equal(t, "0\n", w.rows("SELECT COUNT(*) FROM t"))
}

func TestHistoryLine(t *testing.T) {
	for text, want := range map[string]string{
		"SELECT 1,\n2;\n":              "SELECT 1, 2;",
		"SELECT 1 -- it's one\n, 2;":   "SELECT 1  , 2;",
		"SELECT '# a\nb\\'', 1--1; #c": `SELECT '# a\nb\'', 1--1;`,
	} {
		assert.Equal(t, want, historyLine(text))
	}
}
