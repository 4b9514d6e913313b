package sandbox

import (
	"os"
	"path/filepath"
	"runtime"
	"strconv"
)

func dataDir(folder *Folder) string { return filepath.Join(folder.Path, "data") }

// storageOptions apply both to initializing a data folder and to serving it.
func storageOptions(flavor Flavor, folder *Folder) []string {
	options := []string{
		"--no-defaults", // only understood in first place
		"--datadir=" + dataDir(folder),
		"--tmpdir=" + folder.Path, // a starting server deletes the temporary tables it finds there
		"--character-set-server=utf8mb4",
		"--innodb-buffer-pool-size=64M",
		"--innodb-log-buffer-size=4M",
		"--innodb-use-native-aio=OFF", // the kernel's supply of contexts runs out after a few servers
		"--key-buffer-size=1M",
	}
	if os.Geteuid() == 0 {
		options = append(options, "--user=root")
	}
	if flavor == MariaDB {
		return append(options, "--innodb-log-file-size=32M", "--aria-pagecache-buffer-size=16M")
	}
	return append(options,
		"--loose-innodb-redo-log-capacity=32M",
		// The lock tables of performance_schema are needed. These histories are most of its memory.
		"--performance-schema-digests-size=200",
		"--performance-schema-error-size=0",
		"--performance-schema-events-stages-history-long-size=0",
		"--performance-schema-events-statements-history-long-size=0",
		"--performance-schema-events-transactions-history-long-size=0",
		"--performance-schema-events-waits-history-long-size=0",
	)
}

func serveOptions(flavor Flavor, folder *Folder, port int) []string {
	options := append(storageOptions(flavor, folder),
		"--bind-address="+loopback,
		"--port="+strconv.Itoa(port),
		"--socket="+filepath.Join(folder.Path, "socket"),
		"--skip-name-resolve",
		"--max-connections=1000",
		"--server-id="+strconv.Itoa(port),
		"--log-bin=binlog",
		"--relay-log=relay",
		"--loose-binlog-format=ROW",
	)
	if runtime.GOOS == "windows" {
		options = append(options, "--console") // or the log goes to a file
	}
	if flavor == MySQL {
		options = append(options, "--loose-mysqlx=OFF", "--gtid-mode=ON", "--enforce-gtid-consistency=ON")
	}
	return options
}
