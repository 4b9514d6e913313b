# shellcheck shell=bash
# Finding and installing what the other scripts need. They source this file.

# The same folder as Go's os.UserCacheDir, since internal/sandbox looks there too.
if [[ $(uname) == Darwin ]]; then
	cache_dir=$HOME/Library/Caches/myhub
else
	cache_dir=${XDG_CACHE_HOME:-$HOME/.cache}/myhub
fi

say() { printf '%s\n' "$@" >&2; }

die() {
	say "$@"
	exit 1
}

have() { command -v "$1" >/dev/null; }

need_go() { have go || die "Go is not on PATH. Install Go 1.26 or later: https://go.dev/doc/install"; }

# is_server FLAVOR PROGRAM asks the program what it is, because MariaDB also installs itself as mysqld.
is_server() {
	case $("$2" --no-defaults --version 2>/dev/null) in
	*" Ver "*MariaDB*) [[ $1 == MariaDB ]] ;;
	*" Ver "*) [[ $1 == MySQL ]] ;;
	*) return 1 ;;
	esac
}

# have_server FLAVOR searches as sandbox.Find does.
have_server() {
	local variable=MYHUB_MYSQLD name=mysqld dirs dir
	[[ $1 == MySQL ]] || variable=MYHUB_MARIADBD name=mariadbd
	if [[ -n ${!variable:-} ]]; then
		is_server "$1" "${!variable}" || die "$variable=${!variable} is not a working $1 server."
		return
	fi
	IFS=: read -ra dirs <<<"$PATH"
	for dir in "${dirs[@]}" /usr/local/sbin /usr/sbin /usr/libexec "$cache_dir/mysql/bin"; do
		is_server "$1" "$dir/$name" && return
	done
	return 1
}

apt_get() {
	local as_root=(env)
	if ((EUID != 0)); then
		have sudo || die "There is no sudo here. As root, run: apt-get $*"
		as_root=(sudo env)
	fi
	"${as_root[@]}" DEBIAN_FRONTEND=noninteractive apt-get -q -y --no-install-recommends "$@"
}

install_mariadb() {
	have apt-get || die "Install MariaDB 10.11 or later, or set MYHUB_MARIADBD to the path of mariadbd."
	say "Installing Debian's mariadb-server and mariadb-client."
	apt_get update
	apt_get install mariadb-server mariadb-client
}

install_mysql() {
	conda_forge_install "$cache_dir/mysql" mysql-server=8.4 mysql-client=8.4
}

conda_client() {
	local client
	for client in micromamba "${MAMBA_EXE:-}" mamba conda "${CONDA_EXE:-}"; do
		command -v "$client" && return
	done
	return 1
}

# Only the distribution is trusted to supply micromamba: no installer is piped from the web.
install_micromamba() {
	if have apt-get && apt_get update && apt-get --simulate install micromamba &>/dev/null; then
		apt_get install micromamba
		return
	fi
	die "Installing $* needs micromamba, mamba or conda, and this system packages none of them." \
		"Install one and run this again: https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html" \
		"For the tests alone, it is enough to set MYHUB_MYSQLD to the mysqld of any MySQL 8.4."
}

# conda_forge_install FOLDER PACKAGE... replaces FOLDER, which an interrupted install may have left.
conda_forge_install() {
	local folder=$1
	shift
	conda_client >/dev/null || install_micromamba "$@"
	say "Installing $* from conda-forge into $folder."
	rm -rf "$folder"
	"$(conda_client)" create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge "$@"
}
