package hub

import (
	"context"
	"encoding/json"
	"io/fs"
	"path"
	"strings"

	"github.com/sluiceml/sluice/internal/usererr"
)

const (
	configFile  = "config.json"
	weightsFile = "model.safetensors"
	modulesFile = "modules.json"

	maxWeightsBytes = 2 << 30
	maxOtherBytes   = 64 << 20
	maxModules      = 16

	chooseAnother = "choose another encoder, such as all-MiniLM-L6-v2"
)

// source is one commit of a model, in the cache or on the Hub.
type source interface {
	// has reports whether the commit has a file. A source may not know, which is an error if the answer matters.
	has(ctx context.Context, file string, matters bool) (bool, error)
	// read returns a file that it has.
	read(ctx context.Context, file string) ([]byte, error)
}

// selectFiles asks a source for each file that an encoder needs, and says if it lacks an essential one.
func selectFiles(ctx context.Context, from source) error {
	for _, choices := range [][]string{{configFile}, {weightsFile}, {"tokenizer.json", "vocab.txt"}} {
		if err := selectFirst(ctx, from, choices); err != nil {
			return err
		}
	}
	modular, err := from.has(ctx, modulesFile, true)
	if err != nil {
		return err
	}
	optional := []optionalFile{
		{"tokenizer_config.json", true}, {"sentence_bert_config.json", modular}, {"config_sentence_transformers.json", modular},
	}
	if modular {
		configs, err := moduleConfigs(ctx, from)
		if err != nil {
			return err
		}
		optional = append(optional, configs...)
	}
	for _, file := range optional {
		if _, err := from.has(ctx, file.name, file.matters); err != nil {
			return err
		}
	}
	return nil
}

// optionalFile does not matter where Python never asks for it: a cache that Python filled has no record of it then.
type optionalFile struct {
	name    string
	matters bool
}

func selectFirst(ctx context.Context, from source, choices []string) error {
	for _, file := range choices {
		if found, err := from.has(ctx, file, true); found || err != nil {
			return err
		}
	}
	return missingError{choices}
}

// missingError is a commit's lack of all the files that could serve one purpose.
type missingError struct{ choices []string }

func (e missingError) Error() string { return "it has no " + strings.Join(e.choices, " or ") }

func moduleConfigs(ctx context.Context, from source) ([]optionalFile, error) {
	data, err := from.read(ctx, modulesFile)
	if err != nil {
		return nil, err
	}
	var modules []struct {
		Path string `json:"path"`
		Type string `json:"type"`
	}
	if err := json.Unmarshal(data, &modules); err != nil {
		return nil, usererr.New("its %s is damaged: %v", modulesFile, err).Then(chooseAnother)
	}
	if len(modules) > maxModules {
		return nil, usererr.New("it has %d modules; the limit is %d", len(modules), maxModules).Then(chooseAnother)
	}
	var configs []optionalFile
	for _, module := range modules {
		if module.Path == "" || module.Path == "." {
			continue
		}
		if !fs.ValidPath(module.Path) || strings.ContainsAny(module.Path, `\:`) {
			return nil, usererr.New("its %s names the folder %q, which is outside the model", modulesFile, module.Path).Then(chooseAnother)
		}
		configs = append(configs, optionalFile{path.Join(module.Path, configFile), !strings.HasSuffix(module.Type, ".Normalize")})
	}
	return configs, nil
}
