# SPDX-License-Identifier: GPL-2.0-only
"""What the tests of mystrium-convert --root have a Pi run, and what they expect of it."""

from card import FIRMWARE_START, ROOT_START
from pi_system import DEBIAN_13, System

CHEAP = "--pbkdf-memory 32 --pbkdf-force-iterations 4"
CONVERT = f"cd /root; sudo mystrium convert --root {CHEAP}"
MYSTRIUM, ADIANTUM = "xymmer-mystrium-plain64", "xchacha12,aes-adiantum-plain64"
LUKS2_MAGICS = (b"LUKS\xba\xbe\0\2", b"SKUL\xba\xbe\0\2")  # of a header's two copies

HASH = "find /usr -type f ! -name '*.pyc' -exec md5sum {} + >/var/hashes"
CHECK_HASHES = "md5sum --quiet -c /var/hashes"
STATUS = "cryptsetup status root; predict"
FINISHED = f"""{STATUS}
    backup=/var/backups/mystrium/$(cryptsetup luksUUID /dev/mmcblk0p2).header
    ! cryptsetup isLuks $backup || echo "@@backup $(findmnt -no SOURCE -T $backup)"
    [ -e /etc/mystrium/convert-root ] || echo "@@plan gone"
"""
VERIFY = f"{CHECK_HASHES}; {FINISHED}"


def new_system(directory, board, *packages, debian=DEBIAN_13):
    system = System(directory / "root", board, "cryptsetup-initramfs", *packages, debian=debian)
    system.install_prebuilt()
    return system


def assert_converted(boot, cipher=MYSTRIUM):
    """For a boot that ran STATUS. An SD card promises to write only 512 bytes whole."""
    assert boot.passed().field("running").endswith(" /dev/mapper/root")
    assert f"cipher:  {cipher}" in boot.console and boot.field("check") == "0"
    assert boot.console.partition("sector size:")[2].split()[0] == "512"


def assert_finished(card, boot):
    """For a boot that ran FINISHED. A header that was merely deleted would still open the root."""
    assert_converted(boot)
    assert boot.field("plan") == "gone" and boot.field("backup") == "/dev/mapper/root"
    assert not (card.firmware_partition() / "mystrium-backup").exists()
    raw = card.read(FIRMWARE_START, ROOT_START)
    assert [at for at in range(0, len(raw), 512) if raw.startswith(LUKS2_MAGICS, at)] == []
