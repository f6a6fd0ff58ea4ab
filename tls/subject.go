package tls

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/hex"
	"slices"
	"strings"
)

// attributeNames are those of RFC 2253. Go's own spelling lacks DC and UID, and reorders the rest.
var attributeNames = map[string]string{
	"2.5.4.3": "CN", "2.5.4.7": "L", "2.5.4.8": "ST", "2.5.4.10": "O", "2.5.4.11": "OU", "2.5.4.6": "C", "2.5.4.9": "STREET",
	"0.9.2342.19200300.100.1.25": "DC", "0.9.2342.19200300.100.1.1": "UID",
}

type attribute struct {
	Type  asn1.ObjectIdentifier
	Value asn1.RawValue
}

// attributeSET has its name because encoding/asn1 reads a SET by it.
type attributeSET []attribute

// Subject spells a certificate's subject as Kafka's ACLs do. It is empty for a certificate that has none.
func Subject(certificate *x509.Certificate) string {
	var names []attributeSET
	if _, err := asn1.Unmarshal(certificate.RawSubject, &names); err != nil {
		return ""
	}
	var parts []string
	for _, set := range slices.Backward(names) {
		var members []string
		for _, member := range set {
			members = append(members, member.String())
		}
		parts = append(parts, strings.Join(members, "+"))
	}
	return strings.Join(parts, ",")
}

func (a attribute) String() string {
	name, known := attributeNames[a.Type.String()]
	var text string
	if _, err := asn1.Unmarshal(a.Value.FullBytes, &text); err != nil || !known {
		return a.Type.String() + "=#" + hex.EncodeToString(a.Value.FullBytes)
	}
	escaped := strings.TrimPrefix(pkix.Name{CommonName: text}.String(), "CN=")
	return name + "=" + strings.ReplaceAll(escaped, "=", `\=`)
}
