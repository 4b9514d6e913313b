package clients

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"os/exec"
	"testing"

	"myhub/internal/hubtest"
	"myhub/internal/sandbox"
)

// To keep the screenshots: go test ./test/clients -run Adminer -artifacts
func TestAdminer(t *testing.T) {
	chromium, err := exec.LookPath(cmp.Or(os.Getenv("MYHUB_CHROMIUM"), "chromium"))
	if err != nil {
		t.Fatalf("%v: %s, or set MYHUB_CHROMIUM", err, installHint)
	}
	url := serveAdminer(t)
	withPeople(t, func(t *testing.T, hub *hubtest.Hub) {
		expectLines(t, run(t, "", "node", "testdata/adminer.js", hub.Addr, hub.Schema, url, chromium, t.ArtifactDir()),
			"tables: notes people towns", "structure: id name age town", "sorted: Cy Ann Eli Bob Dee", "editing: id name age town", "saved: Zoë Ann Eli Bob Dee")
		hub.Connect(t).Expect("SELECT name, age FROM people WHERE id = 3", "Zoë,20")
	})
}

func serveAdminer(t *testing.T) (url string) {
	port, err := sandbox.FreePort()
	if err != nil {
		t.Fatal(err)
	}
	address, scratch := fmt.Sprint("127.0.0.1:", port), t.TempDir()
	php := exec.CommandContext(t.Context(), "php", "-d", "session.save_path="+scratch, "-d", "upload_tmp_dir="+scratch, "-S", address, "-t", "/usr/share/adminer")
	if err := php.Start(); err != nil {
		t.Fatalf("%v: %s", err, installHint)
	}
	t.Cleanup(func() { _ = php.Wait() }) // the end of the test's context has killed it
	hubtest.Await(t, "PHP's web server", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	return "http://" + address + "/adminer/"
}
