package query_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/sqlerr"
)

func splitScript(r io.Reader) (statements []string, err error) {
	for script := query.NewScript(r); ; {
		sql, line, err := script.Next()
		if errors.Is(err, io.EOF) {
			return statements, nil
		} else if err != nil {
			return statements, err
		}
		statements = append(statements, fmt.Sprintf("%d:%s", line, sql))
	}
}

func TestScriptSplits(t *testing.T) {
	for text, want := range map[string][]string{
		"":                                       nil,
		";; -- nothing\n/* at; all */":           nil,
		"a; b;\n\n c\nd ;e":                      {"1:a", "1:b", "3:c\nd", "4:e"},
		`a ';' ";" 'it''s;' '\';' '\\'; b`:       {`1:a ';' ";" 'it''s;' '\';' '\\'`, "1:b"},
		"a `;\\`; b":                             {"1:a `;\\`", "1:b"},
		"a 'x\n;\ndelimiter y\n'; b":             {"1:a 'x\n;\ndelimiter y\n'", "4:b"},
		"# it's;\na -- x;\n/* ';\n*/ b; c":       {"2:a -- x;\n/* ';\n*/ b", "4:c"},
		"a 1--1; b /*/;*/; c":                    {"1:a 1--1", "1:b /*/;*/", "1:c"},
		"/*!40101 SET x = 1 */;\n/*M!9 x */\nb;": {"1:/*!40101 SET x = 1 */", "3:b"},
		"DELIMITER $$\na; b$$\ndelimiter ;\nc;":  {"2:a; b", "4:c"},
		"a\ndelimiter x;":                        {"1:a\ndelimiter x"},
		"\ufeffa\r\nb;\r\nc\r\n":                 {"1:a\nb", "3:c"},
		"a 'open;":                               {"1:a 'open;"},
	} {
		got, err := splitScript(iotest.OneByteReader(strings.NewReader(text)))
		require.NoError(t, err, text)
		require.Equal(t, want, got, text)
	}
}

func TestScriptErrors(t *testing.T) {
	for _, text := range []string{"DELIMITER\n", "a; /* open"} {
		_, err := splitScript(strings.NewReader(text))
		require.True(t, sqlerr.Is(err, sqlerr.Syntax), text)
	}
	got, err := splitScript(io.MultiReader(strings.NewReader("a;\nDELETE FROM t\n"), iotest.ErrReader(io.ErrUnexpectedEOF)))
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
	require.Equal(t, []string{"1:a"}, got, "a statement cut short by a failed read must not run")
}

func TestIsComplete(t *testing.T) {
	for text, want := range map[string]bool{
		"a;": true, "a; -- done": true, "a;\nb;\n": true,
		"a": false, "a; b": false, "a ';": false, "a -- ;": false, "a; /* ;": false,
	} {
		require.Equal(t, want, query.IsComplete(text), text)
	}
}
