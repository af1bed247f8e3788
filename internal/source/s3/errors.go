package s3

import (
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
	errCredentials = errors.New("the AWS credentials could not be renewed")
)

const (
	retryHint  = "The next call tries again."
	prefixHint = "To serve a prefix, end its URL with a slash."
)

func statusOf(err error) int {
	if reply, ok := errors.AsType[*transport.ResponseError](err); ok && reply.Response != nil && reply.Response.Response != nil {
		return reply.HTTPStatusCode()
	}
	return 0
}

// explain words a failed request. Of the store's own words it keeps only the
// code, as the rest can repeat a key or a token.
func (s *store) explain(key string, err error) error {
	refusal, isRefusal := errors.AsType[smithy.APIError](err)
	reply, isReply := errors.AsType[*transport.ResponseError](err)
	if !isRefusal || !isReply {
		return explain(s.url(key), err)
	}
	status, region := reply.HTTPStatusCode(), reply.Response.Header.Get("X-Amz-Bucket-Region")
	code := fmt.Sprintf("%d %.40s", status, refusal.ErrorCode())
	switch {
	case status == http.StatusNotFound:
		return engine.Errorf(engine.FileNotFoundError, "%s does not exist (%s).", s.url(key), code).WithHint(prefixHint)
	case region != "" && region != s.client.Options().Region && status != http.StatusForbidden:
		return engine.Errorf(engine.IOException, "The bucket of %s is in another region (%s).", s.url(key), code).WithHint("Start the server with AWS_REGION=%.40s.", region)
	case status >= http.StatusInternalServerError || status == http.StatusTooManyRequests:
		return engine.Errorf(engine.IOException, "S3 failed to serve %s (%s).", s.url(key), code).WithHint(retryHint)
	case s.unsigned:
		return engine.Errorf(engine.PermissionError, "S3 refused access to %s (%s), and no AWS credentials could be loaded.", s.url(key), code).
			WithHint("Start the server with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or with an AWS_PROFILE that is logged in.")
	default:
		return engine.Errorf(engine.PermissionError, "S3 refused access to %s (%s).", s.url(key), code).
			WithHint("Check the server's AWS credentials and region. Reading takes s3:GetObject, and a prefix also s3:ListBucket.")
	}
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
