# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Runs each line of ./jobs in the guest. icount.py is the other end.

set -eu
DISK_KIB=4096

# Without crypto_null, the kernel would make a slow null cipher from the ECB template.
modprobe crypto_null
modprobe brd rd_nr=1 rd_size=$DISK_KIB

# Reports stay in memory until the end, so that no I/O but the job's own is in flight.
mkdir reports
while read -r number path algorithm dm_cipher key_size iv_size size; do
	if [ "$path" = dm-crypt ]; then
		key=$(head -c "$key_size" /dev/zero | od -An -v -tx1 | tr -d ' \n')
		dmsetup create counted --table \
			"0 $((2 * DISK_KIB)) crypt $dm_cipher ${key:--} 0 /dev/ram0 0 1 sector_size:$size"
		./icount-guest "$path" /dev/mapper/counted
		dmsetup remove counted
	else
		./icount-guest "$path" "$algorithm" "$key_size" "$iv_size" "$size"
	fi >"reports/$number"
done <./jobs
cp reports/* /share
