# SPDX-License-Identifier: GPL-2.0-only
"""mystrium image on this computer, and the cards that are written from its output.

It mounts the image through a loop device, and runs its programs under qemu-user.
"""

import hashlib
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from card import MIB, PASSPHRASE, ROOT_START, SIZE, Card
from firmware import PI3
from pi_system import DEBIAN_12, DISK_ID, System, manual, other_algorithms
from root_conversion import CHEAP, STATUS, assert_converted

from common.host import TOP, need, output

pytestmark = pytest.mark.deep

# The registration ends with the namespace's mount.
WITH_EMULATOR = """mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
    [ -e /proc/sys/fs/binfmt_misc/qemu-aarch64 ] ||
        cat /usr/lib/binfmt.d/qemu-aarch64.conf >/proc/sys/fs/binfmt_misc/register
    "$@"
"""
MIRROR = """. scripts/common/host.sh; . scripts/rig/targets.sh; . scripts/rig/debian.sh
    for suite in $ROOT_SUITES; do source_line $suite; done"""
REPORT = f"""{STATUS}
    echo "@@id $(blkid -ovalue -sPTUUID /dev/mmcblk0)"
    echo "@@size $(df --output=size -BM / | tail -n1)"
    cryptsetup luksDump /dev/mmcblk0p2 | sed -n 's/^.Digest: *\\(.*\\)/@@digest \\1/p'
    cryptsetup luksDump /dev/mmcblk0p2 | grep -c first-boot | sed 's/^/@@tokens /'
    cat /etc/fstab /etc/crypttab /proc/cmdline; test ! -e /etc/mystrium/convert-root
"""


def stock_image(folder):
    """As it is downloaded. It lacks one of the packages, which must come from the mirror."""
    wanted = set(re.search("apt install (.*)", manual("install"))[1].split()) - {"libfuse3-dev"}
    packages = "linux-headers-arm64", "gcc", "xz-utils", *sorted(wanted)
    system = System(folder / "root", PI3, *packages, debian=DEBIAN_12)
    system.write("etc/mystrium.conf", "".join(f"{switch}=n\n" for switch in other_algorithms()))
    system.write("etc/apt/sources.list", output("bash", "-c", MIRROR, cwd=TOP))
    system.write("etc/apt/apt.conf.d/00host", output("apt-config", "dump", "Acquire::http"))
    shutil.copy("/etc/hosts", system.root / "etc")
    output("sed", "-i", "s/$/ resize/", system.root / "boot/firmware/cmdline.txt")
    image = Card.write(folder / "stock.img", system).image
    output("/sbin/sfdisk", "-q", "--delete", image, "3", "4")
    _, root = json.loads(output("/sbin/sfdisk", "-J", image))["partitiontable"]["partitions"]
    os.truncate(image, (root["start"] + root["size"]) * 512)
    output("xz", "-0", "-T0", image)
    return image.with_suffix(".img.xz")


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    need("qemu-user-static")
    output("make", "-C", TOP, "tools")
    stock = stock_image(folder := tmp_path_factory.mktemp("image"))
    before = hashlib.sha256(stock.read_bytes()).digest()
    command = TOP / "tools/mystrium", "image", stock, folder / "out.img", *CHEAP.split()
    run = subprocess.run(
        ["unshare", "--mount", "sh", "-ec", WITH_EMULATOR, "sh", *command],
        input=f"{PASSPHRASE}\n" * 2,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    print(run.stdout)
    assert run.returncode == 0 and run.stdout.count("100%") >= 2
    assert hashlib.sha256(stock.read_bytes()).digest() == before
    assert not Path("/sys/module/mystrium").exists() and not list(folder.glob(".out.img*"))
    return folder / "out.img"


def written_to_card(image, path, size_mib):
    output("cp", "--sparse=always", image, path)
    os.truncate(path, size_mib * MIB)
    return Card(path, PI3)


def test_the_image_has_no_secret_and_suits_a_small_board(made, tmp_path):
    content = made.read_bytes()
    assert PASSPHRASE.encode() not in content and PASSPHRASE.encode().hex().encode() not in content
    assert content.find(b"GLIBC_", ROOT_START * MIB) < 0
    (header := tmp_path / "header").write_bytes(content[ROOT_START * MIB :][: 8 * MIB])
    dump = output("/sbin/cryptsetup", "luksDump", "--dump-json-metadata", header)
    (keyslot,) = json.loads(dump)["keyslots"].values()
    assert keyslot["kdf"]["memory"] <= 64 * 1024


def test_each_card_gets_its_own_size_id_and_key(made, tmp_path):
    first = written_to_card(made, tmp_path / "first", SIZE)
    second = written_to_card(made, tmp_path / "second", 2 * SIZE)
    second.boot("", cut_at=r"MiB, [1-9]\d%")
    second.boot("", cut_at="Please unlock disk")
    boots = [card.boot(REPORT, seconds=3000) for card in (first, second)]
    boots.append(first.boot(REPORT))
    for boot, size in zip(boots, (SIZE, 2 * SIZE, SIZE), strict=True):
        assert_converted(boot)
        assert int(boot.field("size").strip(" M")) > 0.9 * (size - ROOT_START)
        assert f"PARTUUID={boot.field('id')}-01 /boot/firmware" in boot.console
        assert boot.field("tokens") == "0" and " resize" not in boot.console
    ids, digests = ([boot.field(name) for boot in boots] for name in ("id", "digest"))
    assert DISK_ID not in ids and ids[0] == ids[2] != ids[1]
    assert digests[0] == digests[2] != digests[1]
    assert "mystrium-convert:" not in boots[2].console
