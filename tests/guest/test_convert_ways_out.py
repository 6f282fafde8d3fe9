# SPDX-License-Identifier: GPL-2.0-only
"""--rekey, --to none and a stick's key, with the real dm-crypt and each version of cryptsetup."""

import json

from guest.check import Check
from guest.converting import MYSTRIUM, PRELUDE
from guest.machines import EACH_CRYPTSETUP, on
from guest.python_tools import FILES


@on(EACH_CRYPTSETUP, quick=[])
async def test_a_sticks_key_outlives_a_new_key_and_then_decrypts(guest):
    result = await Check(
        f"""{PRELUDE}
        scratch_loop 4M; stick=$disk; mkfs.ext4 -q $stick
        scratch_loop 14M
        volume $disk -c {MYSTRIUM} -s 256 --sector-size 4096 --keyslot-cipher aes-xts-plain64 \\
            --keyslot-key-size 512
        errors convert -y -d passphrase --to none $disk | grep 'cryptsetup close data'
        cryptsetup close data
        echo "data $disk none luks,nofail # mine" >/etc/crypttab
        key() {{ mystrium key "$@" --volume $disk; }}
        echo wrong | errors key add usb $stick | grep 'nothing was changed'
        key add usb $stick -d passphrase --json >out/added
        key add usb $stick --json >out/again
        cp /etc/crypttab out/with
        volume_key() {{ cryptsetup luksDump -q --dump-volume-key -d $1 $disk | grep -A1 MK.dump; }}
        volume_key passphrase >old

        errors convert -y --rekey --drop-keyslots $disk </dev/null | grep 'by a passphrase'
        convert -y -d passphrase --rekey $disk
        intact $disk {MYSTRIUM}
        mount -o ro $stick /mnt; cp /mnt/mystrium-*.key copy; umount /mnt
        volume_key copy >new
        fails 1 cmp old new
        key list --json >out/list

        key remove usb; cp /etc/crypttab out/without
        fails 2 cryptsetup open --test-passphrase -d copy $disk
        key add usb $stick -d passphrase
        errors convert -y --to none $disk | grep 'line 1 of /etc/crypttab'
        rm /etc/crypttab
        for function in move unwrap; do  # its first state, and its last
            fails 1 env PYTHONPATH=/usr/bin python3 -c "
import sys; from mystrium_tools import commands; from mystrium_tools.luks import states
states.$function = lambda *_: sys.exit(1)
commands.main('mystrium convert -y --to none --backup-dir /share/backups $disk'.split())" </dev/null
            cryptsetup open -d passphrase $disk data
            mount -o ro /dev/mapper/data /mnt; md5sum -c hashes; umount /mnt
            cryptsetup close data
        done
        printf '' | convert -y --to none $disk
        e2fsck -fn $disk
        mount -o ro $disk /mnt; md5sum -c hashes; umount /mnt
        [ "$(dmsetup ls)" = 'No devices found' ]
        """,
        FILES,
        seconds=900,
    )
    added, again, listed = (json.loads(result.text(name)) for name in ("added", "again", "list"))
    assert added["changed"] and not again["changed"]
    assert [(key["kind"], key["keyslot"]) for key in listed["keys"]] == [
        ("passphrase", 0),
        ("usb", 1),
    ]
    _, _, key, options, *comment = result.text("with").split()
    assert ".key:UUID=" in key and (options, comment) == (
        "luks,nofail,keyfile-timeout=30s",
        ["#", "mine"],
    )
    assert result.text("without").endswith(" none luks,nofail # mine\n")
