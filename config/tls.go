package config

import "cmp"

// TLS is whom to trust, and which certificate to show.
type TLS struct {
	CertFile    Path   `yaml:"cert_file"`
	KeyFile     Path   `yaml:"key_file"`
	KeyPassword string `yaml:"key_password"`
	Keystore    *Store `yaml:"keystore"`

	// CAFile vouches for servers, and ClientCAFile for clients. Truststore stands in for either.
	CAFile       Path   `yaml:"ca_file"`
	ClientCAFile Path   `yaml:"client_ca_file"`
	Truststore   *Store `yaml:"truststore"`
	// ServerName is the name that a server's certificate must bear, if not the host that is dialled.
	ServerName string `yaml:"server_name"`

	At Place
}

// Store is a JKS or PKCS#12 file.
type Store struct {
	File        Path   `yaml:"file"`
	Password    string `yaml:"password"`
	KeyPassword string `yaml:"key_password"`
	Alias       string `yaml:"alias"`

	At Place
}

// HasCertificate reports whether the section names a certificate to show.
func (t *TLS) HasCertificate() bool { return t != nil && (t.CertFile != "" || t.Keystore != nil) }

// HasTrust reports whether the section names whom to trust.
func (t *TLS) HasTrust() bool {
	return t != nil && (t.CAFile != "" || t.ClientCAFile != "" || t.Truststore != nil)
}

// check is for a section with which weir connects to a server.
func (t *TLS) check() error {
	switch {
	case t == nil:
		return nil
	case t.ClientCAFile != "":
		return t.At.Key("client_ca_file").Errorf("is for listeners; name the server's authority in ca_file")
	}
	return t.checkFiles()
}

func (t *TLS) checkListening() error {
	switch {
	case t == nil:
		return nil
	case t.CAFile != "":
		return t.At.Key("ca_file").Errorf("a listener has no use for it; name the clients' authority in client_ca_file, or put the chain in cert_file")
	case t.ServerName != "":
		return t.At.Key("server_name").Errorf("a listener has no use for it; set listen.advertise")
	case !t.HasCertificate():
		return t.At.Errorf("a listener needs a certificate; give cert_file and key_file, or keystore")
	}
	return t.checkFiles()
}

func (t *TLS) checkFiles() error {
	switch {
	case (t.CertFile == "") != (t.KeyFile == ""):
		return t.At.Errorf("cert_file and key_file go together; give both")
	case t.CertFile != "" && t.Keystore != nil:
		return t.At.Key("keystore").Errorf("give a keystore, or cert_file and key_file, not both")
	case t.KeyPassword != "" && t.KeyFile == "":
		return t.At.Key("key_password").Errorf("is for key_file; a keystore has its own key_password")
	case t.Truststore != nil && cmp.Or(t.CAFile, t.ClientCAFile) != "":
		return t.At.Key("truststore").Errorf("give a truststore or a PEM file of authorities, not both")
	case t.Truststore != nil && cmp.Or(t.Truststore.Alias, t.Truststore.KeyPassword) != "":
		return t.Truststore.At.Errorf("takes only file and password; weir trusts every certificate in it")
	}
	// An empty variable must not turn into a listener that asks for no certificate.
	for key, file := range map[string]Path{"ca_file": t.CAFile, "client_ca_file": t.ClientCAFile} {
		if t.At.Has(key) && file == "" {
			return t.At.Key(key).Errorf("is empty; name a file, or remove the key")
		}
	}
	return cmp.Or(t.Keystore.check(), t.Truststore.check())
}

func (s *Store) check() error {
	if s != nil && s.File == "" {
		return s.At.Key("file").Errorf("missing; name a JKS or PKCS#12 file")
	}
	return nil
}
