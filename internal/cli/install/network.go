package install

import (
	"path/filepath"
	"slices"
	"strings"
)

// The variables that say how to reach a service and hold no secret, by the kind of their value.
// Any other of AWS's may be a secret.
var (
	wordVariables = []string{
		"AWS_PROFILE", "AWS_DEFAULT_PROFILE", "AWS_REGION", "AWS_DEFAULT_REGION", "AWS_ROLE_ARN", "AWS_ROLE_SESSION_NAME",
		"AWS_EC2_METADATA_DISABLED", "AWS_USE_FIPS_ENDPOINT", "AWS_USE_DUALSTACK_ENDPOINT", "NO_PROXY",
	}
	pathVariables = []string{"AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CA_BUNDLE", "SSL_CERT_FILE", "SSL_CERT_DIR"}
	urlVariables  = []string{"AWS_ENDPOINT", "AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL_STS", "HTTP_PROXY", "HTTPS_PROXY"}
)

// KeepNetworkVariables adds those of an environment's variables that the server needs to reach other machines.
func (e *Entry) KeepNetworkVariables(c *Client, environment []string, usesS3 bool) {
	e.Values = map[string]string{}
	for _, pair := range slices.Sorted(slices.Values(environment)) {
		name, value, _ := strings.Cut(pair, "=")
		upper := strings.ToUpper(name)
		needed := slices.Contains(slices.Concat(wordVariables, pathVariables, urlVariables), upper)
		if strings.HasPrefix(upper, "AWS_") {
			needed = usesS3
		}
		if !needed || value == "" {
			continue
		}
		written, ok := writtenValue(upper, value)
		if ok && !c.PassesVariables() {
			e.Values[name] = written
		} else {
			e.Variables = append(e.Variables, name)
		}
	}
}

// writtenValue returns a value that means the same in any folder, unless it may hold a secret.
func writtenValue(name, value string) (_ string, ok bool) {
	switch {
	case slices.Contains(urlVariables, name):
		return value, !strings.ContainsAny(value, "@?#")
	case slices.Contains(pathVariables, name):
		paths := []string{value}
		if name == "SSL_CERT_DIR" {
			paths = filepath.SplitList(value)
		}
		for i, path := range paths {
			absolute, err := filepath.Abs(path)
			if err != nil {
				return "", false
			}
			paths[i] = absolute
		}
		return strings.Join(paths, string(filepath.ListSeparator)), true
	}
	return value, slices.Contains(wordVariables, name)
}
