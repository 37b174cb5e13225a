//go:build e2e

package statuspage

import (
	"bufio"
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// browser drives one tab of a headless Chromium, over the DevTools protocol on a pair of pipes.
type browser struct {
	t        *testing.T
	commands *os.File
	replies  *bufio.Reader
	session  string
	lastID   int
	// complaints holds what a user would find in the console.
	complaints []string
}

func startBrowser(t *testing.T) *browser {
	path, err := exec.LookPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium"))
	require.NoError(t, err, "install chromium, or name the browser in CHROMIUM")
	// Helper processes write to the profile for a moment after the browser has gone, which t.TempDir would fail on.
	profile, err := os.MkdirTemp("", "chromium")
	require.NoError(t, err)
	command := exec.Command(path, "--headless", "--remote-debugging-pipe", "--user-data-dir="+profile,
		"--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
	if os.Geteuid() == 0 {
		command.Args = append(command.Args, "--no-sandbox")
	}
	theirCommands, commands, err := os.Pipe()
	require.NoError(t, err)
	replies, theirReplies, err := os.Pipe()
	require.NoError(t, err)
	command.ExtraFiles = []*os.File{theirCommands, theirReplies}
	require.NoError(t, command.Start())
	theirCommands.Close()
	theirReplies.Close()
	t.Cleanup(func() {
		commands.Close() // Chromium exits when its pipe closes.
		defer time.AfterFunc(20*time.Second, func() { _ = command.Process.Kill() }).Stop()
		_ = command.Wait()
		replies.Close()
		os.RemoveAll(profile)
	})
	require.NoError(t, replies.SetReadDeadline(time.Now().Add(8*time.Minute)))

	b := &browser{t: t, commands: commands, replies: bufio.NewReader(replies)}
	var tab struct{ TargetID, SessionID string }
	b.call("Target.createTarget", params{"url": "about:blank"}, &tab)
	b.call("Target.attachToTarget", params{"targetId": tab.TargetID, "flatten": true}, &tab)
	b.session = tab.SessionID
	b.call("Runtime.enable", nil, nil)
	b.call("Log.enable", nil, nil)
	return b
}

type params map[string]any

func (b *browser) call(method string, arguments params, result any) {
	b.t.Helper()
	b.lastID++
	request, err := json.Marshal(struct {
		ID      int    `json:"id"`
		Session string `json:"sessionId,omitempty"`
		Method  string `json:"method"`
		Params  params `json:"params,omitempty"`
	}{b.lastID, b.session, method, arguments})
	require.NoError(b.t, err)
	_, err = b.commands.Write(append(request, 0))
	require.NoError(b.t, err)
	for {
		raw, err := b.replies.ReadBytes(0)
		require.NoError(b.t, err)
		var reply struct {
			ID                    int
			Method                string
			Params, Result, Error json.RawMessage
		}
		require.NoError(b.t, json.Unmarshal(raw[:len(raw)-1], &reply))
		if reply.Method == "Runtime.exceptionThrown" || reply.Method == "Log.entryAdded" {
			b.complaints = append(b.complaints, string(reply.Params))
		}
		if reply.ID == b.lastID {
			require.Empty(b.t, string(reply.Error), method)
			if result != nil {
				require.NoError(b.t, json.Unmarshal(reply.Result, result))
			}
			return
		}
	}
}

// eval returns the value of a JavaScript expression as a string.
func (b *browser) eval(expression string) string {
	b.t.Helper()
	var reply struct{ Result struct{ Value string } }
	b.call("Runtime.evaluate", params{"expression": "String(" + expression + ")"}, &reply)
	return reply.Result.Value
}

func (b *browser) await(expression, want string) {
	b.t.Helper()
	for deadline := time.Now().Add(time.Minute); b.eval(expression) != want && time.Now().Before(deadline); {
		time.Sleep(50 * time.Millisecond)
	}
	require.Equal(b.t, want, b.eval(expression), expression)
}
