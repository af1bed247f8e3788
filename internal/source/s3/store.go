package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/config"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
	transport "github.com/aws/smithy-go/transport/http"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/source"
	"github.com/duckgate/duckgate/internal/text/secret"
)

// maxKeys bounds a listing.
const maxKeys = 100_000

// silenceLimit is how long a request may go without receiving anything. Only tests change it.
var silenceLimit = 15 * time.Second

// store is one bucket, as the AWS settings reach it.
type store struct {
	client           *sdk.Client
	endpoint, bucket string
	// unsigned says that there are no credentials, which will do for a public bucket.
	unsigned bool
}

// object is one version of an object.
type object struct {
	key, etag string
	size      int64
}

// CredentialFiles lists where the AWS settings keep secrets.
func CredentialFiles() []string {
	return []string{
		cmp.Or(os.Getenv("AWS_SHARED_CREDENTIALS_FILE"), config.DefaultSharedCredentialsFilename()),
		cmp.Or(os.Getenv("AWS_CONFIG_FILE"), config.DefaultSharedConfigFilename()),
	}
}

func connect(ctx context.Context, bucket string) (*store, error) {
	ctx, cancel := context.WithTimeout(ctx, silenceLimit)
	defer cancel()
	settings, err := config.LoadDefaultConfig(ctx, config.WithDefaultRegion("us-east-1"), config.WithLogger(logging.Nop{}))
	if err != nil {
		return nil, fmt.Errorf("the AWS settings are not usable: %w", err)
	}
	s := &store{bucket: bucket}
	credentials := aws.CredentialsProviderFunc(func(ctx context.Context) (aws.Credentials, error) {
		found, err := settings.Credentials.Retrieve(ctx)
		if err != nil {
			return found, errCredentials // the cause can quote what a credential program printed
		}
		return found, nil
	})
	_, err = credentials(ctx)
	s.unsigned = err != nil
	s.client = sdk.NewFromConfig(settings, func(o *sdk.Options) {
		o.Credentials = credentials
		if s.unsigned {
			o.Credentials = aws.AnonymousCredentials{}
		}
		if endpoint := os.Getenv("AWS_ENDPOINT"); endpoint != "" && o.BaseEndpoint == nil {
			if !strings.Contains(endpoint, "://") {
				endpoint = "https://" + endpoint
			}
			o.BaseEndpoint = &endpoint
		}
		s.endpoint = aws.ToString(o.BaseEndpoint)
		o.UsePathStyle = s.endpoint != "" // other stores seldom have a host name for each bucket
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		o.Retryer = retry.NewStandard(func(o *retry.StandardOptions) { o.MaxBackoff, o.RateLimiter = 500*time.Millisecond, ratelimit.None })
	})
	return s, nil
}

// list returns the objects under a prefix.
func (s *store) list(ctx context.Context, prefix string) (objects []object, _ error) {
	// XML cannot hold every character that a key can, and one such key would fail the whole listing.
	pages := sdk.NewListObjectsV2Paginator(s.client, &sdk.ListObjectsV2Input{Bucket: &s.bucket, Prefix: &prefix, EncodingType: types.EncodingTypeUrl})
	for count := 1; pages.HasMorePages(); count++ {
		pageCtx, cancel := context.WithTimeout(ctx, silenceLimit)
		page, err := pages.NextPage(pageCtx)
		cancel()
		if err != nil {
			return nil, s.explain(prefix, err)
		}
		for _, o := range page.Contents {
			key := aws.ToString(o.Key)
			if page.EncodingType == types.EncodingTypeUrl { // not every store does as asked
				if key, err = url.QueryUnescape(key); err != nil {
					return nil, s.explain(prefix, err)
				}
			}
			objects = append(objects, object{key, bareETag(o.ETag), aws.ToInt64(o.Size)})
		}
		switch {
		case len(objects) > maxKeys || count > maxKeys:
			return nil, engine.Errorf(engine.ValueError, "%s holds more than %d objects.", s.url(prefix), maxKeys).WithHint("Serve a longer prefix, or use Trino.")
		case aws.ToBool(page.IsTruncated) && !pages.HasMorePages():
			return nil, s.explain(prefix, errors.New("the store cut the listing short, with no way to go on"))
		}
	}
	return objects, nil
}

// stat asks for one byte, because a failed HEAD does not say why. An empty object comes back with no ETag.
func (s *store) stat(ctx context.Context, key string) (object, error) {
	ctx, cancel := context.WithTimeout(ctx, silenceLimit)
	defer cancel()
	reply, err := s.client.GetObject(ctx, &sdk.GetObjectInput{Bucket: &s.bucket, Key: &key, Range: new("bytes=0-0")})
	if statusOf(err) == http.StatusRequestedRangeNotSatisfiable {
		return object{key: key}, nil
	}
	if err != nil {
		return object{}, s.explain(key, err)
	}
	defer func() { _ = reply.Body.Close() }()
	_, _ = io.CopyN(io.Discard, reply.Body, 2) // reaching the end keeps the connection
	_, size := spanOf(reply)
	return object{key, bareETag(reply.ETag), size}, nil
}

// spanOf returns where in its object a reply starts, and the object's size.
func spanOf(reply *sdk.GetObjectOutput) (first, size int64) {
	var last int64
	if _, err := fmt.Sscanf(aws.ToString(reply.ContentRange), "bytes %d-%d/%d", &first, &last, &size); err != nil {
		return 0, aws.ToInt64(reply.ContentLength)
	}
	return first, size
}

// read copies bytes of exactly one version, and returns how many it got.
func (s *store) read(ctx context.Context, o object, from, length int64, to io.Writer) (int64, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(silenceLimit, func() { cancel(context.DeadlineExceeded) })
	defer silence.Stop()
	reply, err := s.client.GetObject(ctx, &sdk.GetObjectInput{
		Bucket: &s.bucket, Key: &o.key, IfMatch: new(`"` + o.etag + `"`), Range: new(fmt.Sprintf("bytes=%d-%d", from, from+length-1)),
	})
	switch statusOf(err) {
	case http.StatusPreconditionFailed, http.StatusNotFound, http.StatusRequestedRangeNotSatisfiable:
		return 0, errChanged
	}
	if err != nil {
		return 0, cmp.Or(context.Cause(ctx), err)
	}
	defer func() { _ = reply.Body.Close() }()
	switch first, size := spanOf(reply); {
	case bareETag(reply.ETag) != o.etag || size != o.size: // some stores ignore If-Match
		return 0, errChanged
	case first != from:
		return 0, errors.New("the store does not serve ranges")
	}
	n, err := io.CopyN(noticingWriter{to, func(int) { silence.Reset(silenceLimit) }}, reply.Body, length)
	if err != nil {
		return n, cmp.Or(context.Cause(ctx), err)
	}
	return n, nil
}

// noticingWriter tells of each write.
type noticingWriter struct {
	to    io.Writer
	wrote func(bytes int)
}

func (w noticingWriter) Write(p []byte) (int, error) {
	n, err := w.to.Write(p)
	w.wrote(n)
	return n, err
}

func bareETag(etag *string) string { return strings.Trim(aws.ToString(etag), `"`) }

func (s *store) url(key string) string { return source.S3{Bucket: s.bucket, Key: key}.String() }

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
