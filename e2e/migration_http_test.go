package e2e

import (
	"net/http"
	"testing"
)

func TestThePeersHTTPLinesWork(t *testing.T) {
	t.Parallel()
	motherDuck := setup{args: []string{"--no-auth", "--db-path", newShop(t)}, env: []string{"MCP_HOST=localhost", "MCP_STATELESS_HTTP=true"}}.startHTTP(t)
	motherDuck.connect(t, "", defaultProtocol).query(t, "SELECT count(*) FROM orders").wantRows(`[[3]]`)

	extension := setup{args: []string{"--host", "localhost", "--auth-token", "secret", "--builtin-tools", "query", "--stateless-http", "--json-response"}}.startHTTP(t)
	const bareCall = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"query","arguments":{"sql":"SELECT 7"}}}`
	got := extension.wantStatus(t, http.StatusOK, "POST", "/mcp", bareCall, "Authorization", "Bearer secret", "Accept", "*/*")
	fromJSON[message](t, got.body).reply(t).wantRows(`[[7]]`)
}
