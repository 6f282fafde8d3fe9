# SPDX-License-Identifier: GPL-2.0-only
"""mystrium-convert DEVICE with the real dm-crypt. tests/conversion has what needs no kernel."""

import json
import re

import pytest

from guest.check import Check
from guest.converting import ADIANTUM, MYSTRIUM, PRELUDE
from guest.machines import EACH_CRYPTSETUP, PYTHON, on
from guest.python_tools import FILES

DUMP = "cryptsetup luksDump --dump-json-metadata $disk"


@on(EACH_CRYPTSETUP)
async def test_keyslots_and_tokens_are_kept(guest):
    result = await guest.run(
        f"""{PRELUDE}
        scratch_loop 12M
        volume $disk -c {ADIANTUM} -s 256 --sector-size 512 --key-slot 3 --label mine
        cryptsetup close data
        head -c 64 /dev/urandom >key; printf forgotten >lost
        add='cryptsetup luksAddKey -d passphrase --pbkdf pbkdf2 --pbkdf-force-iterations 1000'
        $add -S0 $disk key; $add -S7 $disk lost
        cryptsetup config -S0 --priority prefer $disk
        for slot in 0 7; do
            echo '{{"type": "test'$slot'", "keyslots": ["'$slot'"]}}' |
                cryptsetup token import $disk
        done
        cryptsetup luksUUID $disk >uuid
        md5sum $disk >whole
        echo secret | errors convert -y -d key $disk >out/silently
        printf 'secret\\r\\n\\r\\nno\\r\\n' | errors convert -d key $disk >out/declined
        md5sum -c whole
        printf 'wrong\\nsecret\\n\\nYES\\n' | convert -d key $disk >out/log
        intact $disk {MYSTRIUM}
        grep 'Label:.*mine' dump
        cryptsetup luksUUID $disk | cmp - uuid
        cryptsetup open --test-passphrase -S0 -d key $disk
        fails 2 cryptsetup open --test-passphrase -d lost $disk
        {DUMP} >out/header

        dd if=/dev/zero of=$disk bs=1M count=2 conv=fsync
        cp /share/backups/$(cat uuid).header backup
        cryptsetup luksHeaderRestore -q $disk --header-backup-file backup
        intact $disk {MYSTRIUM}
        [ $(ls /share/backups | grep -c $(cat uuid)) = 1 ]
        cp /var/log/mystrium-convert.log out
        """,
        FILES,
    )
    assert "keyslot 7 would be lost" in result.text("silently")
    assert "nothing was changed" in result.text("declined")
    log = result.text("log")
    assert "DESTROY keyslot 7, of a test7 token" in log and "100%, 0:00:00 left" in log
    assert "none of the data" in log
    kept = result.text("mystrium-convert.log")
    assert "running dmsetup create" in kept and not re.search("secret|[0-9a-f]{32}", kept)
    header = json.loads(result.text("header"))
    assert sorted(header["keyslots"]) == ["0", "3"] and header["keyslots"]["0"]["priority"] == 2
    for slot in header["keyslots"].values():
        assert (slot["area"]["encryption"], slot["kdf"]["type"]) == ("aes-xts-plain64", "argon2id")
    assert [token["keyslots"] for token in header["tokens"].values()] == [["0"], []]
    assert header["segments"]["0"]["sector_size"] == 512


@on(EACH_CRYPTSETUP, quick=[])
async def test_an_open_luks1_volume_stays_in_use(guest):
    result = await guest.run(
        f"""{PRELUDE}
        scratch_loop 14M
        volume $disk --type luks1 -c aes-xts-plain64 -s 512
        cryptsetup refresh -d passphrase --allow-discards data
        cryptsetup luksUUID $disk >uuid
        mount /dev/mapper/data /mnt
        while [ ! -e stop ]; do
            head -c 99999 /dev/urandom >latest
            dd if=latest of=/mnt/busy conv=fsync 2>/dev/null; sleep 0.2
        done &
        convert -y -d passphrase --sector-size 4096 $disk
        touch stop; wait $!
        dmsetup table >out/tables
        echo $(md5sum <latest | cut -c-32) ' /mnt/busy' >>hashes
        umount /mnt; cryptsetup close data
        intact $disk {MYSTRIUM}
        cryptsetup luksUUID $disk | cmp - uuid
        """,
        FILES,
    )
    (table,) = result.text("tables").splitlines()
    assert f"crypt {MYSTRIUM}" in table and table.endswith(" 2 allow_discards sector_size:4096")


@on(EACH_CRYPTSETUP, quick=[])
async def test_a_plain_image_is_encrypted_and_can_go_back(guest):
    result = await guest.run(
        f"""{PRELUDE}
        scratch_loop 48M
        fill $disk
        losetup -d $disk
        printf 'one\\ntwo\\nsecret\\nsecret\\nyes\\n' | convert ${{disk##*/}} >out/log
        [ -z "$(losetup -a)" ]
        losetup $disk ${{disk##*/}}
        intact $disk {MYSTRIUM}
        fails 1 grep -q 'GLIBC_2' $disk
        convert -y -d passphrase --to AES $disk
        intact $disk aes-xts-plain64
        convert --to aes $disk >out/again
        """,
        FILES,
    )
    assert "passphrases differ." in result.text("log") and "sectors of 512" in result.text("log")
    assert "is on aes-xts-plain64" in result.text("again")


@pytest.mark.deep
@on(PYTHON)
async def test_luks1_on_mystrium_goes_back_to_adiantum(guest):
    await guest.run(
        f"""{PRELUDE}
        scratch_loop 12M
        volume $disk --type luks1 -c mystrium -s 256
        cryptsetup close data
        convert -y -d passphrase --to adiantum $disk
        intact $disk {ADIANTUM}
        """,
        FILES,
    )


@on(PYTHON, quick=[])
async def test_the_sectors_are_the_devices_own(guest):
    await guest.run(
        f"""{PRELUDE}
        scratch_loop 44M
        losetup --sector-size 4096 $disk
        fill $disk
        convert -y -d passphrase $disk
        intact $disk {MYSTRIUM}
        grep 'sector: 4096' dump
        losetup --sector-size 512 $disk
        convert -y -d passphrase --sector-size 512 $disk
        intact $disk {MYSTRIUM}
        grep 'sector: 512' dump
        """,
        FILES,
    )


@on(EACH_CRYPTSETUP, quick=[])
async def test_no_plaintext_leaves_the_device(guest):
    await guest.run(
        f"""{PRELUDE}
        scratch_loop 64M
        other=$disk
        mkfs.ext4 -q $other; mount $other /var/tmp
        trap 'umount /var/tmp || :' EXIT
        scratch_loop 48M
        mkfs.ext4 -q -b4096 -m0 -N64 -O^has_journal $disk
        {{ yes TOPSECRET || :; }} | head -c 4000000 >high
        printf '%s\\n' 'write /dev/null low' 'fallocate low 0 9000' 'write high high' 'rm low' |
            debugfs -w $disk
        [ $(debugfs -R 'bmap high 0' $disk) -gt 8192 ]
        echo $(md5sum <high | cut -c-32) ' /mnt/high' >hashes

        fallocate -l 1M /var/tmp/room; fails 1 fallocate -l 64M /var/tmp/filler; rm /var/tmp/room
        errors convert -y -d passphrase --backup-dir /share/backups $disk | grep '/var/tmp is full'
        [ "$(dmsetup ls)" = 'No devices found' ]
        rm /var/tmp/filler

        convert -y -d passphrase --backup-dir /var/tmp/backups $disk
        umount /var/tmp
        intact $disk {MYSTRIUM}
        fails 1 grep -q TOPSECRET $disk $other
        """,
        FILES,
        expected_warnings=[
            "device-mapper: snapshots",
            "I/O error",
            "loop: Write error",
            "critical",
        ],
    )


REFUSALS = {
    "nothing known": "refused $disk",
    "no block device": "refused /dev/gone",
    "holds swap, but only LUKS": "mkswap $disk; refused $disk",
    "unmount it first": "fill $disk; mount -o ro $disk /mnt; refused $disk; umount /mnt",
    "/etc/fstab": "echo $disk /srv ext4 >/etc/fstab; refused $disk; rm /etc/fstab",
    "would stop a boot": "echo UUID=$(blkid -p -ovalue -sUUID $disk) /srv ext4 >/etc/fstab\n"
    "refused $disk; rm /etc/fstab",
    "outlast a power cut": "refused --backup-dir /tmp $disk",
    "e2fsck does not mend": "debugfs -wR 'clri <2>' $disk; refused $disk",
    "too full": "fill $disk; mount $disk /mnt; fallocate -l 20M /mnt/x; umount /mnt; refused $disk",
    "final line ending": "luks_format --offset 4096 $disk; echo secret >k; refused -d k $disk",
    "on the volume itself": "volume $disk; mount -o ro /dev/mapper/data /mnt\n"
    "refused --backup-dir /mnt/b $disk; umount /mnt",
    "name the partition": "refused /dev/mapper/data",
    "not of the size": "cryptsetup resize -d passphrase -b 4096 data; refused $disk\n"
    "dmsetup remove data",
    "in use by other": 'dmsetup create other --table "0 8 linear $disk 0"; refused $disk\n'
    "dmsetup remove other",
    "in use by sleep": "sleep 99 3<>$disk & sleep 1; refused $disk; kill $!",
    "in use by /dev/loop": "other=$(losetup -f --show $disk); refused $disk; losetup -d $other",
    "is read-only": "losetup -r /dev/loop5 ${disk##*/}; refused /dev/loop5",
    "in use by /dev/loop5": "dmsetup create -r other --table '0 8 linear /dev/loop5 0'\n"
    "refused $disk; dmsetup remove other; losetup -d /dev/loop5",
    "cannot use": "unload; mv /lib/modules/*/extra/mystrium.ko .; refused $disk\n"
    "mv mystrium.ko /lib/modules/*/extra",
    "halfway to aes": "cryptsetup reencrypt --init-only --resilience journal -d passphrase "
    "--pbkdf pbkdf2 --pbkdf-force-iterations 1000 $disk; refused $disk",
    "integrity tags": "luks_format --offset 4096 --integrity hmac-sha256 --integrity-no-wipe "
    "$disk; refused $disk",
}


@on(PYTHON, quick=[])
async def test_refusals_change_nothing(guest):
    steps = "\n".join(REFUSALS.values())
    result = await Check(
        f"""{PRELUDE}
        refused() {{
            sync; cp ${{disk##*/}} before
            errors convert -y -d passphrase "$@" | sed -n 1p >>out/refusals
            sync; cmp ${{disk##*/}} before
        }}
        scratch_loop 40M
        {steps}
        """,
        FILES,
        expected_warnings=["device-mapper: (table|ioctl): "],
        seconds=900,
    )
    for expected, line in zip(REFUSALS, result.text("refusals").splitlines(), strict=True):
        assert line.startswith("mystrium-convert: ") and expected in line
