package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/peterh/liner"

	"github.com/starfold/starfold/internal/plan"
	"github.com/starfold/starfold/internal/query"
)

const shellHelp = `Statements end in a semicolon and may span lines. Ctrl-C cancels one; Ctrl-D or "exit" leaves.
  SHOW TABLES;  SHOW MATERIALIZED VIEWS;  SHOW HIERARCHIES;  DESCRIBE t;
  CREATE MATERIALIZED VIEW v AS SELECT ... GROUP BY ...;
  EXPLAIN SELECT ...;    which aggregate answers, or why none does
  EXPLAIN INSERT ...;    how the aggregates would follow`

// shell reads statements from a terminal.
type shell struct {
	*client
	editor *liner.State
	// The terminal is in the editing mode only at the prompt, so that a statement runs with it as it was found.
	editing, normal liner.ModeApplier
}

func runShell(ctx context.Context, c *client, path string) error {
	normal, err := liner.TerminalMode()
	if err != nil {
		return err
	}
	s := &shell{client: c, editor: liner.NewLiner(), normal: normal}
	defer s.editor.Close()
	if s.editing, err = liner.TerminalMode(); err != nil {
		return err
	}
	s.editor.SetCtrlCAborts(true)
	s.editor.SetMultiLineMode(true)
	s.loadHistory()

	fmt.Fprintf(c.notes, "Starfold on %s. Type \"help\" for help.\n", path)
	for {
		text, err := s.read()
		switch {
		case errors.Is(err, io.EOF):
			fmt.Fprintln(c.notes)
			return nil
		case errors.Is(err, liner.ErrPromptAborted):
			continue
		case err != nil:
			return err
		}
		switch shellCommand(text) {
		case "exit":
			return nil
		case "help":
			fmt.Fprintln(c.notes, shellHelp)
		default:
			s.remember(text)
			s.runAll(ctx, text)
		}
	}
}

// shellCommand returns the command that text is, or "" for SQL.
func shellCommand(text string) string {
	switch strings.ToLower(strings.Trim(text, "; \t\n")) {
	case "exit", "quit", `\q`:
		return "exit"
	case "help", `\h`, `\?`, "?":
		return "help"
	}
	return ""
}

// read returns a command, or lines up to the end of a statement.
func (s *shell) read() (text string, err error) {
	if err := s.editing.ApplyMode(); err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, s.normal.ApplyMode()) }()
	for {
		prompt := "       -> "
		if strings.TrimSpace(text) == "" {
			prompt, text = "starfold> ", ""
		}
		line, err := s.editor.Prompt(prompt)
		if err != nil {
			return "", err
		}
		if text += line + "\n"; shellCommand(text) != "" || query.IsComplete(text) {
			return text, nil
		}
	}
}

func (s *shell) runAll(ctx context.Context, text string) {
	for statements := query.NewScript(strings.NewReader(text)); ; {
		sql, _, err := statements.Next()
		start, summary := time.Now(), ""
		if err == nil {
			summary, err = s.run(ctx, sql)
		}
		if err != nil {
			if !errors.Is(err, io.EOF) {
				fmt.Fprintf(s.notes, "%s\n\n", describeError(err))
			}
			return
		}
		s.printWarnings("")
		fmt.Fprintf(s.notes, "%s (%s)\n\n", summary, plan.Since(start))
	}
}

func historyPath() string {
	home, _ := os.UserHomeDir() // without one, the history stays in the working directory
	return cmp.Or(os.Getenv("STARFOLD_HISTORY"), filepath.Join(home, ".starfold_history"))
}

// loadHistory and remember do what they can: a shell is still of use without a history file.
func (s *shell) loadHistory() {
	if file, err := os.Open(historyPath()); err == nil {
		defer file.Close()
		_, _ = s.editor.ReadHistory(file)
	}
}

func (s *shell) remember(text string) {
	line := historyLine(text)
	if line == "" {
		return
	}
	s.editor.AppendHistory(line)
	if file, err := os.OpenFile(historyPath(), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600); err == nil {
		defer file.Close()
		_, _ = s.editor.WriteHistory(file)
	}
}

// historyLine puts a statement on one line that means the same: a comment that ran to its line's end is dropped,
// and a newline in a string is escaped.
func historyLine(text string) string {
	var line strings.Builder
	var quote byte
	text = strings.TrimSpace(text)
	for i := 0; i < len(text); i++ {
		switch c, rest := text[i], text[i:]; {
		case quote != 0 && c == '\n':
			line.WriteString(`\n`)
		case quote != 0 && c == '\\' && len(rest) > 1 && rest[1] != '\n':
			line.WriteString(rest[:2])
			i++
		case quote == 0 && (c == '#' || strings.HasPrefix(rest, "-- ") || strings.HasPrefix(rest, "--\n")):
			comment, _, _ := strings.Cut(rest, "\n")
			i += len(comment) - 1
		case c == '\n':
			line.WriteByte(' ')
		default:
			line.WriteByte(c)
			if c == quote {
				quote = 0
			} else if quote == 0 && strings.IndexByte("'\"`", c) >= 0 {
				quote = c
			}
		}
	}
	return strings.TrimSpace(line.String())
}
