# SPDX-License-Identifier: GPL-2.0-only
"""systemd powers off while a file system is mounted on the file of `mystrium-mount --write`."""

import shutil

import pytest
from debian_system import LEFT_OUT, QEMU, System, make_ext4

from common.host import TOP, output
from guest.disk_tools import programs

pytestmark = pytest.mark.deep

# It is a service, so systemd signals what it leaves running. Nothing here syncs the file.
SCRIPT = """
    set -eux
    modprobe -a fuse loop
    /mystrium-mount -d /key --write /dev/vdb /run/plain
    mkfs.ext4 -q /run/plain
    mount -o loop /run/plain /mnt
    echo survived >/mnt/file
"""


@pytest.fixture(scope="module")
def system(tmp_path_factory):
    system = System(tmp_path_factory.mktemp("shutdown"))
    root = system.root
    for name in "crypttab", "fstab":
        (root / "etc" / name).write_text("")
    (root / "etc/systemd/system.conf").write_text("[Manager]\nDefaultTimeoutStopSec=10\n")
    (root / "script").write_text(SCRIPT)
    (root / "key").write_text("secret")
    (root / "mystrium-mount").write_bytes(programs()["mystrium-mount"])
    (root / "mystrium-mount").chmod(0o755)
    for name in "vmlinuz", "initrd.img":
        shutil.copy(root / f"boot/{name}-{system.kernel('6.1')}", system.directory / name)
    output("sh", "-c", f"rm -rf {' '.join(LEFT_OUT.split())}", cwd=root)
    make_ext4(root, system.disk)
    yield system
    shutil.rmtree(system.directory)


# The second stops no unit, and so leaves the unmounting until after the final kill.
@pytest.mark.parametrize("action", ["poweroff", "poweroff-force"])
def test_the_file_system_is_left_clean(system, action, tmp_path):
    volume, plain, key = tmp_path / "volume", tmp_path / "plain", system.root / "key"
    output("truncate", "-s", "48M", volume)
    cheap = "--pbkdf", "pbkdf2", "--pbkdf-force-iterations", "1000"
    output("/sbin/cryptsetup", "luksFormat", "-q", *cheap, volume, key)
    append = (
        'console=ttyS0 quiet panic=-1 root=/dev/vda rw systemd.run="/bin/sh /script" '
        f"systemd.run_success_action={action} systemd.run_failure_action=poweroff-immediate"
    )
    console = output(
        *QEMU.split(),
        *("-kernel", system.directory / "vmlinuz", "-initrd", system.directory / "initrd.img"),
        *("-append", append, "-drive", f"if=virtio,format=raw,file={system.disk}"),
        *("-drive", f"if=virtio,format=raw,snapshot=off,file={volume}"),
    )
    print(console)
    output(TOP / "build/mystrium-rescue", "-d", key, volume, plain)
    assert "needs_recovery" not in output("/sbin/dumpe2fs", "-h", plain)
    output("/sbin/e2fsck", "-fn", plain)
    assert "survived" in output("/sbin/debugfs", "-R", "cat file", plain)
