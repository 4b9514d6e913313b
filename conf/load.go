package conf

import "errors"

// Load reads the file at path.
func Load(path string) (*Config, error) {
	return nil, errors.New(path + ": loading is not written yet")
}
