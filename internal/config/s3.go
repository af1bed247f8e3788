package config

import (
	"fmt"
	"strings"
	"time"

	"github.com/duckgate/duckgate/internal/source"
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
		if !source.IsS3(value.Text) {
			folders = append(folders, value)
			continue
		}
		prefix, err := source.ParseS3(strings.TrimSuffix(value.Text, "/") + "/")
		if err != nil {
			return fmt.Errorf("%s: %w", value.Origin, err)
		}
		c.AllowURLs = append(c.AllowURLs, prefix.String())
	}
	c.AllowDirs, err = parseAll(folders, parseFolder)
	return err
}
