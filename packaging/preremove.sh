#!/bin/sh
set -eu
PATH=/usr/sbin:/usr/bin:/sbin:/bin

# An upgrade runs this too. For a removal, rpm passes 0 and dpkg passes remove.
[ "$1" = 0 ] || [ "$1" = remove ] || exit 0

/usr/share/myhub/myhub.init stop
rm -f /etc/init.d/myhub /etc/rc?.d/[SK]??myhub /usr/local/myhub/.registered
! command -v systemctl >/dev/null || systemctl --quiet disable myhub.service || true
