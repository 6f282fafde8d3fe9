# SPDX-License-Identifier: GPL-2.0-only
"""After mystrium-convert --root, nothing that the system held can be read from any of its disks."""

import gzip
import mmap
import re
import shutil
import zlib
from contextlib import suppress
from dataclasses import dataclass

import pytest
from grub_guest import MIB, SWAP_MIB, GrubGuest

from common.host import output
from manual import system_block

pytestmark = pytest.mark.deep

MARKER = b"PLAINTEXT-MARKER-"
PLACES = {"root", "swap", "vdb4", "seed", "gone"}  # each marker ends in one of these

# Swap and RESUME= are as Debian's installer leaves them, and the files in /boot as Imager does.
FILL_AND_PREPARE = f"""
    marked() {{ yes "{MARKER.decode()}$1 $(printf %200s)"; }}
    marked swap >/dev/vda4 || :
    marked vdb4 >/dev/vdb || :
    mkswap /dev/vda4; mkswap -L second /dev/vdb
    swap=UUID=$(blkid -p -ovalue -sUUID /dev/vda4)
    echo "$swap none swap sw 0 0" >>/etc/fstab
    echo "/dev/vdb none swap pri=5 0 0" >>/etc/fstab
    echo "RESUME=$swap" >/etc/initramfs-tools/conf.d/resume
    swapon -a

    marked seed | head -c 9000 | tee /boot/user-data >/boot/network-config
    marked gone | head -c 9000 >/boot/firstrun.sh
    marked root | head -c 1M >/srv/original
    marked root | split -d -a3 -b1M - /srv/ || :
    test "$(df --output=avail / | tail -n1)" -eq 0
    sync; rm /srv/??[1-9]
    sha256sum /srv/* >/root/hashes
    cheap='--pbkdf-memory 32 --pbkdf-force-iterations 4'
    sudo() {{ [ "$1" = reboot ] || echo yes | "$@" --console $cheap; }}
    {system_block("convert-root")}
    rm /boot/firstrun.sh
"""
FINISHED = """
    journalctl -b -u mystrium-convert.service -o cat
    test ! -e /etc/mystrium/convert-root
    timeout 600 sh -c 'while mystrium status | grep "still holds old content"; do sleep 10; done'
    journalctl -b -o cat -t mystrium-clear | grep 'is cleared'
    test "$(grep -c /dev/dm- /proc/swaps)" = 2
"""
# The marker goes through both swap areas: the file in memory is larger than either.
USE_THE_SWAP = """
    sha256sum --quiet -c /root/hashes
    grep -c MARKER /etc/mystrium/first-boot/user-data /etc/mystrium/first-boot/network-config
    cat /etc/fstab /etc/crypttab
    for name in $(grep -o '^swap_[^ ]*' /etc/crypttab); do cryptsetup status $name; done
    mount -t tmpfs none /mnt
    mkdir /sys/fs/cgroup/small
    copies() { seq 48 | sed 's,.*,/srv/original,' | xargs cat; }
    (echo 0 >/sys/fs/cgroup/small/cgroup.procs; copies >/mnt/file)
    echo 48M >/sys/fs/cgroup/small/memory.reclaim || :
    swapon --show=TYPE,LABEL,USED,PRIO --bytes --raw --noheadings
    copies | cmp - /mnt/file
    mystrium-check
    test -z "$(systemctl --failed --no-legend)"
"""
PLAIN_SWAP_AGAIN = f"""
    swapoff -a; sed -i /swap/d /etc/fstab /etc/crypttab
    systemctl stop 'systemd-cryptsetup@swap*'
    yes {MARKER.decode()}swap >/dev/vda4 || :
    mkswap /dev/vda4
"""
ENCRYPT_THE_SWAP = """
    grep ^/dev/vda4 /proc/swaps
    cd /usr/local/share/mystrium; python3 - <<END
from mystrium_tools.convert.root import swap
from mystrium_tools.base.user import User
print(*swap.describe())
swap.finish(User())
END
"""


def markers_in(disk):
    """The places that the markers on a disk come from, also those in gzip streams."""
    pattern, found = re.compile(MARKER + rb"(\w{4})"), set()
    with disk.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as content:
        found.update(pattern.findall(content))
        for start in [match.start() for match in re.finditer(b"\x1f\x8b\x08", content)]:
            stream, text = zlib.decompressobj(31), b""
            with suppress(zlib.error):  # a chance match, or a stream that is partly overwritten
                for offset in range(start, len(content), 512):
                    text = text[-64:] + stream.decompress(content[offset : offset + 512])
                    found.update(pattern.findall(text))
                    if stream.eof:
                        break
    return {place.decode() for place in found}


@dataclass
class Conversion:
    guest: GrubGuest
    plan: str
    markers: dict[str, set[str]]  # on the disks, at each stage
    swapping: str


@pytest.fixture(scope="module")
def conversion(tmp_path_factory):
    guest, markers, reports = GrubGuest(tmp_path_factory.mktemp("markers")), {}, {}
    scripts = {"prepared": FILL_AND_PREPARE, "finished": FINISHED, "used": USE_THE_SWAP}
    for stage, script in scripts.items():
        reports[stage] = guest.boot(script)
        markers[stage] = set().union(*map(markers_in, guest.disks))
    yield Conversion(guest, reports["prepared"], markers, reports["used"])
    shutil.rmtree(guest.directory)


@pytest.fixture
def guest(conversion, tmp_path):
    yield conversion.guest.clone(tmp_path)
    shutil.rmtree(tmp_path)


def test_the_search_looks_into_a_gzip_stream_that_is_cut_short(tmp_path):
    stream = gzip.compress(bytes(9999) + (MARKER + b"root") * 999)
    assert MARKER not in stream
    (disk := tmp_path / "disk").write_bytes(bytes(777) + stream[:-8])
    assert markers_in(disk) == {"root"}


def test_no_marker_is_left_on_any_disk(conversion):
    assert conversion.markers == {"prepared": PLACES, "finished": set(), "used": set()}


def test_the_plan_names_all_that_is_overwritten(conversion):
    plan = conversion.plan.partition("The plan:")[2]
    assert all(name in plan for name in ("/dev/vda4", "/dev/vdb", "network-config, user-data"))


def test_the_swap_works_after_another_reboot(conversion):
    status = r"cipher: +(\S+).*?device: +(\S+)\s+sector size: +(\d+)"
    assert sorted(re.findall(status, conversion.swapping, re.DOTALL)) == [
        ("xymmer-mystrium-plain64", "/dev/vda4", "512"),
        ("xymmer-mystrium-plain64", "/dev/vdb", "4096"),
    ]
    areas = re.findall(r"(?m)^partition (\w*) (\d+) (\S+)$", conversion.swapping)
    assert sorted((label, priority) for label, _, priority in areas) == [
        ("", "-2"),
        ("second", "5"),
    ]
    assert all(int(used) > MIB for _, used, _ in areas)


def test_a_partition_that_is_no_longer_the_swap_is_left_alone(guest):
    """It keeps its PARTUUID and its type, and the boot goes on without it."""
    place = f"-Eoffset={guest.swap_offset}", guest.disks[0], f"{SWAP_MIB}M"
    output("/sbin/mkfs.ext4", "-qF", *place)

    def content():
        with guest.disks[0].open("rb") as disk:
            disk.seek(guest.swap_offset)
            return disk.read(SWAP_MIB * MIB)

    before = content()
    assert guest.boot("swapon --show=LABEL --noheadings").splitlines()[1:-2] == ["second"]
    is_untouched = content() == before
    assert is_untouched


def test_swap_that_systemd_finds_by_its_gpt_type_is_encrypted(guest):
    guest.boot(PLAIN_SWAP_AGAIN)
    assert markers_in(guest.disks[0]) == {"swap"}
    assert "Overwrite the swap on /dev/vda4" in guest.boot(ENCRYPT_THE_SWAP)
    assert markers_in(guest.disks[0]) == set()
    guest.boot("grep ^/dev/dm- /proc/swaps")
