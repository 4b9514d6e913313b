package bench

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"myhub/internal/hubtest"
	"myhub/internal/sandbox"
)

var (
	importRows  = flag.Int("import.rows", 5_000_000, "rows for BenchmarkImport, a multiple of 100000")
	importFiles = flag.Bool("import.local-infile", true, "the servers' local_infile during BenchmarkImport")
)

// BenchmarkImport copies a table into four sub-tables on two servers, and for comparison pipes its
// dump into one of those servers. Run it with -benchtime 1x.
func BenchmarkImport(b *testing.B) {
	r := newRigOf(b, orders)
	source, target := r.hub.Reference, r.hub.Nodes[0]
	r.config.Hosts = fmt.Sprintf(`<host type="write" name="old" address=%q {account}/>`, source.Addr())
	if err := r.hub.Reload(b, r.config); err != nil {
		b.Fatal(err)
	}
	r.fill(b, orders, *importRows, true)
	for _, node := range r.hub.Nodes {
		hubtest.Direct(b, node, "").Must(fmt.Sprint("SET GLOBAL local_infile = ", *importFiles))
	}
	timed := func(work func()) float64 {
		began := time.Now()
		work()
		return time.Since(began).Seconds()
	}
	command := func(args ...string) func() {
		return func() {
			if out, status := r.hub.Run(b, append(args, r.hub.Schema+".orders")...); status != 0 {
				b.Fatal(out)
			}
		}
	}
	var dumped, copied, compared float64
	for range b.N {
		r.hub.Connect(b).Must("TRUNCATE orders")
		dumped += timed(func() { pipeDump(b, source, target, r.hub.Schema) })
		spare := r.hub.Node(b, "spare")
		spare.Expect("SELECT COUNT(*) FROM orders", fmt.Sprint(*importRows))
		spare.Must("DROP TABLE orders")
		copied += timed(command("import", "old."+r.hub.Schema+".orders"))
		compared += timed(command("import", "finish"))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(dumped/float64(b.N), "dump-s")
	b.ReportMetric(copied/float64(b.N), "import-s")
	b.ReportMetric(compared/float64(b.N), "finish-s")
	b.ReportMetric(dumped/copied, "times-as-fast")
	r.reportPeak(b)
}

func pipeDump(b *testing.B, source, target *sandbox.Server, database string) {
	b.Helper()
	dumper, client, options := "mariadb-dump", "mariadb", []string{"--single-transaction"}
	if *onMySQL {
		dumper, client, options = "mysqldump", "mysql", append(options, "--set-gtid-purged=OFF", "--ssl-mode=DISABLED")
	}
	tool := func(name string, server *sandbox.Server, args ...string) *exec.Cmd {
		path, err := sandbox.Tool(flavor(), name)
		if err != nil {
			b.Fatal(err)
		}
		login := []string{"--no-defaults", "-h127.0.0.1", fmt.Sprint("-P", server.Port()), "-u" + sandbox.User}
		command := exec.CommandContext(b.Context(), path, append(login, args...)...)
		command.Env, command.Stderr = append(os.Environ(), "MYSQL_PWD="+sandbox.Password), os.Stderr
		return command
	}
	dump, load := tool(dumper, source, append(options, database, "orders")...), tool(client, target, database+"_spare")
	if *onMySQL {
		load.Args = append(load.Args, "--ssl-mode=DISABLED")
	}
	var err error
	if load.Stdin, err = dump.StdoutPipe(); err == nil {
		err = dump.Start()
	}
	if err == nil {
		err = load.Run()
	}
	if err != nil || dump.Wait() != nil {
		b.Fatal("the dump failed: ", err)
	}
}
