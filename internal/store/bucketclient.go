package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"

	"github.com/sluiceml/sluice/internal/usererr"
)

// clients makes a bucket's client, and makes it again when its keys may have been rotated.
type clients struct {
	mutex  sync.Mutex
	client *s3.Client
	stamp  string // of the shared files that it was made from
}

func (c *clients) get(ctx context.Context) (*s3.Client, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if stamp := sharedFilesStamp(); stamp != c.stamp {
		settings, err := loadAWS(ctx)
		if err == nil {
			c.client, c.stamp = newS3Client(settings), stamp
		} else if c.client == nil { // Otherwise a file may be half written, and the old keys serve until it is whole.
			return nil, err
		}
	}
	return c.client, nil
}

// renew has the next request ask for keys again.
func (c *clients) renew() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.stamp = ""
}

func newS3Client(settings aws.Config) *s3.Client {
	const longestRequest = 2 * time.Hour // only so that a silent server cannot hold a step for ever
	return s3.NewFromConfig(settings, func(options *s3.Options) {
		if client, buildable := options.HTTPClient.(*awshttp.BuildableClient); buildable {
			options.HTTPClient = client.WithTimeout(longestRequest)
		}
		// S3 gives this code to one of two conditional writes that overlap; its next try learns who won.
		options.Retryer = retry.AddWithErrorCodes(options.Retryer, "ConditionalRequestConflict")
		// Many compatible servers lack the newer checksums, and a host name for each bucket.
		options.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		options.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		options.UsePathStyle = options.BaseEndpoint != nil
	})
}

// explain turns the server's answer into the errors of a backend, or into a message.
func (b *bucket) explain(key string, err error) error {
	refusal, answered := errors.AsType[smithy.APIError](err)
	if err == nil {
		return nil
	} else if !answered {
		return fmt.Errorf("the store at %s cannot be reached: %w", b.locate(""), err)
	}
	switch code := refusal.ErrorCode(); code {
	case "NoSuchKey", "NotFound":
		return &fs.PathError{Op: "open", Path: b.locate(key), Err: fs.ErrNotExist}
	case "PreconditionFailed":
		return &fs.PathError{Op: "create", Path: b.locate(key), Err: fs.ErrExist}
	case "NoSuchBucket":
		return usererr.New("there is no bucket %q", b.name).Then("create it, or check --store and AWS_ENDPOINT_URL")
	case "AccessDenied", "Forbidden", "InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken",
		"PermanentRedirect", "AuthorizationHeaderMalformed":
		b.clients.renew()
		return usererr.New("the store at %s refuses access: %s", b.locate(""), code).
			Then("check AWS_REGION, and that the keys may list, get, put and delete there")
	default:
		return fmt.Errorf("%s: %w", b.locate(key), refusal)
	}
}
