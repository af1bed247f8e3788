//go:build servers && linux

package e2e

import (
	"crypto/x509"
	"encoding/pem"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// startPostgres runs a real PostgreSQL that takes only TLS and a password. It
// returns its address, the variable that trusts it, and a way to ask it.
func startPostgres(t *testing.T, programs string) (address, trust string, ask func(sql string) string) {
	t.Helper()
	dir := t.TempDir()
	certificate, trust := loopbackCertificate(t)
	key, err := x509.MarshalPKCS8PrivateKey(certificate.PrivateKey)
	must(t, err)
	files := map[string]string{
		"key.pem": string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})), "cert.pem": readFile(t, strings.TrimPrefix(trust, "SSL_CERT_FILE=")),
		"password": standInToken, "hba.conf": "local all all trust\nhostssl all all 127.0.0.1/32 scram-sha-256\n",
	}
	for name, content := range files {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	attributes := &syscall.SysProcAttr{}
	if os.Getuid() == 0 { // which PostgreSQL refuses
		const nobody = 65534
		attributes.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
		must(t, os.Chmod(filepath.Dir(dir), 0o711))
		must(t, filepath.WalkDir(dir, func(path string, _ os.DirEntry, _ error) error { return os.Chown(path, nobody, nobody) }))
	}
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(programs, name), args...)
		cmd.Dir, cmd.Env, cmd.SysProcAttr = dir, []string{}, attributes
		return cmd
	}
	if output, err := command("initdb", "--no-sync", "-U", "postgres", "-A", "scram-sha-256", "--pwfile", "password", "data").CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, output)
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	address = free.Addr().String()
	must(t, free.Close())
	_, port, _ := net.SplitHostPort(address)
	server := command("postgres", "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", dir, "--ssl=on",
		"--ssl_cert_file="+dir+"/cert.pem", "--ssl_key_file="+dir+"/key.pem", "--hba_file="+dir+"/hba.conf")
	must(t, server.Start())
	t.Cleanup(func() {
		_ = server.Process.Signal(syscall.SIGINT)
		_ = server.Wait()
	})
	ask = func(sql string) string {
		output, _ := command("psql", "-h", dir, "-p", port, "-U", "postgres", "-Atc", sql).Output()
		return strings.TrimSpace(string(output))
	}
	eventually(t, "PostgreSQL answers", func() bool { return ask("SELECT 1") == "1" })
	return address, trust, ask
}

// TestMotherDuckProtocolOnPostgres keeps to statements that are sent as they
// are, since PostgreSQL lacks the DESCRIBE that goes ahead of a query.
func TestMotherDuckProtocolOnPostgres(t *testing.T) {
	t.Parallel()
	address, trust, ask := startPostgres(t, required(t, "DUCKGATE_TEST_POSTGRES"))
	reach := setup{args: []string{"md:postgres", "--motherduck-host", address}, env: []string{trust, "MOTHERDUCK_TOKEN=" + standInToken}}
	reach.withEnv("MOTHERDUCK_TOKEN=made-up-wrong-token").start(t).query(t, "EXPLAIN SELECT 1").wantError("PermissionError", "refused the token")
	reach.withEnv("SSL_CERT_FILE=").start(t).query(t, "EXPLAIN SELECT 1").wantError("IOException", "unknown authority")
	reach.with("--motherduck-host", strings.Replace(address, "127.0.0.1", "localhost", 1)).start(t).query(t, "EXPLAIN SELECT 1").wantError("IOException", "not localhost")

	writer := reach.with("--read-write").start(t)
	writer.query(t, "CREATE TABLE t (n INTEGER); INSERT INTO t VALUES (1), (2)").wantRows(`[[2]]`)
	writer.query(t, "DELETE FROM t WHERE n = 1 RETURNING n, true, NULL, ''").wantRows(`[[1,true,null,""]]`)
	wantText(t, ask("CREATE FUNCTION wipe() RETURNS void LANGUAGE sql AS 'DELETE FROM t'"), "CREATE FUNCTION")
	reader := reach.with("--query-timeout", "2").start(t)
	reader.query(t, "EXPLAIN ANALYZE SELECT wipe()").wantError("PermissionError", "read-only")
	wantText(t, ask("SELECT n FROM t"), "2")

	// A sleeping PostgreSQL does not notice a closed connection, so only a request to cancel ends this.
	reader.query(t, "EXPLAIN ANALYZE SELECT pg_sleep(600)").wantError("TimeoutError")
	eventually(t, "the query is cancelled", func() bool { return ask("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'") == "0" })
	eventually(t, "a later call answers", func() bool { return reader.query(t, "EXPLAIN SELECT 1").Success })
}
