package tls

import (
	"crypto/x509"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"weir/config"
)

// The files in testdata come from openssl and keytool: see make.sh there.
func load(t *testing.T, section string) (*Config, error) {
	t.Helper()
	settings, err := config.Parse("testdata/weir.yaml", "upstream: {bootstrap: 'kafka:9093', tls: {"+section+"}}", config.Overrides{})
	must(t, err)
	return Upstream(settings.Upstream.TLS)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantTrusted(t *testing.T, loaded *Config) {
	t.Helper()
	shown, issuers := loaded.Certificates[0], x509.NewCertPool()
	for _, raw := range shown.Certificate[1:] {
		issuer, err := x509.ParseCertificate(raw)
		must(t, err)
		issuers.AddCert(issuer)
	}
	_, err := shown.Leaf.Verify(x509.VerifyOptions{Roots: loaded.RootCAs, Intermediates: issuers, DNSName: "gateway.example"})
	must(t, err)
}

func TestEveryFormThatOpensslAndKeytoolWriteGivesAWholeChain(t *testing.T) {
	for _, section := range []string{
		"cert_file: backwards.crt, key_file: leaf.key, ca_file: root.crt",
		"cert_file: backwards.crt, key_file: pkcs1.key, truststore: {file: trust.jks}",
		"cert_file: backwards.crt, key_file: pkcs8.key, key_password: example, truststore: {file: trust.jks, password: example}",
		"cert_file: backwards.crt, key_file: traditional.key, key_password: example, truststore: {file: trust.p12, password: example}",
		"keystore: {file: openssl.p12, password: example}, ca_file: root.crt",
		"keystore: {file: legacy.p12, password: example}, ca_file: root.crt",
		"keystore: {file: keytool.p12, password: example, key_password: example}, ca_file: root.crt",
		"keystore: {file: keytool.jks, password: example}, truststore: {file: keytool.jks, password: example}",
		"keystore: {file: two.jks, password: example, alias: Gateway, key_password: another}, ca_file: root.crt",
	} {
		t.Run(section, func(t *testing.T) {
			loaded, err := load(t, section)
			must(t, err)
			wantTrusted(t, loaded)
		})
	}
}

func rewritten(t *testing.T, name string, change func(string) string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	must(t, err)
	file := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(file, []byte(change(string(text))), 0o600))
	return file
}

func TestPEMReadsAlikeAsWindowsSavesIt(t *testing.T) {
	windows := func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }
	loaded, err := load(t, "key_password: example, cert_file: "+rewritten(t, "backwards.crt", windows)+
		", key_file: "+rewritten(t, "traditional.key", windows)+", ca_file: "+rewritten(t, "root.crt", windows))
	must(t, err)
	wantTrusted(t, loaded)
}

func TestPEMReadsAlikeWhenPastedOrJoined(t *testing.T) {
	for _, seam := range []string{"-----\n\ufeff-----", "----------", "-----\ufeff-----"} {
		joined := func(text string) string { return strings.ReplaceAll(text, "-----\n-----", seam) }
		pasted := func(text string) string { return "  " + strings.ReplaceAll(text, "\n", "\n  ") }
		loaded, err := load(t, "key_file: leaf.key, cert_file: "+rewritten(t, "backwards.crt", joined)+", ca_file: "+rewritten(t, "root.crt", pasted))
		must(t, err)
		wantTrusted(t, loaded)
	}
}

func TestPromise7PayloadsStayPrivate_ABadStoreNamesTheCauseAndNoPassword(t *testing.T) {
	cut := func(text string) string { return text[:len(text)-200] }
	for section, want := range map[string]string{
		"keystore: {file: keytool.jks, password: hunter2}":                      "keystore.password: is not the password of",
		"keystore: {file: keytool.p12, password: hunter2}":                      "keystore.password: is not the password of",
		"truststore: {file: trust.jks, password: hunter2}":                      "truststore.password: is not the password of",
		"truststore: {file: trust.p12, password: hunter2}":                      "truststore.password: is not the password of",
		"truststore: {file: openssl.p12, password: example}":                    "keytool -importcert",
		"truststore: {file: root.crt}":                                          "neither JKS nor PKCS#12",
		"keystore: {file: trust.jks, password: example}":                        "holds no key",
		"keystore: {file: two.jks, password: example}":                          `["gateway" "other"]`,
		"keystore: {file: two.jks, password: example, alias: gateway}":          "the key's password is wrong",
		"keystore: {file: absent.jks}":                                          "no such file",
		"cert_file: leaf.crt, key_file: pkcs8.key":                              "give its key_password",
		"cert_file: leaf.crt, key_file: pkcs8.key, key_password: hunter2":       "the key's password is wrong",
		"cert_file: leaf.crt, key_file: traditional.key, key_password: hunter2": "the key's password is wrong",
		"cert_file: root.crt, key_file: leaf.key":                               "belongs to the key",
		"ca_file: trust.jks":                                                    "goes under keystore or truststore",
		"ca_file: " + rewritten(t, "backwards.crt", cut):                        "cut short",
		"truststore: {file: " + rewritten(t, "trust.jks", cut) + "}":            "copy it again",
	} {
		if _, err := load(t, section); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", section, err, want)
		}
	}
}

func TestASubjectIsSpeltAsJavaSpellsIt(t *testing.T) {
	certificates, err := readCertificates("testdata/subject.crt")
	must(t, err)
	want, err := os.ReadFile("testdata/subject.txt")
	must(t, err)
	var configured config.Subject
	must(t, configured.UnmarshalText(want))
	if got := Subject(certificates[0]); got != string(want) || got != string(configured) {
		t.Errorf("got %s, Java has %s, and the configuration reads that as %s", got, want, configured)
	}
}

func FuzzSubject(f *testing.F) {
	certificates, err := readCertificates("testdata/subject.crt")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(certificates[0].RawSubject)
	f.Fuzz(func(t *testing.T, raw []byte) {
		// No value may pass for a further part of the name.
		unescaped := strings.NewReplacer(`\\`, "", `\,`, "", `\+`, "", `\=`, "").Replace(Subject(&x509.Certificate{RawSubject: raw}))
		for part := range strings.FieldsFuncSeq(unescaped, func(r rune) bool { return r == ',' || r == '+' }) {
			if strings.Count(part, "=") != 1 {
				t.Errorf("%q has the part %q", unescaped, part)
			}
		}
	})
}
