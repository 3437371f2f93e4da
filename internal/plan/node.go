// Package plan holds the tree that EXPLAIN prints, for queries and for maintenance.
package plan

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"
)

// Node is one step of a plan.
type Node struct {
	Step   string `json:"step"`
	Name   string `json:"name,omitempty"`
	Detail string `json:"detail,omitempty"`
	// Reason, Expression and Remedy are the parts of a refusal's Detail, for programs.
	Reason     string   `json:"reason,omitempty"`
	Expression string   `json:"expression,omitempty"`
	Remedy     []string `json:"remedy,omitempty"`
	Chosen     *bool    `json:"chosen,omitempty"` // set on the branches of a choice
	Estimate   Millis   `json:"estimate_ms,omitempty"`
	Took       Millis   `json:"took_ms,omitempty"`
	Children   []*Node  `json:"children,omitempty"`
}

// Millis is a time in milliseconds. Zero is unknown.
type Millis float64

// Since returns the time that has passed since start.
func Since(start time.Time) Millis { return Millis(time.Since(start).Microseconds()+1) / 1000 }

func (m Millis) String() string {
	if m < 10 {
		return fmt.Sprintf("%.1f ms", float64(m))
	}
	return fmt.Sprintf("%.0f ms", float64(m))
}

// JSON prints the tree as indented JSON.
func (n *Node) JSON() (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(n)
	return strings.TrimSuffix(text.String(), "\n"), err
}

// Lines draws the tree, a node to a line.
func (n *Node) Lines() []string { return n.draw("", "", 0) }

func (n *Node) draw(lead, indent string, stepWidth int) []string {
	if n.Chosen != nil {
		if *n.Chosen {
			lead += "✓ "
		} else {
			lead += "  "
		}
	}
	parts := []string{fmt.Sprintf("%s%-*s", lead, stepWidth, n.Step)}
	for _, part := range []string{n.Name, n.Detail} {
		if part != "" {
			parts = append(parts, part)
		}
	}
	if n.Estimate > 0 {
		parts = append(parts, "est "+n.Estimate.String())
	}
	if n.Took > 0 {
		parts = append(parts, "took "+n.Took.String())
	}
	lines := []string{strings.TrimRight(strings.Join(parts, "   "), " ")}

	width := 0
	for _, child := range n.Children {
		width = max(width, utf8.RuneCountInString(child.Step))
	}
	for i, child := range n.Children {
		fork, rail := "├─ ", "│  "
		if i == len(n.Children)-1 {
			fork, rail = "└─ ", "   "
		}
		lines = append(lines, child.draw(indent+fork, indent+rail, width)...)
	}
	return lines
}
