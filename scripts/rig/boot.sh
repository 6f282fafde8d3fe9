# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154 # the other parts of the rig set the variables
# Booting the selected target.

# make_initrd MODDIR [FILE...]: $tmp/initrd, from the cached parts and $tmp/overlay.
make_initrd() {
	local overlay=$tmp/overlay modules

	[[ -d $1 ]] || die "no directory $1"
	need "$qemu_package" cpio kmod xz-utils
	if is_own_kernel; then
		use_own_kernel "$1"
	else
		prepare_kernel
	fi
	prepare_root
	[[ ${GUEST_PYTHON:-0} == 0 ]] || prepare_python
	modules=usr/lib/modules/$release
	mkdir -p "$overlay/work-in" "$overlay/$modules/extra"
	find "$1/" -maxdepth 1 -name '*.ko' -exec cp -t "$overlay/$modules/extra" {} +

	# The links show depmod the stock modules, which the guest gets from modules.cpio.
	ln -s usr/lib "$overlay/lib"
	ln -s "$kernel/$modules"/* "$overlay/$modules"
	depmod -b "$overlay" "$release"
	find "$overlay" -type l -delete

	install "$rig/init" "$overlay"
	(($# == 1)) || cp -rL "${@:2}" "$overlay/work-in"
	{
		cat "$root/root.cpio" "$kernel/modules.cpio"
		[[ ${GUEST_PYTHON:-0} == 0 ]] || cat "$python/python.cpio"
		(cd "$overlay" && pack .)
	} >"$tmp/initrd"
}

# boot TIMEOUT QEMU-ARGUMENT...
boot() {
	local disk=${GUEST_DISK:-$tmp/disk} options=("${@:2}")
	# With fixed addresses, QEMU translates a program once and not at every start.
	local append="console=$console loglevel=1 panic=-1 oops=panic norandmaps"

	# On a busy host, the timer can miss the few milliseconds in which x86 wants to see it tick.
	[[ $arch != amd64 ]] || append+=" no_timer_check"
	# x86 patches its code while it boots, and with a second emulated CPU running that can hang.
	[[ $arch != amd64 ]] || append+=" maxcpus=1"
	# QEMU's Pi has no power domains, and their driver faults.
	[[ $machine != raspi* ]] || append+=" initcall_blacklist=bcm2835_power_driver_init"
	[[ -e $disk ]] || truncate -s 512M "$disk"
	[[ ${GUEST_ICOUNT:-0} == 0 ]] || options+=(-icount "shift=0,sleep=off")
	[[ ! ${GUEST_SHARE:-} ]] || options+=(
		-fsdev "local,id=share,security_model=none,path=${GUEST_SHARE//,/,,}"
		-device "virtio-9p-$bus,fsdev=share,mount_tag=share"
	)
	# With this much memory, half of an armhf guest's is highmem.
	[[ ! $bus ]] || options+=(
		-m 1536 -drive "if=none,id=disk,format=raw,cache=unsafe,file=${disk//,/,,}"
		-device "virtio-blk-$bus,drive=disk"
	)
	[[ ! $device_tree ]] || options+=(-dtb "$kernel/$device_tree")
	say "booting Linux $release on an emulated ${GUEST_CPU:-$cpu}"
	timeout --foreground "$1" "$qemu" -M "$machine" -accel "${GUEST_ACCEL:-tcg}" \
		-cpu "${GUEST_CPU:-$cpu}" -smp "${GUEST_SMP:-1}" \
		-nodefaults -nic none -display none -no-reboot \
		-kernel "$kernel/vmlinuz" -initrd "$tmp/initrd" \
		-append "$append ${GUEST_APPEND:-}" "${options[@]}"
}

# Pass the console on, up to the line with which init reports the script's status.
hide_shutdown() {
	sed -un '/@@guest-exit /{s/@@guest-exit .*//;/./p;q};p'
	cat >/dev/null
}

# run_script MODDIR SCRIPT [FILE...]
run_script() {
	local status

	[[ -f $2 ]] || die "no file $2"
	install -D "$2" "$tmp/overlay/script"
	make_initrd "$1" "${@:3}"
	{ boot "${GUEST_TIMEOUT:-1800}" -serial stdio </dev/null || true; } |
		tee "$tmp/console" | hide_shutdown
	status=$(sed -n 's/.*@@guest-exit \([0-9]\+\).*/\1/p' "$tmp/console")
	[[ $status ]] || die "the guest died or timed out before the script finished"
	exit "$status"
}

# run_shell MODDIR [FILE...]
run_shell() {
	make_initrd "$@"
	boot 0 -serial mon:stdio
}
