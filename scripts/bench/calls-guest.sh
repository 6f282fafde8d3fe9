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
while read -r number name key_size; do
	echo "counting $name"
	# With dyndbg it logs "DRIVER: call OPERATION BYTES NANOSECONDS" for each call.
	modprobe mystrium_test dyndbg=+p time="$name" key_size="$key_size" size=4096 calls=9 || {
		dmesg
		exit 1
	}
	rmmod mystrium_test
	dmesg -c | sed -n 's/.*mystrium_test: \(.*\): call /\1 /p' |
		awk 'NR == 1 { print "driver", $1 } { print "pass", $2, $3, $4, 0 }' >"reports/$number"
done <./jobs
cp reports/* /share
