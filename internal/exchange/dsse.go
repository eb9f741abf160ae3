package exchange

import (
	"context"
	"encoding/base64"
	"encoding/json"

	"github.com/secure-systems-lab/go-securesystemslib/dsse"

	"surety/internal/sshkey"
)

const payloadType = "application/vnd.in-toto+json"

// envelop wraps s, signed if there is a key.
func envelop(ctx context.Context, s *statement, key *sshkey.Private) (*dsse.Envelope, error) {
	payload, err := json.Marshal(s)
	if err != nil {
		return nil, err
	}
	if key == nil {
		return &dsse.Envelope{PayloadType: payloadType, Payload: base64.StdEncoding.EncodeToString(payload), Signatures: []dsse.Signature{}}, nil
	}
	signer, err := dsse.NewEnvelopeSigner(keySigner{key})
	if err != nil {
		return nil, err
	}
	return signer.SignPayload(ctx, payloadType, payload)
}

type keySigner struct{ key *sshkey.Private }

func (s keySigner) Sign(_ context.Context, data []byte) ([]byte, error) { return s.key.SignBare(data) }

// KeyID gives no hint. Verifiers derive a key's id in different ways, and pass
// over a signature whose id is not the one that they derive.
func (keySigner) KeyID() (string, error) { return "", nil }
