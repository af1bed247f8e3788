// Package bucket gives tests and benchmarks an S3 bucket on loopback.
package bucket

import (
	"bytes"
	"context"
	"crypto/rand"
	"net/http"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

// The credentials that .ci/seaweedfs accepts. The fake takes any.
const (
	AccessKey = "DUCKGATETESTKEY"
	SecretKey = "duckgate-test-secret"
)

// Fake returns an S3 server that keeps its objects in memory.
func Fake() http.Handler { return gofakes3.New(s3mem.New()).Server() }

// Bucket is a bucket that can be written.
type Bucket struct {
	Name   string
	client *s3.Client
}

// New makes a bucket with a fresh name.
func New(endpoint string) (*Bucket, error) {
	b := &Bucket{Name: "test-" + strings.ToLower(rand.Text()[:10])}
	b.client = s3.New(s3.Options{
		BaseEndpoint: &endpoint, Region: "us-east-1", UsePathStyle: true, RequestChecksumCalculation: aws.RequestChecksumCalculationWhenRequired,
		Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: AccessKey, SecretAccessKey: SecretKey}, nil
		}),
	})
	_, err := b.client.CreateBucket(context.Background(), &s3.CreateBucketInput{Bucket: &b.Name})
	return b, err
}

// Put creates or replaces an object.
func (b *Bucket) Put(key string, content []byte) error {
	_, err := b.client.PutObject(context.Background(), &s3.PutObjectInput{Bucket: &b.Name, Key: &key, Body: bytes.NewReader(content)})
	return err
}

// Delete removes an object.
func (b *Bucket) Delete(key string) error {
	_, err := b.client.DeleteObject(context.Background(), &s3.DeleteObjectInput{Bucket: &b.Name, Key: &key})
	return err
}

// URL names an object or a prefix.
func (b *Bucket) URL(key string) string { return "s3://" + b.Name + "/" + key }

// Env holds the variables that lead a program to the endpoint, and nowhere else.
func Env(endpoint string) []string {
	return []string{"AWS_ENDPOINT_URL=" + endpoint, "AWS_EC2_METADATA_DISABLED=true", "AWS_ACCESS_KEY_ID=" + AccessKey, "AWS_SECRET_ACCESS_KEY=" + SecretKey}
}
