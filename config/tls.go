package config

// TLS is whom to trust, and which certificate to show.
type TLS struct {
	CAFile   Path `yaml:"ca_file"`
	CertFile Path `yaml:"cert_file"`
	KeyFile  Path `yaml:"key_file"`

	At Place
}

func (t *TLS) check() error {
	if t != nil && (t.CertFile == "") != (t.KeyFile == "") {
		return t.At.Errorf("cert_file and key_file go together; give both")
	}
	return nil
}
