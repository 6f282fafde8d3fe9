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
modprobe brd rd_nr=1 rd_size=$((4 * DISK_KIB)) # with room for tags and a journal

# driver_of NAME: the registry holds one reference to each driver, so a second one is a user's.
driver_of() {
	awk -v name="$1" '{ field[$1] = $3 }
		$1 == "refcnt" && $3 > 1 && field["name"] == name { print field["driver"] }' /proc/crypto
}

random_key() {
	head -c "$1" /dev/urandom | od -An -v -tx1 | tr -d ' \n' | grep . || echo -
}

# count_fio JOB DRIVER [REQUEST-SIZE]: on the mapping "counted"
count_fio() {
	dd if=/dev/zero of=/dev/mapper/counted bs=4k count=$((DISK_KIB / 4)) conv=fsync 2>/dev/null
	# In the terse output, each direction has its KiB and then its KiB/s.
	fio --minimal --filename=/dev/mapper/counted --direct=1 --bs="${3:-256k}" --loops=8 --thread \
		--name=write --rw=write --name=read --rw=read --stonewall |
		awk -F';' -v prefix="@ $1 $2" '
			$47 { print prefix, "encrypt", 1000000000, $48 * 1024 }
			$6 { print prefix, "decrypt", 1000000000, $7 * 1024 }'
}

# disk JOB CIPHER NAME KEY-SIZE SECTOR-SIZE [REQUEST-SIZE]: fio through dm-crypt on the RAM disk
disk() {
	dmsetup create counted --table \
		"0 $((2 * DISK_KIB)) crypt $2 $(random_key "$4") 0 /dev/ram0 0 1 sector_size:$5"
	count_fio "$1" "$(driver_of "$3")" "${6:-}"
	dmsetup remove counted
}

# standby JOB CIPHER SECTOR-SIZE REQUEST-SIZE: the same through mystrium-open
standby() {
	head -c 32 /dev/urandom >key
	chmod 755 mystrium-open
	./mystrium-open --cipher "$2" --sector-size "$3" --key-file key --accept-noise /dev/ram0 counted
	count_fio "$1" - "$4"
	dmsetup remove counted
	while pidof mystrium-open >/dev/null; do sleep 1; done
}

# open_with_tags CIPHER KEY-SIZE TAG-SIZE MODE, where the mode J has a journal and D has none
open_with_tags() {
	dd if=/dev/zero of=/dev/ram0 bs=4k count=1 conv=fsync 2>/dev/null
	dmsetup create written --table "0 $((8 * DISK_KIB)) linear /dev/ram0 0"
	dmsetup create tags --table "0 $((2 * DISK_KIB)) integrity /dev/mapper/written 0 $3 $4 \
		2 block_size:4096 journal_sectors:$((2 * DISK_KIB))"
	dmsetup create counted --table \
		"0 $((2 * DISK_KIB)) crypt $1 $(random_key "$2") 0 /dev/mapper/tags 0 \
		2 integrity:$3:aead sector_size:4096"
}

# tagged JOB NAME CIPHER KEY-SIZE TAG-SIZE MODE: as disk(), with dm-integrity in between
tagged() {
	open_with_tags "$3" "$4" "$5" "$6"
	count_fio "$1" "$(driver_of "$2")"
	dmsetup remove counted tags written
}

# write_and_count OPTION...: write the volume twice, and print all that the disk has had so far.
write_and_count() {
	fio --filename=/dev/mapper/counted --direct=1 --thread --loops=2 --end_fsync=1 "$@" >/dev/null
	sleep 1
	awk '{ print 512 * $7 }' "/sys/dev/block/$(dmsetup info -c --noheadings -o major,minor written)/stat"
}

# wear JOB NAME CIPHER KEY-SIZE TAG-SIZE MODE: for instructions, the bytes that reach the disk.
# The first run leaves as much in the journal as the second.
wear() {
	local before after

	open_with_tags "$3" "$4" "$5" "$6"
	for operation in 'sequential --rw=write --bs=256k' 'synced --rw=randwrite --bs=4k --fsync=1'; do
		# shellcheck disable=SC2086 # a name, and options
		before=$(write_and_count --name=$operation) after=$(write_and_count --name=$operation)
		echo "@ $1 - ${operation%% *} $((after - before)) $((2048 * DISK_KIB))"
	done
	dmsetup remove counted tags written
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
