package schema

import (
	"fmt"
	"unicode/utf8"
)

// checkEncoding finds a name or a string that is not UTF-8, in which a server may put a ? for each stray byte.
func (c *createStatement) checkEncoding() error {
	for i := range c.Tokens {
		if text := c.word(i); !utf8.ValidString(text) && !c.Is(i-1, "_binary") {
			return fmt.Errorf("%.60q is not in UTF-8; save the file as that", text)
		}
	}
	return nil
}
