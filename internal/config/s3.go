package config

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/duckgate/duckgate/internal/source/s3"
)

var s3Settings = []Setting{
	{
		Name: "max-download", Placeholder: "SIZE", Default: "10GB",
		Help:  "The most that an S3 source may hold at once, and the size of the cache.",
		apply: one(func(c *Config) *int64 { return &c.MaxDownload }, parseSize),
	},
	{
		Name: "s3-check-interval", Placeholder: "TIME", Default: "60",
		Help:  "How long an S3 source is served before a call checks it for changes.",
		apply: one(func(c *Config) *time.Duration { return &c.S3CheckInterval }, parseDuration),
	},
}

// applyAllowDirs parts local folders from S3 prefixes.
func applyAllowDirs(c *Config, values []Value) (err error) {
	var folders []Value
	c.AllowURLs = nil
	for _, value := range values {
		if !s3.IsURL(value.Text) {
			folders = append(folders, value)
			continue
		}
		prefix, err := s3.Parse(strings.TrimSuffix(value.Text, "/") + "/")
		if err != nil {
			return fmt.Errorf("%s: %w", value.Origin, err)
		}
		c.AllowURLs = append(c.AllowURLs, prefix.String())
	}
	c.AllowDirs, err = parseAll(folders, parseFolder)
	return err
}

// privateS3Files lists the cache, which holds other sources' objects too, and the credentials in use.
func (c *Config) privateS3Files() (files []string) {
	inUse := slices.ContainsFunc(c.Sources, s3.IsURL)
	if inUse {
		files = s3.CredentialFiles()
	}
	if dir, err := s3.CacheDir(); err == nil {
		if _, err := os.Stat(dir); err == nil || inUse {
			files = append(files, dir)
		}
	}
	return files
}

// CheckS3Privacy fails if SQL could read the cache or the credentials once a caller has switched to S3.
func (c *Config) CheckS3Privacy() error {
	switched := *c
	switched.Sources = append(slices.Clone(c.Sources), "s3://any")
	return switched.checkPrivateFiles()
}
