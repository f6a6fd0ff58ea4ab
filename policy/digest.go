package policy

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"weir/config"
)

// Digest changes with the mode, the contracts and their schema files. No secret goes into it.
func (p *Policy) Digest() string { return p.digest }

func digestOf(settings *config.Config) string {
	digested := struct {
		Mode       config.Mode
		TopicNames string
		Topics     []config.Contract
		Files      []string
	}{Mode: settings.Mode, TopicNames: settings.TopicNames.Text, Topics: settings.Topics}
	for i := range settings.Topics {
		contract := &settings.Topics[i]
		for _, part := range []*config.Part{&contract.Key, &contract.Value} {
			for _, file := range append([]config.Path{part.File}, part.References...) {
				text, _ := config.ReadText(file) // compiling reports a file that cannot be read
				digested.Files = append(digested.Files, text)
			}
		}
	}
	text, _ := json.Marshal(digested) // settings always encode
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])
}
