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
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/config"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go/logging"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/source"
)

// maxKeys bounds a listing.
const maxKeys = 100_000

// payerVariable is the user's consent to pay. The SDK has no variable for that, so this is GDAL's.
const payerVariable = "AWS_REQUEST_PAYER"

// silenceLimit is how long a request may go without receiving anything. Only tests change it.
var silenceLimit = 15 * time.Second

// store is one bucket, as the AWS settings reach it.
type store struct {
	client           *sdk.Client
	endpoint, bucket string
	// unsigned says that there are no credentials, which will do for a public bucket.
	unsigned bool
	// payer is set if the user has agreed to pay for reading a Requester Pays bucket.
	payer types.RequestPayer
	// region is the bucket's, once that is known not to be the one in the settings.
	region atomic.Pointer[string]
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
	s := &store{bucket: bucket, payer: types.RequestPayer(os.Getenv(payerVariable))}
	if s.payer != "" && s.payer != types.RequestPayerRequester {
		return nil, engine.Errorf(engine.ValueError, "%s must be %s, or unset.", payerVariable, types.RequestPayerRequester)
	}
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
		o.HTTPSignerV4 = portableSigner{o.HTTPSignerV4}
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		o.Retryer = retry.NewStandard(func(o *retry.StandardOptions) { o.MaxBackoff, o.RateLimiter = 500*time.Millisecond, ratelimit.None })
	})
	return s, nil
}

// portableSigner leaves Accept-Encoding unsigned, as the AWS CLI does. Google Cloud
// Storage rewrites that header before it checks the signature, and so do some proxies.
type portableSigner struct{ sdk.HTTPSignerV4 }

func (s portableSigner) SignHTTP(ctx context.Context, credentials aws.Credentials, r *http.Request, payloadHash, service, region string, at time.Time, options ...func(*v4.SignerOptions)) error {
	const name = "Accept-Encoding"
	if value := r.Header.Get(name); value != "" {
		r.Header.Del(name)
		defer r.Header.Set(name, value)
	}
	return s.HTTPSignerV4.SignHTTP(ctx, credentials, r, payloadHash, service, region, at, options...)
}

func (s *store) get(ctx context.Context, input sdk.GetObjectInput) (*sdk.GetObjectOutput, error) {
	input.Bucket, input.RequestPayer = &s.bucket, s.payer
	return inRegion(ctx, s, func(ctx context.Context, options ...func(*sdk.Options)) (*sdk.GetObjectOutput, error) {
		return s.client.GetObject(ctx, &input, options...)
	})
}

// list returns the objects under a prefix.
func (s *store) list(ctx context.Context, prefix string) (objects []object, _ error) {
	// XML cannot hold every character that a key can, and one such key would fail the whole listing.
	pages := sdk.NewListObjectsV2Paginator(s.client, &sdk.ListObjectsV2Input{Bucket: &s.bucket, Prefix: &prefix, EncodingType: types.EncodingTypeUrl, RequestPayer: s.payer})
	for count := 1; pages.HasMorePages(); count++ {
		pageCtx, cancel := context.WithTimeout(ctx, silenceLimit)
		page, err := inRegion(pageCtx, s, pages.NextPage)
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
	reply, err := s.get(ctx, sdk.GetObjectInput{Key: &key, Range: new("bytes=0-0")})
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
	reply, err := s.get(ctx, sdk.GetObjectInput{Key: &o.key, IfMatch: new(`"` + o.etag + `"`), Range: new(fmt.Sprintf("bytes=%d-%d", from, from+length-1))})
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
