package process

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func sleeper(dir string) *Process {
	return New(filepath.Join(dir, "sleep.log"), Command{Path: "sleep", Args: []string{"600"}})
}

func TestAProcessCanBeStoppedAndStartedAgain(t *testing.T) {
	p := sleeper(t.TempDir())
	t.Cleanup(p.Kill)
	require.NoError(t, p.Start())
	first := p.PID()
	require.NoError(t, p.Start())
	assert.Equal(t, first, p.PID(), "a second Start must not start a second process")

	p.Stop()
	assert.False(t, p.Running())
	require.NoError(t, p.Start())
	assert.NotContains(t, []int{0, first}, p.PID())
}

func TestOutputReportsStandardError(t *testing.T) {
	out, err := Output(t.Context(), Command{Path: "sh", Args: []string{"-c", "read -r a; echo $a; echo $a$a >&2; exit 3"}}, "in\n")
	assert.Equal(t, "in\n", out)
	assert.ErrorContains(t, err, "exit status 3: inin")
}

func TestAChildDiesWithAKilledParent(t *testing.T) {
	const asParent = "PROCESS_TEST_DIR"
	if dir := os.Getenv(asParent); dir != "" {
		child := sleeper(dir)
		require.NoError(t, child.Start())
		fmt.Println(child.PID())
		time.Sleep(time.Minute)
		return
	}

	dir := t.TempDir()
	parent := New(filepath.Join(dir, "parent.log"), Command{
		Path: os.Args[0], Args: []string{"-test.run", t.Name()}, Env: append(os.Environ(), asParent+"="+dir),
	})
	t.Cleanup(parent.Kill)
	require.NoError(t, parent.Start())
	var child int
	require.Eventually(t, func() bool {
		child, _ = strconv.Atoi(parent.LogTail(1))
		return child != 0
	}, time.Minute, 10*time.Millisecond)
	require.True(t, alive(child))

	parent.Kill()
	require.Eventually(t, func() bool { return !alive(child) }, time.Minute, 10*time.Millisecond)
}

// alive takes a zombie for dead: in a container there may be nothing that reaps it.
func alive(pid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return err == nil && !strings.Contains(string(stat), ") Z ")
}
