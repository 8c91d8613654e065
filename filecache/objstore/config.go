package objstore

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
)

// Config says how to reach a bucket. Printing one shows no secret; its JSON does hold them.
type Config struct {
	Endpoint     string `json:"endpoint"`
	Region       string `json:"region"`
	Bucket       string `json:"bucket"`
	PathStyle    bool   `json:"path_style,omitempty"`
	AccessKey    string `json:"access_key,omitempty"`
	SecretKey    string `json:"secret_key,omitempty"`
	SessionToken string `json:"session_token,omitempty"`
}

func (c Config) String() string { return "s3://" + c.Bucket + " at " + c.Endpoint }

// IsSecret reports whether a property's value must never be shown.
func IsSecret(property string) bool {
	switch canonicalName(property) {
	case "s3.access_key", "s3.secret_key", "s3.session_token":
		return true
	default:
		return false
	}
}

var olderNames = map[string]string{
	"aws_endpoint": "s3.endpoint", "aws_region": "s3.region", "aws_bucket": "s3.bucket",
	"aws_access_key": "s3.access_key", "aws_secret_key": "s3.secret_key", "aws_token": "s3.session_token",
}

func canonicalName(property string) string {
	property = strings.ToLower(property)
	return cmp.Or(olderNames[property], property)
}

// ParseConfig takes Doris's S3 properties, and returns the others by their names in lower case.
// Bucket may be left for the caller to fill in. Without keys, requests are anonymous.
func ParseConfig(properties map[string]string) (c Config, others map[string]string, err error) {
	pathStyle := "false"
	fields := map[string]*string{
		"s3.endpoint": &c.Endpoint, "s3.region": &c.Region, "s3.bucket": &c.Bucket, "use_path_style": &pathStyle,
		"s3.access_key": &c.AccessKey, "s3.secret_key": &c.SecretKey, "s3.session_token": &c.SessionToken,
	}
	others = map[string]string{}
	for name, value := range properties {
		if field := fields[canonicalName(name)]; field != nil {
			*field = strings.TrimSpace(value)
		} else {
			others[strings.ToLower(name)] = value
		}
	}
	if c.PathStyle, err = strconv.ParseBool(pathStyle); err != nil {
		return Config{}, nil, fmt.Errorf("use_path_style must be true or false, not %q", pathStyle)
	}
	if (c.AccessKey == "") != (c.SecretKey == "") {
		return Config{}, nil, errors.New("s3.access_key and s3.secret_key go together")
	}
	if !strings.Contains(c.Endpoint, "://") {
		c.Endpoint = "https://" + c.Endpoint
	}
	if u, err := url.Parse(c.Endpoint); err != nil || u.Host == "" || u.User != nil || u.RawQuery != "" || u.Scheme != "http" && u.Scheme != "https" {
		return Config{}, nil, errors.New("s3.endpoint must be a host or an http or https address, such as https://s3.eu-west-1.amazonaws.com")
	}
	c.Region = cmp.Or(c.Region, "us-east-1")
	return c, others, nil
}

// SplitURI takes apart s3://bucket/key. The key is as written: S3 has no escapes or queries in it.
func SplitURI(uri string) (bucket, key string, err error) {
	scheme, rest, _ := strings.Cut(uri, "://")
	if bucket, key, _ = strings.Cut(rest, "/"); bucket == "" || !strings.EqualFold(scheme, "s3") && !strings.EqualFold(scheme, "s3a") {
		return "", "", errors.New("the address must look like s3://bucket/path")
	}
	if strings.Contains(bucket, "@") || strings.Contains(bucket, ":") && strings.Contains(key, "@") { // A secret key may have a slash.
		return "", "", errors.New("the address may not hold credentials: use s3.access_key and s3.secret_key")
	}
	return bucket, key, nil
}
