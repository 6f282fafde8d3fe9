# SPDX-License-Identifier: GPL-2.0-only
"""What the scripts that test mystrium-convert share."""

from guest import python_tools

ADIANTUM = "xchacha12,aes-adiantum-plain64"
MYSTRIUM = "xymmer-mystrium-plain64"
OPTIONS = "--pbkdf-memory 32 --pbkdf-force-iterations 4"

PRELUDE = f"""{python_tools.INSTALL}
        printf secret >passphrase
        mkdir -p /var/tmp /var/log
        convert() {{ mystrium-convert --backup-dir /share/backups {OPTIONS} "$@"; }}

        # fill DEVICE [MKFS-OPTION...]: files from end to end, whose hashes go to ./hashes.
        fill() {{
            device=$1
            shift
            mkfs.ext4 -qF -b4096 -m0 -N256 "$@" $device
            mount $device /mnt
            head -c 150000 /dev/urandom >noise
            fallocate -l $(($(stat -fc %a /mnt) * 4096 - 3000000)) /mnt/middle
            for n in 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16; do
                {{ echo $n; cat noise; }} >/mnt/$n
            done
            rm /mnt/middle
            cp /usr/sbin/cryptsetup /usr/sbin/e2fsck /mnt
            md5sum /mnt/[0-9ce]* >hashes
            umount /mnt
        }}

        # volume DEVICE LUKSFORMAT-OPTION...: filled, and left open as data.
        volume() {{
            luks_format --offset 4096 "$@"
            cryptsetup open -d passphrase $1 data
            fill /dev/mapper/data
        }}

        # intact DEVICE CIPHER: it is closed and at rest, and opens to the same files.
        intact() {{
            cryptsetup luksDump $1 >dump
            grep "cipher: $2" dump
            fails 1 grep -i 'reencrypt\\|unbound' dump
            cryptsetup open -d passphrase $1 data
            e2fsck -fn /dev/mapper/data
            mount -o ro /dev/mapper/data /mnt
            md5sum -c hashes
            umount /mnt
            cryptsetup close data
            [ "$(dmsetup ls)" = 'No devices found' ]
        }}
"""
