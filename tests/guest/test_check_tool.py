# SPDX-License-Identifier: GPL-2.0-only
"""mystrium-check with real headers, mappings, mounts and modules."""

from guest.machines import PYTHON, on
from guest.python_tools import FILES, INSTALL

PRELUDE = f"""{INSTALL}
        # check NAME OPTION...: the output goes to out/NAME, followed by the exit status.
        check() {{
            name=$1 status=0
            shift
            ${{as:-}} /usr/bin/mystrium-check "$@" >out/$name 2>&1 || status=$?
            echo "status $status" >>out/$name
        }}
        trap 'rm -rf /boot /etc/crypttab /etc/passwd' EXIT
        mkdir /boot
        echo kernel >/boot/vmlinuz-$(uname -r)
"""


@on(PYTHON)
async def test_closed_volumes(guest):
    result = await guest.run(
        PRELUDE
        + """
        truncate -s 3072G huge
        luks_format --type luks1 -c mystrium -s 256 huge
        luks_format -c xymmer-mystrium-plain64 --luks2-keyslots-size 256k /dev/vda
        uuid=$(cryptsetup luksUUID /dev/vda)
        printf 'disk\\tUUID=%s none luks\\nhuge %s none luks\\n' $uuid $PWD/huge >/etc/crypttab
        unload
        cat /proc/modules >out/before
        check root
        cat /proc/modules >out/after

        echo nobody:x:65534:65534::/:/bin/sh >/etc/passwd
        as="start-stop-daemon -S -c nobody -n none -a $(command -v python3) --" check nobody --quiet
        """,
        FILES,
    )
    report = result.text("root")
    assert "disk: xymmer-mystrium-plain64 on /dev/vda\n" in report
    assert "WARNING  huge: over 2 TiB" in report and "sudo mystrium convert /" in report
    assert report.endswith("Every disk will open.\nstatus 0\n")
    assert result.text("after") == result.text("before")
    assert "UNKNOWN  disk: cannot" in result.text("nobody")
    assert result.text("nobody").endswith("status 2\n")


@on(PYTHON)
async def test_open_mappings(guest):
    """As from a rescue disk: the root is a linear mapping on a volume, and has /boot in it."""
    result = await guest.run(
        PRELUDE
        + """
        luks_format -c xymmer-mystrium-plain64 --luks2-keyslots-size 256k /dev/vda
        cryptsetup open -d passphrase /dev/vda rescued
        dmsetup create vg-root --table '0 8192 linear /dev/mapper/rescued 0'
        mkfs.ext4 -q /dev/mapper/vg-root
        mount /dev/mapper/vg-root /mnt
        mkdir -p /mnt/etc /mnt/boot/grub
        echo kernel | tee /mnt/boot/grub/grub.cfg /mnt/boot/vmlinuz-9.9
        echo vault /dev/vda none luks >/mnt/etc/crypttab
        check rescue --root /mnt --quiet

        truncate -s 1M tags
        head -c 16 /dev/urandom >key
        set -- --integrity chaskey12 --integrity-key-file key --integrity-key-size 16 tags
        integritysetup format -q --no-wipe --tag-size 16 "$@"
        integritysetup open "$@" tagged
        check list --list-volumes
        check running
        mystrium status >out/status
        umount /mnt
        dmsetup remove vg-root
        """,
        FILES,
    )
    rescue = result.text("rescue")
    assert "FAIL     vault: holds /boot, and GRUB cannot unlock" in rescue
    assert "FAIL     Linux 9.9: mystrium is not built" in rescue
    assert "FAIL     Linux 9.9: /boot/initramfs-9.9.img is missing" in rescue
    assert rescue.endswith("status 1\n")
    rows = [line.split("\t") for line in result.text("list").splitlines()]
    assert [(row[0], row[-1]) for row in rows] == [
        ("rescued", "xymmer-mystrium-plain64"),
        ("tagged", "chaskey12"),
        ("status 0", "status 0"),
    ]
    assert "has mystrium mystrium_selftest chaskey_mac" in result.text("running")
    assert "the driver is mystrium-ssse3" in result.text("running")
    rows = [line.split() for line in result.text("status").splitlines()]
    assert [
        "rescued",
        "/dev/vda",
        "xymmer-mystrium-plain64",
        "512",
        "mystrium(xymmer-ssse3)",
    ] in rows
    assert result.text("running").endswith("status 0\n")


@on(PYTHON)
async def test_harmful_iv_modes(guest):
    result = await guest.run(
        PRELUDE
        + """
        scratch_loop 1M
        head -c 4096 /dev/urandom >data
        for volume in lmk,256,xymmer-mystrium-lmk tcw,640,mystrium-cbc-tcw \
            null,256,capi:mystrium-null; do
            set -- ${volume//,/ }
            cryptsetup open --type plain -d data -s $2 -c $3 $disk $1
            dd if=data of=/dev/mapper/$1 bs=4096 oflag=direct
            dd if=/dev/mapper/$1 of=out/$1.read bs=4096 count=1 iflag=direct
            check $1 --quiet
            cryptsetup close $1
        done
        cp data out
        """,
        FILES,
    )
    # tcw fills a long IV from the kernel's stack, so it may be right by luck.
    assert result.bytes("lmk.read") != result.bytes("data")
    for mode in "lmk", "tcw":
        assert f"FAIL     {mode}: " in result.text(mode)
        assert result.text(mode).endswith("status 1\n")
    assert result.bytes("null.read") == result.bytes("data")
    assert "WARNING  null: " in result.text("null")


@on(PYTHON)
async def test_a_partition_that_has_grown_by_odd_sectors(guest):
    result = await guest.run(
        PRELUDE
        + """
        scratch_loop 4M
        luks_format --offset 4096 -c xymmer-mystrium-plain64 --sector-size 4096 $disk
        cryptsetup open -d passphrase $disk data
        echo data $disk none luks >/etc/crypttab
        check before --quiet
        truncate -s $((8 * 1048576 - 33 * 512)) ${disk##*/}; losetup -c $disk
        check after --quiet
        cryptsetup close data
        fails 4 cryptsetup open -d passphrase $disk data
        """,
        FILES,
        expected_warnings=["device-mapper: (table|ioctl): "],
    )
    assert result.text("before") == "status 0\n"
    assert "shorten it by 3584 bytes" in result.text("after")
    assert result.text("after").endswith("status 1\n")
