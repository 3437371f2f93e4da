package warehouse

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/starfold/starfold/internal/duck"
	"github.com/starfold/starfold/internal/sqlerr"
)

// The test runs itself as a second process, which commits rows and prints their count until it is killed.
func TestAKilledProcessLosesNoCommit(t *testing.T) {
	const pathVariable = "STARFOLD_TEST_VICTIM"
	if path := os.Getenv(pathVariable); path != "" {
		w := openAt(t, path)
		storage := addCounted(t, w)
		for count := 1; ; count++ {
			txn := writer(t, w)
			addRow(t, txn, storage)
			require.NoError(t, txn.Commit(t.Context()))
			fmt.Println(count)
		}
	}
	path := filepath.Join(t.TempDir(), "x.db")
	victim := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	victim.Env = append(os.Environ(), pathVariable+"="+path)
	output, err := victim.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, victim.Start())
	var committed int64
	for lines := bufio.NewScanner(output); lines.Scan(); {
		committed, err = strconv.ParseInt(lines.Text(), 10, 64)
		require.NoError(t, err)
		if committed == 5 {
			_, err := Open(t.Context(), duck.Options{Path: path})
			assert.True(t, sqlerr.Is(err, sqlerr.CannotLockFile), err)
			require.NoError(t, victim.Process.Kill())
		}
	}
	require.Error(t, victim.Wait())
	require.GreaterOrEqual(t, committed, int64(5))

	txn := writer(t, openAt(t, path))
	count, err := txn.Duck().Ints(t.Context(), "SELECT count(*) FROM t1")
	require.NoError(t, err)
	assert.Equal(t, count[0], txn.Stats("t1").Rows)
	assert.Contains(t, []int64{committed, committed + 1}, count[0])
}
