#!/bin/sh
# throwaway-root.sh INIT FOLDER COMMAND... runs COMMAND, as root, in a copy of this machine whose
# changes are kept in memory. It has its own processes and network, and FOLDER as /throwaway.
# INIT is sysv or systemd.
set -eu
init=$1 folder=$2
PATH=/usr/sbin:/usr/bin:/sbin:/bin:$PATH

case ${MYHUB_THROWAWAY_STAGE:-} in
"")
	if [ "$init" = systemd ]; then # it takes over the control group that it starts in
		parent=$(findmnt --noheadings --first-only --types cgroup2 --output TARGET)$(sed -n 's/^0:://p' /proc/self/cgroup)
		group=$(mktemp -d "$parent/myhub-test-XXXXXX")
		trap 'find "$group" -depth -type d -exec rmdir {} +' EXIT
		export group
	fi
	MYHUB_THROWAWAY_STAGE=mount unshare --mount --pid --net --uts --ipc --fork --kill-child "$0" "$@"
	;;
mount)
	ip link set lo up
	mount -t tmpfs tmpfs "$folder/root"
	cd "$folder/root"
	mkdir upper work merged
	mount -t overlay overlay -o lowerdir=/,upperdir=upper,workdir=work merged
	cd merged
	mkdir -p throwaway
	mount --bind -o ro "$folder" throwaway
	mount -t proc proc proc
	mount --bind -o ro proc/sys proc/sys
	mount -t sysfs -o ro sysfs sys
	mount -t tmpfs -o mode=755 tmpfs run
	mount -t tmpfs -o mode=755 tmpfs dev
	mkdir -m 1777 dev/shm
	cp -a /dev/null /dev/zero /dev/random /dev/urandom /dev/fd /dev/stdin /dev/stdout /dev/stderr dev
	[ "$init" = sysv ] || echo 0 >"$group/cgroup.procs"
	pivot_root . mnt
	umount --lazy /mnt
	shift 2
	if [ "$init" = sysv ]; then
		"$@"
		exit
	fi

	# systemd starts its journal and the command, and nothing of this machine's.
	rm -rf /etc/systemd/system/* /usr/lib/systemd/system/*.wants /usr/lib/systemd/system-generators/* /etc/fstab
	cat >/etc/systemd/system/throwaway.service <<-END
		[Unit]
		Wants=systemd-journald.service
		After=systemd-journald.service
		SuccessAction=exit-force
		FailureAction=exit-force
		[Service]
		Type=exec
		Environment=HOME=/root
		ExecStart=$*
		StandardOutput=append:/run/throwaway.out
	END
	touch /run/throwaway.out
	tail -s 0.05 -f /run/throwaway.out &
	echo 'ExecStopPost=sleep 0.3' >>/etc/systemd/system/throwaway.service
	container=throwaway exec unshare --cgroup setpriv --bounding-set -sys_boot,-sys_module,-sys_time,-sys_rawio,-syslog \
		sh -c 'mount -t cgroup2 cgroup2 /sys/fs/cgroup && exec /usr/lib/systemd/systemd --unit=throwaway.service'
	;;
esac
