package tls

import (
	"crypto"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"regexp"
	"strings"

	"github.com/youmark/pkcs8"

	"weir/config"
)

// PEM gets pasted from YAML, and joined from files that start with a BOM or lack a last newline.
var (
	indent  = regexp.MustCompile(`(?m)^[ \t]+`)
	tidyPEM = strings.NewReplacer("\ufeff", "", "----------BEGIN", "-----\n-----BEGIN", "-----\ufeff", "-----\n")
)

func readBlocks(file config.Path, kind string) (blocks []*pem.Block, err error) {
	text, err := config.ReadText(file)
	if err != nil {
		return nil, err
	}
	text = tidyPEM.Replace(indent.ReplaceAllString(text, ""))
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		if strings.HasSuffix(block.Type, kind) {
			blocks = append(blocks, block)
		}
	}
	if len(blocks) == 0 {
		return nil, fmt.Errorf("%s holds no %s in PEM form; a JKS or PKCS#12 file goes under keystore or truststore, and openssl converts DER", file, strings.ToLower(kind))
	}
	// The library passes over a damaged block, such as the last of a file that is still being written.
	if strings.Count(text, kind+"-----") != 2*len(blocks) {
		return nil, fmt.Errorf("%s has a %s that is damaged or cut short; copy it again", file, strings.ToLower(kind))
	}
	return blocks, nil
}

func readCertificates(file config.Path) ([]*x509.Certificate, error) {
	blocks, err := readBlocks(file, "CERTIFICATE")
	if err != nil {
		return nil, err
	}
	certificates := make([]*x509.Certificate, len(blocks))
	for i, block := range blocks {
		if certificates[i], err = x509.ParseCertificate(block.Bytes); err != nil {
			return nil, fmt.Errorf("certificate %d of %s: %w; replace or remove it", i+1, file, err)
		}
	}
	return certificates, nil
}

func readKey(file config.Path, password string) (crypto.PrivateKey, error) {
	blocks, err := readBlocks(file, "PRIVATE KEY")
	if err != nil {
		return nil, err
	}
	block := blocks[0]
	traditional := block.Headers["DEK-Info"] != ""
	switch encrypted := traditional || block.Type == "ENCRYPTED PRIVATE KEY"; {
	case !encrypted:
		return parseKey(block.Type, block.Bytes)
	case password == "":
		return nil, fmt.Errorf("%s is encrypted; give its key_password", file)
	case traditional:
		der, err := x509.DecryptPEMBlock(block, []byte(password)) //nolint:staticcheck // openssl still writes these, and no peer sees the outcome
		key, unreadable := parseKey(block.Type, der)
		if err != nil || unreadable != nil {
			return nil, errWrongKeyPassword
		}
		return key, nil
	}
	key, err := pkcs8.ParsePKCS8PrivateKey(block.Bytes, []byte(password))
	switch {
	case err == nil:
		return key, nil
	case strings.Contains(err.Error(), "incorrect password"):
		return nil, errWrongKeyPassword
	}
	return nil, fmt.Errorf("%w; encrypt it anew with openssl pkcs8 -topk8 -v2 aes-256-cbc", err)
}

func parseKey(kind string, der []byte) (crypto.PrivateKey, error) {
	switch kind {
	case "RSA PRIVATE KEY":
		return x509.ParsePKCS1PrivateKey(der)
	case "EC PRIVATE KEY":
		return x509.ParseECPrivateKey(der)
	}
	return x509.ParsePKCS8PrivateKey(der)
}
