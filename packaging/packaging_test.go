package packaging

import (
	"strings"
	"testing"
)

func TestServiceFilesFollowTheLayout(t *testing.T) {
	systemd, sysV, err := Layout{Program: "/opt/a b/hub", File: "/etc/hub.xml", Folder: "/srv/hub", User: "ann"}.ServiceFiles()
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{systemd, sysV} {
		if strings.Contains(text, Installed.Folder) || strings.Contains(text, Installed.Program) || strings.Contains(text, "{{") ||
			!strings.Contains(text, `"/opt/a b/hub"`) || !strings.Contains(text, "\nUser=ann\n") {
			t.Errorf("not all was replaced in:\n%s", text)
		}
	}
}

func TestServiceFilesRefuseSpecialCharacters(t *testing.T) {
	for _, path := range []string{`/a"b`, "/$HOME", "/100%", "/a\nb", "/{{Path}}", "/a`b`"} {
		layout := Installed
		layout.File = path
		if _, _, err := layout.ServiceFiles(); err == nil {
			t.Errorf("%q was accepted", path)
		}
	}
}
