# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Runs each of /share/checks/* in the guest. check.py is the other end.

TAINT_WARN=512

# Undo what a check left.
restore() {
	local loop

	if grep -q ' /mnt ' /proc/mounts; then
		umount /mnt || return
	fi
	set -- /sys/block/dm-*
	if [ -e "$1" ]; then
		dmsetup remove_all || return
	fi
	for loop in /sys/block/loop*/loop; do
		loop=${loop%/loop}
		[ ! -e "$loop/loop" ] || losetup -d "/dev/${loop##*/}" || return
	done
}

if [ $(($(cat /proc/sys/kernel/tainted) & TAINT_WARN)) != 0 ]; then
	dmesg
	echo "the kernel warned while booting"
	exit 1
fi
dmesg -c >/dev/null
cp -r /share/bin /usr

for check in /share/checks/*; do
	cp -r "$check/in" /tmp/check
	mkdir /tmp/check/out
	(
		cd /tmp/check || exit
		timeout -s KILL "$(cat "$check/seconds")" \
			sh -euo pipefail -c ". /work-in/helpers.sh; set -x; . $check/script"
	) >/tmp/log 2>&1
	status=$?
	restore >>/tmp/log 2>&1 || status=1
	cp -r /tmp/check/out /tmp/log "$check"
	rm -rf /tmp/check
	busybox dmesg -r -c >"$check/dmesg" # that of util-linux cannot do both
	echo $status >"$check/status"
done
