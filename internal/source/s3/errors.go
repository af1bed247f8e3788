package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/aws/smithy-go"
	transport "github.com/aws/smithy-go/transport/http"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/text/secret"
)

var (
	errChanged     = errors.New("it was replaced or removed each time that it was being downloaded")
	errRefused     = errors.New("S3 refused the object")
	errCredentials = errors.New("the AWS credentials could not be renewed")
)

const (
	retryHint  = "The next call tries again."
	prefixHint = "To serve a prefix, end its URL with a slash."
)

// replyOf returns the store's answer to a failed request, or an empty one.
func replyOf(err error) http.Response {
	if reply, ok := errors.AsType[*transport.ResponseError](err); ok && reply.Response != nil && reply.Response.Response != nil {
		return *reply.Response.Response
	}
	return http.Response{}
}

func statusOf(err error) int { return replyOf(err).StatusCode }

func codeOf(err error) string {
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		return refusal.ErrorCode()
	}
	return ""
}

// explain words a failed request. Of the store's own words it keeps only the
// code, as the rest can repeat a key or a token.
func (s *store) explain(key string, err error) error {
	status, region := statusOf(err), replyOf(err).Header.Get(regionHeader)
	if status == 0 || codeOf(err) == "" {
		return explain(s.url(key), err)
	}
	code := fmt.Sprintf("%d %.40s", status, codeOf(err))
	switch {
	case status == http.StatusNotFound:
		return engine.Errorf(engine.FileNotFoundError, "%s does not exist (%s).", s.url(key), code).WithHint(prefixHint)
	case misdirected(err):
		return engine.Errorf(engine.IOException, "The bucket of %s is in another region, which could not be reached from this endpoint (%s).", s.url(key), code).
			WithHint("Start the server with AWS_REGION=%.40s, and with that region's endpoint or none.", cmp.Or(region, "<its region>"))
	case codeOf(err) == "InvalidObjectState":
		return engine.Errorf(engine.IOException, "%s is archived, and cannot be read until it is restored (%s).", s.url(key), code).
			WithHint("Its owner can restore it with aws s3api restore-object, which can take hours.")
	case codeOf(err) == "UserProjectMissing":
		return engine.Errorf(engine.PermissionError, "The bucket of %s is a Requester Pays bucket of Google Cloud Storage, which duckgate cannot read (%s).", s.url(key), code)
	case status >= http.StatusInternalServerError || status == http.StatusTooManyRequests:
		return engine.Errorf(engine.IOException, "S3 failed to serve %s (%s).", s.url(key), code).WithHint(retryHint)
	case s.unsigned:
		return engine.Errorf(engine.PermissionError, "S3 refused access to %s (%s), and no AWS credentials could be loaded.", s.url(key), code).
			WithHint("Start the server with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or with an AWS_PROFILE that is logged in.")
	}
	hint := "Check the server's AWS credentials. Reading takes s3:GetObject, and a prefix also s3:ListBucket."
	if codeOf(err) == "AccessDenied" && s.payer == "" { // S3 does not say which it is
		hint += " A Requester Pays bucket refuses in the same way: if the user agrees to pay for reading it, start the server with " + payerVariable + "=requester."
	}
	return engine.Errorf(engine.PermissionError, "S3 refused access to %s (%s).", s.url(key), code).WithHint("%s", hint)
}

// explain words any other failure to get something from S3, in an error that is the caller's own.
func explain(what string, err error) *engine.Error {
	if known, ok := errors.AsType[*engine.Error](err); ok {
		return new(*known)
	}
	cause := err.Error()
	switch request, isRequest := errors.AsType[*url.Error](err); {
	case errors.Is(err, context.DeadlineExceeded):
		return engine.Errorf(engine.TimeoutError, "S3 sent nothing of %s for %v.", what, silenceLimit).WithHint(retryHint)
	case errors.Is(err, errCredentials):
		cause = errCredentials.Error()
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		cause = "the connection was cut"
	case isRequest:
		cause = request.Err.Error()
	}
	return engine.Errorf(engine.IOException, "Cannot read %s: %s.", what, secret.Redact(cause)).WithHint(retryHint)
}
