// Package control carries a command from the myhub program to the hub that serves a file.
//
// Both ends derive a local socket's name from the file's path. The hub sends a challenge, and obeys
// only a caller whose answer shows that it can read the file.
package control

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
)

// A Request is a command line, once its flags are parsed.
type Request struct {
	// Command is the words after "myhub", such as "import status".
	Command string
	Args    []string
	// Options has the flags that were given, by name. A boolean one is "true" or "false".
	Options map[string]string
}

// Has reports whether a boolean flag is set.
func (r Request) Has(option string) bool { return r.Options[option] == "true" }

// Progress is how far one stage of a long command has come.
type Progress struct {
	Stage string
	// Total is 0 if it is unknown.
	Done, Total int64
}

// A call is all that the caller sends.
type call struct {
	Proof []byte
	Request
}

// A message is one thing that the hub sends: first the challenge, and last the end.
type message struct {
	Challenge string    `json:",omitempty"`
	Text      string    `json:",omitempty"`
	Progress  *Progress `json:",omitempty"`
	End       bool      `json:",omitempty"`
	Failure   string    `json:",omitempty"`
}

// prove includes the file's time, since the text of one that nobody has edited is no secret.
func prove(path, challenge string) ([]byte, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	mac := hmac.New(sha256.New, text)
	fmt.Fprint(mac, challenge, info.ModTime().UnixNano())
	return mac.Sum(nil), nil
}

// addressOf follows links in the folder's path only. The file may be a link that is swapped.
func addressOf(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	folder, err := filepath.EvalSymlinks(filepath.Dir(path))
	return socketName(filepath.Join(folder, filepath.Base(path))), err
}
