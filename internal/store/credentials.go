package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/credentials/endpointcreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/smithy-go/logging"

	"github.com/sluiceml/sluice/internal/usererr"
)

// InstanceRoleVariable names the setting that lets Sluice ask the metadata service of its machine or container for keys.
const InstanceRoleVariable = "SLUICE_INSTANCE_ROLE"

// loadAWS returns the SDK's own settings and chain of credentials, once that has given keys.
func loadAWS(ctx context.Context) (aws.Config, error) {
	options := []func(*config.LoadOptions) error{
		config.WithDefaultRegion("us-east-1"),
		config.WithDefaultsMode(aws.DefaultsModeLegacy), // The mode "auto" asks the metadata service for the region.
		config.WithLogger(logging.Nop{}),
		config.WithCredentialsCacheOptions(func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = 2 * time.Minute }),
	}
	if allowed, _ := strconv.ParseBool(os.Getenv(InstanceRoleVariable)); !allowed { // Whatever is not true is no.
		options = append(options,
			config.WithEC2RoleCredentialOptions(func(o *ec2rolecreds.Options) { o.Client = noMetadata{} }),
			config.WithEndpointCredentialOptions(func(o *endpointcreds.Options) {
				o.HTTPClient, o.Retryer = noMetadata{}, aws.NopRetryer{}
			}))
	}
	settings, err := config.LoadDefaultConfig(ctx, options...)
	if err != nil {
		return settings, usererr.New("the AWS settings cannot be read: %v", err).Then("check AWS_PROFILE and the other AWS_ variables")
	}
	if _, err = settings.Credentials.Retrieve(ctx); errors.Is(err, errNoMetadata) {
		return settings, usererr.New("there are no keys for the store's bucket").
			Then("set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE; for this machine's or container's role, set %s=true",
				InstanceRoleVariable)
	} else if err != nil {
		return settings, fmt.Errorf("getting keys for the store's bucket: %w", err)
	}
	return settings, nil
}

// noMetadata takes the place of the clients of EC2's and of containers' metadata services, and sends nothing.
type noMetadata struct{}

var errNoMetadata = errors.New("the metadata service may not be asked")

func (noMetadata) Do(*http.Request) (*http.Response, error) { return nil, errNoMetadata }

func (noMetadata) GetMetadata(context.Context, *imds.GetMetadataInput, ...func(*imds.Options)) (*imds.GetMetadataOutput, error) {
	return nil, errNoMetadata
}

// sharedFilesStamp changes when one of AWS's shared files does. The SDK renews keys that expire, but reads those files once.
func sharedFilesStamp() (stamp string) {
	for _, path := range []string{
		cmp.Or(os.Getenv("AWS_SHARED_CREDENTIALS_FILE"), config.DefaultSharedCredentialsFilename()),
		cmp.Or(os.Getenv("AWS_CONFIG_FILE"), config.DefaultSharedConfigFilename()),
	} {
		content, _ := os.ReadFile(path) // One that cannot be read counts as empty.
		stamp += Digest(content)
	}
	return stamp
}
