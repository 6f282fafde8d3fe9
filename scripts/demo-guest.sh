# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016 # run expands the commands after showing them
# The demo, as the guest runs it. The working directory holds the files to copy.

set -eu

step() {
	printf '\n== %s\n' "$*"
}

run() {
	printf '# %s\n' "$1"
	eval "$1"
}

# refused STATUS COMMAND
refused() {
	local status=0

	run "$2" || status=$?
	[ "$status" = "$1" ]
}

step "The machine"
run 'uname -srm'
run 'grep -m2 -E "^(Features|CPU part)" /proc/cpuinfo'

step "Make a LUKS2 volume. Key derivation is cut short for the emulator; leave it alone on real disks."
run 'printf "correct horse" >/tmp/passphrase'
run 'cryptsetup luksFormat --cipher mystrium -q -d /tmp/passphrase \
	--pbkdf pbkdf2 --pbkdf-force-iterations 1000 /dev/vda'
run 'cryptsetup open -d /tmp/passphrase /dev/vda secret'
run 'cryptsetup status secret'

step "Put a file system and real files on it"
run 'mkfs.ext4 -q -b 4096 /dev/mapper/secret 64M'
run 'mount /dev/mapper/secret /mnt'
run 'cp -r . /usr/bin/fio /mnt'
run '(cd /mnt && find . -type f -exec sha256sum {} +) >/tmp/sums'

step "Close it and unload the cipher"
run 'umount /mnt'
run 'cryptsetup close secret'
run 'modprobe -r mystrium'
refused 1 'grep -c mystrium /proc/crypto'

step "Open it again, which loads the cipher, and verify the files"
run 'cryptsetup open -d /tmp/passphrase /dev/vda secret'
run 'mount -r /dev/mapper/secret /mnt'
run '(cd /mnt && sha256sum -c /tmp/sums)'
run 'umount /mnt'

step "The driver in use is the one with a second reference"
run 'grep -B4 "^refcnt *: 2" /proc/crypto | grep -B1 -A3 -F "cbc(mystrium-neon)"'

step "The start of LICENSE inside the volume, and the same bytes on the raw disk"
run 'block=$(debugfs -R "bmap LICENSE 0" /dev/mapper/secret 2>/dev/null)'
run 'hexdump -C -n 64 -s $((block * 4096)) /dev/mapper/secret'
run 'offset=$(dmsetup table secret | cut -d" " -f8)'
run 'hexdump -C -n 64 -s $((offset * 512 + block * 4096)) /dev/vda'
run 'cryptsetup close secret'

step "A wrong passphrase is refused"
refused 2 'printf "wrong horse" | cryptsetup open -d - /dev/vda secret'

step "Random writes, read back and verified. Speeds under emulation mean nothing, so none is shown."
run 'cryptsetup open -d /tmp/passphrase /dev/vda secret'
run 'fio --name=demo --filename=/dev/mapper/secret --size=8M --rw=randwrite --bs=4k --direct=1 \
	--verify=crc32c --verify_fatal=1 --output=/tmp/fio.log'
run 'grep -oE "err= *[0-9]+|issued rwts: total=[0-9]+,[0-9]+" /tmp/fio.log'
run 'cryptsetup close secret'

step "Every step worked."
