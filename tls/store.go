package tls

import (
	"bytes"
	"cmp"
	"crypto"
	"crypto/x509"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"software.sslmate.com/src/go-pkcs12"

	"weir/config"
)

// readStore goes by a file's content, since keytool writes PKCS#12 to a file named .jks unless told otherwise.
func readStore(store *config.Store) (content []byte, isJKS bool, err error) {
	const jksMagic, derSequence = "\xfe\xed\xfe\xed", "\x30"
	at := store.At.Key("file")
	if content, err = os.ReadFile(string(store.File)); err != nil {
		return nil, false, at.Errorf("%v", err)
	}
	isJKS = bytes.HasPrefix(content, []byte(jksMagic))
	if !isJKS && !bytes.HasPrefix(content, []byte(derSequence)) {
		return nil, false, at.Errorf("%s is neither JKS nor PKCS#12; PEM goes under cert_file, key_file and ca_file", store.File)
	}
	return content, isJKS, nil
}

func wrongPassword(store *config.Store) error {
	return store.At.Key("password").Errorf("is not the password of %s; correct it", store.File)
}

func unreadable(store *config.Store, err error, fix string) error {
	if errors.Is(err, pkcs12.ErrIncorrectPassword) {
		return wrongPassword(store)
	}
	return store.At.Key("file").Errorf("%s: %v; %s", store.File, err, fix)
}

func readKeystore(store *config.Store) (crypto.PrivateKey, []*x509.Certificate, error) {
	content, isJKS, err := readStore(store)
	switch {
	case err != nil:
		return nil, nil, err
	case isJKS:
		return readJKSKey(store, content)
	case cmp.Or(store.KeyPassword, store.Password) != store.Password:
		return nil, nil, store.At.Key("key_password").Errorf("%s is PKCS#12, which has one password; remove this one", store.File)
	}
	key, first, others, err := pkcs12.DecodeChain(content, store.Password)
	if err != nil {
		return nil, nil, unreadable(store, err, "give a store with one key and its certificate")
	}
	return key, append([]*x509.Certificate{first}, others...), nil
}

func openJKS(store *config.Store, content []byte, passwordOptional bool) (keystore.KeyStore, error) {
	jks := keystore.New(keystore.WithOrderedAliases())
	switch err := jks.Load(bytes.NewReader(content), []byte(store.Password)); {
	case err == nil:
	case !strings.Contains(err.Error(), "invalid digest"):
		return jks, unreadable(store, err, "copy it again")
	case !passwordOptional || store.Password != "":
		return jks, wrongPassword(store)
	}
	return jks, nil
}

func readJKSKey(store *config.Store, content []byte) (crypto.PrivateKey, []*x509.Certificate, error) {
	jks, err := openJKS(store, content, false)
	if err != nil {
		return nil, nil, err
	}
	aliases := slices.DeleteFunc(jks.Aliases(), jks.IsTrustedCertificateEntry)
	if len(aliases) == 0 {
		return nil, nil, store.At.Key("file").Errorf("%s holds no key; if it is a truststore, name it there", store.File)
	}
	alias := cmp.Or(store.Alias, aliases[0])
	if !jks.IsPrivateKeyEntry(alias) || store.Alias == "" && len(aliases) > 1 {
		return nil, nil, store.At.Key("alias").Errorf("name one of the keys in %s: %q", store.File, aliases)
	}
	entry, err := jks.GetPrivateKeyEntry(alias, []byte(cmp.Or(store.KeyPassword, store.Password)))
	if err != nil {
		return nil, nil, store.At.Key("key_password").Errorf("%v", errWrongKeyPassword)
	}
	key, err := x509.ParsePKCS8PrivateKey(entry.PrivateKey)
	if err != nil {
		return nil, nil, unreadable(store, err, "use an RSA, ECDSA or Ed25519 key")
	}
	certificates, err := parseJKSCertificates(store, entry.CertificateChain)
	return key, certificates, err
}

func parseJKSCertificates(store *config.Store, stored []keystore.Certificate) (certificates []*x509.Certificate, err error) {
	for _, entry := range stored {
		certificate, err := x509.ParseCertificate(entry.Content)
		if err != nil {
			return nil, unreadable(store, err, "replace or remove that certificate")
		}
		certificates = append(certificates, certificate)
	}
	return certificates, nil
}

func readTruststore(store *config.Store) (certificates []*x509.Certificate, err error) {
	content, isJKS, err := readStore(store)
	if err != nil {
		return nil, err
	}
	const fix = "make a store of authorities alone with keytool -importcert, or give them as a PEM file"
	if isJKS {
		certificates, err = readJKSTrust(store, content)
	} else if certificates, err = pkcs12.DecodeTrustStore(content, store.Password); err != nil {
		err = unreadable(store, err, fix)
	}
	if err == nil && len(certificates) == 0 {
		err = unreadable(store, errors.New("no trusted certificate"), fix)
	}
	return certificates, err
}

// readJKSTrust needs no password, as Java needs none: in JKS it only guards a checksum.
func readJKSTrust(store *config.Store, content []byte) ([]*x509.Certificate, error) {
	jks, err := openJKS(store, content, true)
	if err != nil {
		return nil, err
	}
	var trusted []keystore.Certificate
	for _, alias := range jks.Aliases() {
		if entry, err := jks.GetTrustedCertificateEntry(alias); err == nil {
			trusted = append(trusted, entry.Certificate)
		}
	}
	return parseJKSCertificates(store, trusted)
}
