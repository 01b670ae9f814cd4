package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"

	"github.com/sluiceml/sluice/internal/usererr"
)

// newS3Client takes keys from the environment or from AWS's shared files. It uses no credential chain, so it never
// asks another host who it is.
func newS3Client() (*s3.Client, error) {
	const longestRequest = 2 * time.Hour // only so that a silent server cannot hold a step for ever
	env, err := config.NewEnvConfig()
	if err != nil {
		return nil, usererr.New("the AWS variables cannot be read: %v", err)
	}
	profile, err := loadProfile(env)
	if err != nil {
		return nil, err
	}
	keys := env.Credentials
	if !keys.HasKeys() {
		keys = profile.Credentials
	}
	if !keys.HasKeys() {
		return nil, usererr.New("there are no keys for the store's bucket").
			Then("set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE to a profile that has keys")
	}
	options := s3.Options{
		Region:      cmp.Or(env.Region, profile.Region, "us-east-1"),
		Credentials: credentials.StaticCredentialsProvider{Value: keys},
		HTTPClient:  awshttp.NewBuildableClient().WithTimeout(longestRequest),
		// S3 gives this code to one of two conditional writes that overlap; its next try learns who won.
		Retryer: retry.AddWithErrorCodes(retry.NewStandard(), "ConditionalRequestConflict"),
		// Many compatible servers lack the newer checksums.
		RequestChecksumCalculation: aws.RequestChecksumCalculationWhenRequired,
		ResponseChecksumValidation: aws.ResponseChecksumValidationWhenRequired,
	}
	ofS3, _, err := env.GetServiceBaseEndpoint(context.Background(), s3.ServiceID)
	if endpoint := cmp.Or(ofS3, env.BaseEndpoint, profile.BaseEndpoint); endpoint != "" {
		options.BaseEndpoint, options.UsePathStyle = &endpoint, true
	}
	return s3.New(options), err
}

func loadProfile(env config.EnvConfig) (config.SharedConfig, error) {
	name := cmp.Or(env.SharedConfigProfile, config.DefaultSharedConfigProfile)
	profile, err := config.LoadSharedConfigProfile(context.Background(), name, func(files *config.LoadSharedConfigOptions) {
		files.ConfigFiles = []string{cmp.Or(env.SharedConfigFile, config.DefaultSharedConfigFilename())}
		files.CredentialsFiles = []string{cmp.Or(env.SharedCredentialsFile, config.DefaultSharedCredentialsFilename())}
	})
	if _, missing := errors.AsType[config.SharedConfigProfileNotExistError](err); err == nil || missing && env.SharedConfigProfile == "" {
		return profile, nil
	}
	return profile, usererr.New("the AWS profile %q cannot be read: %v", name, err)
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
	case "AccessDenied", "Forbidden", "InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken", "PermanentRedirect", "AuthorizationHeaderMalformed":
		return usererr.New("the store at %s refuses access: %s", b.locate(""), code).
			Then("check AWS_REGION, and that the keys may list, get, put and delete there")
	default:
		return fmt.Errorf("%s: %w", b.locate(key), refusal)
	}
}
