# SPDX-License-Identifier: GPL-2.0-only
"""mystrium-convert DEVICE is killed, or QEMU is, and a second run must finish the job.

Each of its steps ends with a flush, and so does each of libcryptsetup's. strace lists the flushes
of an undisturbed run, and then holds up or kills other runs as they enter one.
"""

import re
import shutil
import time

import pytest

from common.host import output, pipe
from guest.check import Check
from guest.converting import ADIANTUM, MYSTRIUM, OPTIONS, PRELUDE
from guest.machines import EACH_CRYPTSETUP, PYTHON, on
from guest.own_boot import OwnBoot, run_alone
from guest.python_tools import FILES

pytestmark = pytest.mark.deep

CONVERT = f"mystrium-convert --backup-dir /backups {OPTIONS} -y -d passphrase /dev/vda2"
TRACE = "strace -y -e trace=fsync -o /share/trace"
MOUNT = f"{PRELUDE}\nmkdir /backups; mount -t ext4 /dev/vda1 /backups"
BEFORE = {
    "luks2": (
        10,
        f"volume /dev/vda2 -c {ADIANTUM} -s 256 --sector-size 512; cryptsetup close data",
    ),
    "luks1": (10, "volume /dev/vda2 --type luks1 -c aes-xts-plain64; cryptsetup close data"),
    "plain": (42, "fill /dev/vda2"),
}
FINISH = f"""{MOUNT}
    {CONVERT}
    intact /dev/vda2 {MYSTRIUM}
    uuid=$(cryptsetup luksUUID /dev/vda2)
    [ "$(ls /backups/$uuid.*)" = /backups/$uuid.header ]
    umount /backups
"""


def turning_points(trace, kind):
    """The numbers of the flushes to stop at. LUKS1 ends as LUKS2 does."""
    paths = re.findall(r"(?m)^fsync\(\d+<(.*?)>", trace)
    numbered = list(enumerate(paths, 1))
    on_volume = [number for number, path in numbered if path == "/dev/vda2"]
    drafts = [number for number, path in numbered if re.search(r"mystrium-new|redo|draft", path)]
    if kind == "luks2":
        return sorted({*drafts, *on_volume[:11], *on_volume[-9:]})
    if kind == "luks1":
        return on_volume[:4]
    return sorted({drafts[-2], *on_volume[:3], *on_volume[3:-1:7], *on_volume[-6:]})


def hold_up_and_kill(boot, number):
    trace = boot.share / "trace"
    while not trace.exists() or trace.read_text().count("fsync(") < number:
        assert boot.running(), boot.results[-1].log
        time.sleep(0.1)
    assert boot.results[-1].status is None
    boot.kill()


@pytest.mark.parametrize("kind", BEFORE)
def test_power_cuts(tmp_path, kind):
    """To save boots, each one finishes the last one's job, and then starts afresh."""
    (guest,), disk, (size, make) = PYTHON, tmp_path / "disk", BEFORE[kind]
    output("truncate", "-s", "128M", disk)
    pipe("/sbin/sfdisk", "-q", disk, stdin=f",64M\n,{size}M\n".encode())
    script = f"""
        mkfs.ext4 -q /dev/vda1
        {MOUNT}
        {make}
        cp hashes out; dd if=/dev/vda2 of=out/before bs=1M iflag=direct
        {TRACE} {CONVERT}
        cp /share/trace out; rm /backups/*.header; umount /backups
    """
    first = run_alone(guest, tmp_path / "first", Check(script, FILES), disk=disk)
    files = FILES | {"hashes": first.bytes("hashes")}
    points = turning_points(first.text("trace"), kind)
    assert len(points) >= (20 if kind == "luks2" else 4)

    finish = [Check(f"{FINISH}rmdir /backups", files)]
    for number in points:
        script = f"""{MOUNT}
            rm -f /backups/*.*; sync
            dd if=before of=/dev/vda2 bs=1M conv=fsync
            {TRACE} -e inject=fsync:delay_enter=300s:when={number} {CONVERT}
        """
        checks = finish * (number != points[0])
        checks.append(Check(script, FILES | {"before": first.bytes("before")}))
        with OwnBoot(guest, tmp_path / "boot", *checks, disk=disk) as boot:
            hold_up_and_kill(boot, number)
        if checks[1:]:
            boot.passed(0)
        shutil.rmtree(tmp_path / "boot")
        print("killed at flush", number)
    run_alone(guest, tmp_path / "last", *finish, disk=disk)


@on(EACH_CRYPTSETUP)
@pytest.mark.parametrize("is_open", [False, True], ids=["closed", "open"])
async def test_sigkill_again_and_again(guest, is_open):
    """Each run gets a little further than the last, and an open volume stays in use."""
    result = await Check(
        f"""{PRELUDE}
        scratch_loop 16M
        volume $disk -c {ADIANTUM} -s 256 --sector-size 512
        if [ {is_open:d} = 1 ]; then
            mount /dev/mapper/data /mnt
            while [ ! -e stop ]; do
                head -c 99999 /dev/urandom >latest
                dd if=latest of=/mnt/busy conv=fsync 2>/dev/null; sleep 0.5
            done &
        else
            cryptsetup close data
        fi
        for flush in 3 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22; do
            strace -o /dev/null -P $disk -e trace=fsync -e inject=fsync:signal=KILL:when=$flush \\
                mystrium-convert --backup-dir /share/backups {OPTIONS} -y -d passphrase $disk &&
                break || [ $? = 137 ]
            echo $flush >>out/kills
        done
        convert -y -d passphrase $disk
        if [ {is_open:d} = 1 ]; then
            touch stop; wait $!
            echo $(md5sum <latest | cut -c-32) ' /mnt/busy' >>hashes
            umount /mnt; cryptsetup close data
        fi
        intact $disk {MYSTRIUM}
        """,
        FILES,
        seconds=900,
    )
    assert len(result.text("kills").split()) >= 5


@on(EACH_CRYPTSETUP)
@pytest.mark.parametrize("grows", [False, True], ids=["left-alone", "grown"])
async def test_sigkill_as_an_encryption_ends(guest, grows):
    """The volume opens as usual by then, and its last 8 MiB still hold a copy of some plaintext."""
    await Check(
        f"""{PRELUDE}
        scratch_loop 42M
        fill $disk -L PLAINLABEL
        cp ${{disk##*/}} before
        traced() {{
            strace -o trace -P $disk -e trace=fsync "$@" \\
                mystrium-convert --backup-dir /share/backups {OPTIONS} -y -d passphrase $disk
        }}
        traced
        last=$(grep -c ^fsync trace)
        # The last flush before the wipe of that copy
        flush=$((last - 5))
        dd if=before of=$disk bs=1M conv=fsync
        traced -e inject=fsync:signal=KILL:when=$flush || [ $? = 137 ]
        cryptsetup luksDump $disk | grep online-reencrypt
        grep -q PLAINLABEL $disk
        if [ {grows:d} = 1 ]; then
            dmsetup remove_all
            cryptsetup open -d passphrase $disk data
            resize2fs -f /dev/mapper/data
            mount /dev/mapper/data /mnt
            fails sh -c 'yes >/mnt/more'
            md5sum /mnt/more >>hashes
            umount /mnt; cryptsetup close data
        fi
        convert -y -d passphrase $disk
        intact $disk {MYSTRIUM}
        [ {grows:d} = 1 ] || fails grep -q PLAINLABEL $disk
        """,
        FILES,
        seconds=900,
    )
