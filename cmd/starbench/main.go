// Command starbench runs the Star Schema Benchmark on Starfold and on plain DuckDB, checks that their answers agree,
// and compares their times.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/starfold/starfold/internal/ssb"
)

// settings are the command's flags.
type settings struct {
	generator ssb.Generator
	runs      int
	dir       string
	profile   string
	side      string
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := newCommand().ExecuteContext(ctx)
	stop()
	if err != nil {
		os.Exit(1)
	}
}

func newCommand() *cobra.Command {
	var s settings
	cmd := &cobra.Command{
		Use:          "starbench",
		Short:        "Run the Star Schema Benchmark on Starfold and on plain DuckDB",
		Args:         cobra.NoArgs,
		SilenceUsage: true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if s.runs < 1 {
				return errors.New("--runs must be at least 1")
			}
			if s.side != "" {
				return serveSide(cmd.Context(), s, cmd.OutOrStdout())
			}
			return compare(cmd.Context(), s, cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	flags := cmd.Flags()
	flags.Float64Var(&s.generator.Scale, "scale", 1, "scale factor; 1 is six million facts")
	flags.Uint64Var(&s.generator.Seed, "seed", 1, "seed of the data")
	flags.IntVar(&s.runs, "runs", 5, "times to repeat each measurement")
	flags.StringVar(&s.dir, "dir", "", "`folder` for temporary files (default the system's)")
	flags.StringVar(&s.profile, "cpuprofile", "", "write a CPU profile of the Starfold side to `file`")
	flags.StringVar(&s.side, "side", "", "")
	flags.Lookup("side").Hidden = true // how the command calls itself
	return cmd
}

// compare generates the data, runs one side after the other and reports.
func compare(ctx context.Context, s settings, out, progress io.Writer) (err error) {
	if s.dir, err = os.MkdirTemp(s.dir, "starbench-"); err != nil {
		return err
	}
	defer os.RemoveAll(s.dir)

	fmt.Fprintln(progress, "Generating the data")
	facts, err := s.generator.WriteTables(s.dir)
	if err != nil {
		return err
	}
	for batch := range s.runs {
		if _, err := s.generator.WriteNewOrders(batchFile(s.dir, batch), batch); err != nil {
			return err
		}
	}
	ours, err := runSide(ctx, s, starfoldSide, progress)
	if err != nil {
		return err
	}
	theirs, err := runSide(ctx, s, duckDBSide, progress)
	if err != nil {
		return err
	}
	if err := checkAgreement(ours, theirs); err != nil {
		return err
	}
	fmt.Fprintf(out, "Star Schema Benchmark at scale factor %v: %d facts, %d CPUs, %d runs.\n",
		s.generator.Scale, facts, runtime.NumCPU(), s.runs)
	fmt.Fprintf(out, "All %d answers agree, before and after the loads.\n\n", len(ours.Before))
	return report(out, ours, theirs)
}

func batchFile(dir string, batch int) string {
	return filepath.Join(dir, "new-orders-"+strconv.Itoa(batch)+".csv")
}

// runSide measures one side in a process of its own, so that the peak memory is that side's alone.
func runSide(ctx context.Context, s settings, side string, progress io.Writer) (m measurements, err error) {
	fmt.Fprintln(progress, "Measuring", side)
	self, err := os.Executable()
	if err != nil {
		return m, err
	}
	child := exec.CommandContext(ctx, self, "--side", side, "--dir", s.dir, "--runs", strconv.Itoa(s.runs))
	if side == starfoldSide {
		child.Args = append(child.Args, "--cpuprofile", s.profile)
	}
	child.Stderr = progress
	printed, err := child.Output()
	if err != nil {
		return m, fmt.Errorf("measuring %s: %w", side, err)
	}
	if err := json.Unmarshal(printed, &m); err != nil {
		return m, err
	}
	m.PeakBytes = child.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" {
		m.PeakBytes *= 1024
	}
	return m, nil
}
