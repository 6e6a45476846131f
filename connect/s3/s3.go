// Package s3 lets a database keep cold storage and published tables in Amazon S3, or
// in any service that speaks its protocol:
//
//	db, err := tsdb.Open("data", s3.With(s3.Config{}))
//
// Locations are then written s3://bucket/prefix. Credentials stay in memory: they are
// in no file of the database, and in no error.
package s3

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"github.com/tsdb/tsdb"
)

// Config says where the service is, and who is asking. Its zero value takes all of
// that from the environment.
type Config struct {
	// Endpoint is the service's address, such as https://storage.example.com:9000. The
	// default is AWS_ENDPOINT_URL_S3 or AWS_ENDPOINT_URL, or else Amazon's.
	Endpoint string
	// Region defaults to AWS_REGION or AWS_DEFAULT_REGION. Without either, the service
	// is asked, which delays the first request.
	Region string
	// Without AccessKeyID, credentials are sought in AWS_ACCESS_KEY_ID and its
	// companions, then in the profile AWS_PROFILE of the shared files, and then in the
	// role of the pod, task or instance.
	AccessKeyID, SecretAccessKey, SessionToken string
	// Anonymous signs no request, as a public bucket allows.
	Anonymous bool
	// Transport, if not nil, carries the requests.
	Transport http.RoundTripper
}

// With returns the option by which a database reaches s3:// locations.
func With(c Config) tsdb.Option { return tsdb.WithObjectStore("s3", c.Open) }

// Open returns the store at a location, without making a request. With
// [tsdb.WithObjectStore], it gives a second service a scheme of its own.
func (c Config) Open(location *url.URL) (tsdb.ObjectStore, error) {
	if err := s3utils.CheckValidBucketName(location.Host); err != nil {
		return nil, err
	}
	endpoint, err := c.endpoint()
	if err != nil {
		return nil, err
	}
	options := minio.Options{
		Secure: endpoint.Scheme == "https", Region: cmp.Or(c.Region, os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")),
		MaxRetries: 1, // the database retries, within its own limits of time
	}
	if options.Creds, err = c.credentials(); err != nil {
		return nil, err
	}
	if options.Transport, err = c.transport(options.Secure); err != nil {
		return nil, err
	}
	client, err := minio.NewCore(endpoint.Host, &options)
	if err != nil {
		return nil, err
	}
	return &store{client, location.Host, strings.TrimPrefix(location.Path+"/", "/")}, nil
}

// endpoint does not quote a text that it refuses, which may hold a secret.
func (c Config) endpoint() (*url.URL, error) {
	u, err := url.Parse(cmp.Or(c.Endpoint, os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), "https://s3.amazonaws.com"))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || strings.Trim(u.Path, "/")+u.RawQuery != "" {
		return nil, errors.New("the endpoint of S3 must be http:// or https://, a host and perhaps a port, and nothing more")
	}
	return u, nil
}

func (c Config) transport(secure bool) (http.RoundTripper, error) {
	if c.Transport != nil {
		return c.Transport, nil
	}
	t, err := minio.DefaultTransport(secure)
	if err != nil {
		return nil, err
	}
	t.MaxIdleConnsPerHost = t.MaxIdleConns // or each step of a wide search would shake hands anew
	return t, nil
}
