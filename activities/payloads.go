package activities

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	commonpb "go.temporal.io/api/common/v1"
	"go.temporal.io/sdk/converter"
	"google.golang.org/protobuf/proto"

	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/usererr"
)

// LargePayload is the size from which an input or a result goes to the store. It is close to Temporal's limit of 2 MiB,
// because a client in another language can read only the results that stay in the history.
const LargePayload = 2<<20 - 64<<10

// PayloadStorage makes a client and its workers keep large payloads in the store, and send their names in their place.
func PayloadStorage(s *store.Store) converter.ExternalStorage {
	return converter.ExternalStorage{Drivers: []converter.StorageDriver{payloadStore{s}}, PayloadSizeThreshold: LargePayload}
}

type payloadStore struct{ store *store.Store }

// storedPayload holds its JSON as text, in which a clean-up finds the artifacts that it names.
type storedPayload struct {
	Metadata map[string][]byte `json:"metadata"`
	Data     string            `json:"data"`
}

const claimKey = "artifact"

func (payloadStore) Name() string { return "sluice-store" } // Histories record it.

func (p payloadStore) Type() string { return p.Name() }

func (p payloadStore) Store(ctx converter.StorageDriverStoreContext, payloads []*commonpb.Payload) ([]converter.StorageDriverClaim, error) {
	claims := make([]converter.StorageDriverClaim, len(payloads))
	for i, payload := range payloads {
		err := ctx.GetLimiter().Permit(ctx.Context, payload, func() error {
			ref, err := p.put(ctx.Context, payload)
			claims[i].ClaimData = map[string]string{claimKey: string(ref)}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return claims, nil
}

func (p payloadStore) Retrieve(
	ctx converter.StorageDriverRetrieveContext, claims []converter.StorageDriverClaim,
) ([]*commonpb.Payload, error) {
	payloads := make([]*commonpb.Payload, len(claims))
	for i, claim := range claims {
		err := ctx.GetLimiter().Permit(ctx.Context, claim, func() error {
			ref := store.Ref(claim.ClaimData[claimKey])
			stored, err := store.JSON[storedPayload](ctx.Context, p.store, ref)
			payloads[i] = &commonpb.Payload{Metadata: stored.Metadata, Data: []byte(stored.Data)}
			if errors.Is(err, fs.ErrNotExist) {
				return BadInputError(usererr.New("a large input or result was kept in %s, which is gone", p.store.Locate(ref)).
					Then("check --store; sluice clean removes those of runs that have ended"))
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return payloads, nil
}

// put writes a payload unless the store has an intact copy.
func (p payloadStore) put(ctx context.Context, payload *commonpb.Payload) (store.Ref, error) {
	stored := storedPayload{Metadata: payload.GetMetadata(), Data: string(payload.GetData())}
	ref := store.Name("payload", 1, stored).With(".json")
	slot := store.Slot[storedPayload]{Store: p.store, Key: string(ref)}
	if earlier, err := slot.Load(ctx); err == nil && earlier.Data == stored.Data {
		return ref, nil
	}
	return ref, slot.Save(ctx, stored)
}

// prepare encodes a step's result, and stores it if it is large. The SDK does both again once the step has returned,
// but a failure there would be retried for ever, and shown to nobody.
func (p payloadStore) prepare(ctx context.Context, result any) error {
	payload, err := converter.GetDefaultDataConverter().ToPayload(result)
	if err != nil {
		panic(fmt.Sprintf("a step's result cannot be sent: %v", err))
	}
	if proto.Size(payload) >= LargePayload {
		_, err = p.put(ctx, payload)
	}
	return err
}
