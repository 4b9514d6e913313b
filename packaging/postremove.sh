#!/bin/sh
set -eu

[ ! -d /run/systemd/system ] || systemctl daemon-reload

# Only dpkg --purge removes the file and the logs. The user stays, since other files may be its own.
if [ "$1" = purge ]; then
	rm -rf /usr/local/myhub/conf/myhub.xml /usr/local/myhub/logs /var/log/myhub.out
	rmdir /usr/local/myhub/conf /usr/local/myhub 2>/dev/null || true
fi
