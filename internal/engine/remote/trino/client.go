package trino

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/remote"
	"github.com/duckgate/duckgate/internal/text/secret"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// maxPageBytes is well above Trino's own limit on a page of results.
const maxPageBytes = 256 << 20

// client speaks Trino's REST protocol. The makers' Go client turns values into
// Go's types, which drops picoseconds and the order of maps.
type client struct {
	Options
	http   *http.Client
	engine *remote.Engine
	routes routes
}

// request is one request of the coordinator.
type request struct {
	method, uri, body string
	header            http.Header
	// writes says that the body must not run twice.
	writes bool
}

func post(sql string, header http.Header) request {
	return request{method: http.MethodPost, uri: "/v1/statement", body: sql, header: header}
}

func newHTTPClient() *http.Client {
	return &http.Client{
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: remote.ConnectTime}).DialContext,
			TLSHandshakeTimeout: remote.ConnectTime, MaxIdleConnsPerHost: 16, IdleConnTimeout: 30 * time.Second,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// send makes a request of the coordinator. Whatever host Trino names for the
// next page, only the path is taken, so credentials go nowhere else.
func (c *client) send(ctx context.Context, r request) (*http.Response, error) {
	target, err := url.Parse(r.uri)
	if err != nil {
		return nil, err
	}
	target.Scheme, target.Host, target.User = "http", c.Host, nil
	if c.TLS {
		target.Scheme = "https"
	}
	outgoing, err := http.NewRequestWithContext(ctx, r.method, target.String(), strings.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	outgoing.Header = r.header.Clone()
	if c.Token != "" {
		outgoing.Header.Set("Authorization", "Bearer "+c.Token)
	} else if c.Password != "" {
		outgoing.SetBasicAuth(c.User, c.Password)
	}
	return c.http.Do(outgoing)
}

// fetch returns one page.
func (c *client) fetch(ctx context.Context, r request) (string, http.Header, error) {
	response, err := c.sendPatiently(ctx, r)
	if err != nil {
		return "", nil, c.networkError(ctx, r.method, err)
	}
	var page strings.Builder
	_, err = io.Copy(&page, io.LimitReader(response.Body, maxPageBytes))
	_ = response.Body.Close() // it has been read
	switch {
	case err != nil:
		return "", nil, c.networkError(ctx, r.method, err)
	case response.StatusCode != http.StatusOK:
		return "", nil, c.statusError(response, page.String())
	case !gjson.Valid(page.String()) || !gjson.Get(page.String(), "id").Exists():
		return "", nil, engine.Errorf(engine.IOException, "%s did not answer with a whole page of Trino's results.", c.Host)
	}
	return page.String(), response.Header, nil
}

func (c *client) networkError(ctx context.Context, method string, err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case ctx.Err() != nil && method == http.MethodPost:
		return engine.Unfinished{Err: ctx.Err(), Waiting: "Trino at " + c.Host + " did not answer"}
	case ctx.Err() != nil:
		return ctx.Err()
	case method != http.MethodPost:
		return engine.Errorf(engine.IOException, "The connection to Trino at %s was lost: %v.", c.Host, err)
	}
	failure := engine.Errorf(engine.IOException, "Cannot reach Trino at %s: %v.", c.Host, err)
	switch {
	case untrusted:
		failure.Hint = "Add the cluster's certificate authority to the system's, or on Linux name it in SSL_CERT_FILE."
	case errors.Is(err, http.ErrSchemeMismatch):
		failure.Hint = "For a cluster without TLS, end the source in ?tls=false."
	}
	return failure
}

func (c *client) statusError(response *http.Response, body string) error {
	const shown = 300
	if !strings.HasPrefix(response.Header.Get("Content-Type"), "text/plain") {
		body = ""
	}
	body = secret.Redact(body[:min(len(body), 1<<16)], c.engine.Secrets...) // once cut, a credential would not be recognised
	said := strings.TrimSpace(response.Status + " " + strings.ToValidUTF8(body[:min(len(body), shown)], ""))
	if response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden {
		return engine.Errorf(engine.PermissionError, "Trino at %s refused the user %s: %s", c.Host, c.User, said).
			WithHint("Check the server's TRINO_PASSWORD or TRINO_TOKEN. They go only to the cluster given at start, or to --trino-host.")
	}
	failure := engine.Errorf(engine.IOException, "Trino at %s answered %s", c.Host, said)
	if pause := askedPause(response); pause > 0 {
		failure.Hint = fmt.Sprintf("It asks for a pause of %v before the next try.", pause.Round(time.Second))
	}
	return failure
}

// run takes a statement to its end, and returns the headers of all its pages.
// If anything cuts that short, it ends the query on the cluster. rows may be nil.
func (c *client) run(ctx context.Context, r request, rows *remote.Rows) (http.Header, error) {
	told := http.Header{}
	for r.uri != "" {
		page, pageHeader, err := c.fetch(ctx, r)
		if err == nil {
			maps.Copy(told, pageHeader)
			r = request{method: http.MethodGet, header: r.header}
			r.uri, err = take(page, rows)
		}
		if err != nil {
			if r.method == http.MethodGet && r.uri != "" {
				c.engine.Later(func(ctx context.Context) { c.cancel(ctx, r) })
			}
			return nil, err
		}
	}
	return told, nil
}

func (c *client) cancel(ctx context.Context, next request) {
	next.method = http.MethodDelete
	// If this fails, Trino ends the query once nobody has asked after it for a while.
	if response, err := c.sendPatiently(ctx, next); err == nil {
		_ = response.Body.Close()
	}
}

// take reads a page into rows, and returns where the next one is.
func take(page string, rows *remote.Rows) (next string, err error) {
	members := gjson.Parse(page).Map()
	next = members["nextUri"].Str
	if failure := members["error"]; failure.IsObject() {
		return next, queryError(failure)
	}
	if rows == nil {
		return next, nil
	}
	if rows.Columns == nil && members["columns"].IsArray() {
		var columns []remote.Field
		for _, column := range members["columns"].Array() {
			columns = append(columns, remote.Field{Name: column.Get("name").Str, Type: typeOf(column.Get("typeSignature"))})
		}
		rows.Start(columns)
	}
	if members["data"].Type == gjson.Null || len(rows.Columns) == 0 {
		return next, nil
	}
	var cells []gjson.Result
	members["data"].ForEach(func(_, row gjson.Result) bool {
		cells = cells[:0]
		row.ForEach(func(_, cell gjson.Result) bool {
			cells = append(cells, cell)
			return true
		})
		if len(cells) != len(rows.Columns) {
			err = engine.Errorf(engine.IOException, "Trino sent a row of %d values for %d columns.", len(cells), len(rows.Columns))
		} else {
			err = rows.Add(func(out []byte, i int) []byte { return rows.Columns[i].Type.Append(out, cells[i]) })
		}
		return err == nil
	})
	return next, err
}

// unknownTransaction is the error type for a transaction that has expired, died with its coordinator, or is on another cluster.
const unknownTransaction = "UnknownTransactionException"

// errorTypes gives Trino's commonest failures the types that DuckDB's have.
var errorTypes = map[string]string{
	"SYNTAX_ERROR": engine.ParserException, "COLUMN_NOT_FOUND": engine.BinderException, "TYPE_MISMATCH": engine.BinderException,
	"TABLE_NOT_FOUND": engine.CatalogException, "SCHEMA_NOT_FOUND": engine.CatalogException,
	"CATALOG_NOT_FOUND": engine.CatalogException, "FUNCTION_NOT_FOUND": engine.CatalogException,
	"PERMISSION_DENIED": engine.PermissionError, "READ_ONLY_VIOLATION": engine.PermissionError, "EXCEEDED_TIME_LIMIT": engine.TimeoutError,
}

func queryError(failure gjson.Result) *engine.Error {
	name := failure.Get("errorName").Str
	var class strings.Builder
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '_' }) {
		class.WriteString(word[:1] + strings.ToLower(word[1:]))
	}
	e := &engine.Error{
		Type:    cmp.Or(errorTypes[name], cmp.Or(class.String(), "Internal")+"Exception"),
		Message: cmp.Or(failure.Get("message").Str, name, "Trino failed the query."),
	}
	if name == "READ_ONLY_VIOLATION" {
		return e.Because(engine.ReadOnlyTransaction)
	}
	if match := missingName().FindStringSubmatch(e.Message); match != nil {
		e.Reason, e.Subject = engine.MissingColumn, sqltext.Unquote(match[2])
		if match[1] == "Table" {
			e.Reason = engine.MissingTable
		}
	}
	return e
}

// missingName finds the last part of a name in Trino's ways of saying that it does not exist.
var missingName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(Table|Column) '(?:.*?\.)*(.*?)' (?:does not exist|cannot be resolved)`)
})
