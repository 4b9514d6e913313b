#!/bin/sh
# Runs after an installation or an upgrade, of the RPM and of the DEB.
set -eu
PATH=/usr/sbin:/usr/bin:/sbin:/bin
home=/usr/local/myhub
file=$home/conf/myhub.xml

have() { command -v "$1" >/dev/null; }

getent group myhub >/dev/null || groupadd --system myhub
getent passwd myhub >/dev/null ||
	useradd --system --gid myhub --no-create-home --home-dir $home --shell /usr/sbin/nologin --comment MyHub myhub

[ -d $home ] || install -d -m 755 $home
# The service only reads conf. A file made there gets the folder's group, so it can read that too.
[ -d $home/conf ] || install -d -m 2750 -o root -g myhub $home/conf
[ -d $home/logs ] || install -d -m 750 -o myhub -g myhub $home/logs
if [ ! -e $file ] && [ ! -L $file ]; then
	random=$(od -An -N16 -tx1 /dev/urandom)
	install -m 640 -o root -g myhub /usr/share/myhub/myhub.xml $home/.new
	# The password goes through a pipe, since every user can read a command line.
	echo "s/@PASSWORD@/$random/" | tr -d ' ' | sed -f - /usr/share/myhub/myhub.xml >$home/.new
	mv -T $home/.new $file
fi

# Only once, so that an upgrade does not enable what the operator has disabled.
if [ ! -e $home/.registered ]; then
	! have systemctl || systemctl --quiet enable myhub.service || echo "myhub will not start at boot." >&2
	# The package cannot hold this link: without SysV tools, it would make systemctl enable fail.
	if [ -d /etc/init.d ]; then
		ln -sf /usr/share/myhub/myhub.init /etc/init.d/myhub
		if have update-rc.d; then
			update-rc.d myhub defaults
		elif have chkconfig; then
			chkconfig --add myhub
		fi
	fi
	touch $home/.registered
	echo "Edit $file, and run: service myhub start"
fi

[ ! -d /run/systemd/system ] || systemctl daemon-reload
if /usr/share/myhub/myhub.init status >/dev/null 2>&1; then
	if myhub check -cnf $file >/dev/null; then
		/usr/share/myhub/myhub.init try-restart || echo "myhub did not start again; see: service myhub status" >&2
	else
		echo "The earlier myhub is still running. Correct the file, and run: service myhub restart" >&2
	fi
fi
