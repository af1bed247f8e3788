package s3

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
)

const regionHeader = "X-Amz-Bucket-Region"

// inRegion makes a request in the bucket's own region, which S3 names when it
// is asked in another. The SDK does not follow that by itself.
func inRegion[T any](ctx context.Context, s *store, request func(context.Context, ...func(*sdk.Options)) (T, error)) (T, error) {
	in := func(region string) func(*sdk.Options) {
		return func(o *sdk.Options) { o.Region = cmp.Or(region, o.Region) }
	}
	reply, err := request(ctx, in(aws.ToString(s.region.Load())))
	if !misdirected(err) {
		return reply, err
	}
	region := replyOf(err).Header.Get(regionHeader)
	if region == "" {
		region = s.askRegion(ctx)
	}
	if region == "" {
		return reply, err
	}
	s.region.Store(&region)
	return request(ctx, in(region))
}

// misdirected reports whether a request went to, or was signed for, the wrong region.
func misdirected(err error) bool {
	return statusOf(err) == http.StatusMovedPermanently ||
		slices.Contains([]string{"AuthorizationHeaderMalformed", "IllegalLocationConstraintException"}, codeOf(err))
}

// askRegion needs no rights, since S3 names the region in a refusal too.
func (s *store) askRegion(ctx context.Context) string {
	found, err := s.client.HeadBucket(ctx, &sdk.HeadBucketInput{Bucket: &s.bucket})
	if err != nil {
		return replyOf(err).Header.Get(regionHeader)
	}
	return aws.ToString(found.BucketRegion)
}
