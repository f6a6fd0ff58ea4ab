package keys

import (
	"context"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/kms"
	"github.com/aws/smithy-go"
)

// KMS is a key that AWS KMS has wrapped. Credentials come from the SDK's usual places.
type KMS struct {
	Region, Endpoint, KeyID string
	Context                 map[string]string
	Wrapped                 []byte
}

func (k KMS) identity() string { return fmt.Sprintf("kms %q %q %x", k.KeyID, k.Context, k.Wrapped) }

func (k KMS) unwrap(ctx context.Context) ([]byte, error) {
	// The ring does the retrying.
	settings, err := config.LoadDefaultConfig(ctx, config.WithRegion(k.Region), config.WithRetryMaxAttempts(1))
	if err != nil {
		return nil, fmt.Errorf("AWS's settings cannot be read: %w", err)
	}
	if settings.Region == "" {
		return nil, errors.New("no AWS region is set; give aws_kms.region, or set AWS_REGION")
	}
	if _, err := settings.Credentials.Retrieve(ctx); err != nil {
		return nil, errors.New("found no AWS credentials that work; give weir a role, or set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	if k.Endpoint != "" {
		settings.BaseEndpoint = aws.String(k.Endpoint)
	}
	request := &kms.DecryptInput{CiphertextBlob: k.Wrapped, EncryptionContext: k.Context}
	if k.KeyID != "" {
		request.KeyId = aws.String(k.KeyID)
	}
	reply, err := kms.NewFromConfig(settings).Decrypt(ctx, request)
	if err != nil {
		return nil, explainKMS(err)
	}
	return reply.Plaintext, nil
}

var kmsAdvice = map[string]string{
	"AccessDeniedException":       "let weir's role call kms:Decrypt with the KMS key, and check aws_kms.region",
	"UnrecognizedClientException": "check weir's AWS credentials",
	"InvalidSignatureException":   "check weir's AWS credentials, and its clock",
	"ExpiredTokenException":       "renew weir's AWS credentials",
	"InvalidCiphertextException":  "check aws_kms.wrapped, and that aws_kms.context is what it was wrapped with",
	"IncorrectKeyException":       "aws_kms.key_id is not the KMS key that made aws_kms.wrapped",
	"NotFoundException":           "check aws_kms.key_id and aws_kms.region",
	"DisabledException":           "enable the KMS key",
	"KMSInvalidStateException":    "check that the KMS key is enabled, and not about to be deleted",
}

// explainKMS never quotes a reply's message, which may echo the session token.
func explainKMS(err error) error {
	refusal, answered := errors.AsType[smithy.APIError](err)
	if !answered {
		return unreachable("AWS KMS", "aws_kms.region and aws_kms.endpoint", err)
	}
	if advice, known := kmsAdvice[refusal.ErrorCode()]; known {
		return fmt.Errorf("%s from AWS KMS; %s", refusal.ErrorCode(), advice)
	}
	return fmt.Errorf("%.40q from AWS KMS; check the service's health, and aws_kms.endpoint", refusal.ErrorCode())
}
