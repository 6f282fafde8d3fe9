# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Runs each line of ./jobs in the guest. calls.py is the other end.

set -eu

# Have the best AES and SHA-256 for a CPU without instructions for them, and no better.
if [ "$(uname -m)" = aarch64 ]; then
	modprobe -a aes-neon-bs sha256-arm64
	modprobe -r aes-ce-blk aes-ce-cipher
else
	modprobe -a aes-arm aes-arm-bs sha256-arm
fi

mkdir reports
while read -r number type name key_size; do
	echo "counting $name"
	modprobe count_calls type="$type" name="$name" key_size="$key_size"
	cat /proc/count_calls >"reports/$number"
	rmmod count_calls
done <./jobs
cp reports/* /share
