# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Runs ./jobs in a guest whose nanosecond is one instruction. icount.py is the other end.
# Each job prints lines of: @ JOB DRIVER OPERATION INSTRUCTIONS BYTES

set -eu -o pipefail
DISK_KIB=2048

# A Pi has no instructions for AES or SHA, though QEMU's Cortex-A53 has. Have all other assembly.
for module in aes-ce-blk aes-ce-cipher sha2-ce; do
	modprobe -qr $module || true # the boot may have loaded it
done
find /lib/modules -name '*-ce*.ko' -exec rm {} +
for module in aes-arm aes-arm-bs aes-arm64 aes-neon-bs sha256-arm sha256-arm64; do
	modprobe -q $module || true
done
# Without crypto_null, the kernel would make a slow null cipher from the ECB template.
modprobe -q crypto_null || true
# cryptsetup would count their loading against the cipher that comes first.
modprobe algif_skcipher
modprobe brd rd_nr=1 rd_size=$DISK_KIB

# driver_of NAME: the registry holds one reference to each driver, so a second one is a user's.
driver_of() {
	awk -v name="$1" '{ field[$1] = $3 }
		$1 == "refcnt" && $3 > 1 && field["name"] == name { print field["driver"] }' /proc/crypto
}

# disk JOB CIPHER NAME KEY-SIZE SECTOR-SIZE: fio through dm-crypt on the RAM disk
disk() {
	local key driver

	key=$(head -c "$4" /dev/urandom | od -An -v -tx1 | tr -d ' \n')
	dmsetup create counted --table \
		"0 $((2 * DISK_KIB)) crypt $2 ${key:--} 0 /dev/ram0 0 1 sector_size:$5"
	driver=$(driver_of "$3")
	dd if=/dev/zero of=/dev/mapper/counted bs=1k count=$DISK_KIB conv=fsync 2>/dev/null
	# In the terse output, each direction has its KiB and then its KiB/s.
	fio --minimal --filename=/dev/mapper/counted --direct=1 --bs=256k --loops=8 --thread \
		--name=write --rw=write --name=read --rw=read --stonewall |
		awk -F';' -v prefix="@ $1 $driver" '
			$47 { print prefix, "encrypt", 1000000000, $48 * 1024 }
			$6 { print prefix, "decrypt", 1000000000, $7 * 1024 }'
	dmsetup remove counted
}

# call JOB NAME KEY-SIZE BYTES: calls of the crypto API, each logged by mystrium_test
call() {
	dmesg -c >/dev/null
	modprobe mystrium_test dyndbg=+p time="$2" key_size="$3" size="$4" calls=5
	rmmod mystrium_test
	dmesg | sed -n "s/.*mystrium_test: \(.*\): call \(.*\) \(.*\) \(.*\)/@ $1 \1 \2 \4 \3/p"
}

# benchmark JOB CIPHER: cryptsetup's, whose MiB/s are then MiB for 10^9 instructions
benchmark() {
	cryptsetup benchmark -c "$2" -s 256 | awk -v prefix="@ $1 -" '$NF == "MiB/s" {
		printf "%s encrypt 1000000000 %d\n", prefix, $(NF - 3) * 1048576
		printf "%s decrypt 1000000000 %d\n", prefix, $(NF - 1) * 1048576
	}'
}

# shellcheck source=/dev/null
. ./jobs
