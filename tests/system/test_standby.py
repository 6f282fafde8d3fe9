# SPDX-License-Identifier: GPL-2.0-only
"""Whole systems whose kernel has lost the module, and which so boot in standby."""

import re
import shutil
import struct

import pytest
from debian_system import PASSPHRASE, System
from grub_guest import BOOT_MIB, MIB, GrubGuest
from trees import later_tree

from common.host import TOP, output, pipe, run
from manual import system_block
from story import Story

pytestmark = pytest.mark.deep
story = Story()

APT = "apt-get -qy --no-install-recommends"
CHEAP = "--pbkdf-memory 32 --pbkdf-force-iterations 4"
PRESSURE_MINUTES, MAX_STALL_SECONDS = 20, 30

PREPARE = f"""
    find /usr/bin /usr/sbin -type f -exec md5sum {{}} + >/root/hashes
    echo yes | mystrium convert --root --sector-size 4096 --no-discard --console {CHEAP}
"""
# DKMS keeps what it built, so that this guest needs no compiler. tests/pi has one that compiles.
LOSE_THE_MODULE = f"""
    head -c 32 /dev/urandom >/etc/data.key
    cryptsetup luksFormat -q -d /etc/data.key -c xymmer-mystrium-plain64 {CHEAP} /dev/vdb
    cryptsetup open -d /etc/data.key /dev/vdb data
    mkfs.ext4 -q -d /etc/default /dev/mapper/data
    echo "data /dev/vdb /etc/data.key luks,discard" >>/etc/crypttab
    echo "/dev/mapper/data /srv ext4 defaults 0 2" >>/etc/fstab
    mystrium check | tail -n 1

    dkms uninstall mystrium/99 -k "$(uname -r)"
    update-initramfs -u
    mystrium check
"""
INTACT = """
    md5sum --quiet -c /root/hashes
    diff -r -x lost+found /srv /etc/default
    test -z "$(systemctl --failed --no-legend)"
    mystrium status
"""
# Only MODULES=dep can find the disk's driver now. The script stands in for a user of ssh.
REBUILD_IN_STANDBY = f"""{INTACT}
    cat /run/motd.d/mystrium
    fstrim /srv; ! fstrim / || exit
    ! systemctl start systemd-hibernate.service || exit
    journalctl -b -o cat -u systemd-hibernate.service

    : >/etc/initramfs-tools/modules
    echo MODULES=dep >>/etc/initramfs-tools/conf.d/quick
    printf '%s\\n' '#!/bin/sh' '[ "$1" != prereqs ] || exit 0' \\
        'until printf "{PASSPHRASE}" | cryptroot-unlock; do sleep 2; done >/run/unlocking 2>&1 &' \\
        >/etc/initramfs-tools/scripts/init-premount/remote
    chmod +x /etc/initramfs-tools/scripts/init-premount/remote
    update-initramfs -u
    mystrium check | tail -n 1
"""
MEND = f"""{INTACT}
    cat /run/unlocking
    rm /etc/initramfs-tools/scripts/init-premount/remote
    mkdir -p /lib/modules/$(uname -r)/build; touch /lib/modules/$(uname -r)/build/Makefile
    sudo() {{ "$@"; }}
    eval "$(grep 'sudo dkms' /run/motd.d/mystrium)"
    mystrium check | tail -n 1
"""
GROW = f"""
    partx -u -n 3 /dev/vda  # the size in the table, which the boot has hidden
    mystrium check | tee /run/findings
    sudo() {{ "$@"; }}
    eval "$(grep sfdisk /run/findings)"
    df --output=size /
    growpart() {{ echo ,+ | sfdisk --no-reread --no-tell-kernel -N 3 /dev/vda; }}
    cryptsetup() {{ printf '{PASSPHRASE}' | command cryptsetup "$@"; }}
    {system_block("grow").replace(" 2 ", " 3 ").replace("sdX", "vda")}
    df --output=size /
    mystrium check --quiet
"""
PRESSURE = """
    fallocate -l 160M /swap; chmod 600 /swap; mkswap /swap; swapon /swap
    mkdir /probes; sync
    echo 1 >/proc/sys/vm/overcommit_memory
    echo -1000 >/proc/self/oom_score_adj
    probe_disk /probes &
    (
        echo 0 >/proc/self/oom_score_adj
        until [ -e /run/stop ]; do churn_memory 1000000 1 || echo "the hog ended with $?"; done
    ) &
    hog=$!
    fio --name=verify --filename=/fio --size=48M --rw=randrw --bsrange=4k-256k --fsync=32 \\
        --verify=crc32c --verify_backlog=64 --verify_fatal=1 --time_based --runtime={minutes}m \\
        --thread --verify_state_save=0 --output=/run/fio
    touch /run/stop; wait $hog
    sleep 3
    cat /run/fio; grep pswp /proc/vmstat
    dmesg | grep mystrium-open || :
"""


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    def add_programs(system):
        system.output(f"{APT} install fdisk fio")
        for name in "churn_memory", "probe_disk":
            source = TOP / f"tests/guest/{name}.c"
            output("gcc", "-O2", "-static", source, "-o", system.root / "usr/local/bin" / name)

    directory = tmp_path_factory.mktemp("standby")
    yield GrubGuest(directory, add_programs, free_mib=400)
    shutil.rmtree(directory)


def drivers(report):
    return dict(re.findall(r"(?m)^(root|data) +/dev/\S+ +\S+ +4096 +(\S+)", report))


@story.step
def the_check_foresees_standby(guest):
    guest.boot(PREPARE)
    report = guest.boot(LOSE_THE_MODULE)
    assert "Every disk will open." in report and "A disk will open only in standby" in report


@story.step
def it_boots_in_standby_and_says_so(guest, tmp_path):
    guest.in_standby = guest.clone(tmp_path)
    report = guest.boot(REBUILD_IN_STANDBY)
    assert drivers(report) == {"root": "standby", "data": "standby"}
    assert report.count("Module mystrium not found") >= 2 and "hibernation is off while" in report
    assert "A disk will open only in standby" in report
    assert_clean(guest)


@story.step
def an_image_that_was_built_in_standby_boots_and_is_mended(guest):
    report = guest.boot(MEND, answers=False)
    assert drivers(report) == {"root": "standby", "data": "standby"}
    assert "root set up successfully" in report and "Every disk will open." in report


@story.step
def the_module_opens_a_root_that_grew_by_an_odd_amount(guest):
    disk = guest.disks[0]
    output("/sbin/sfdisk", "-q", "--delete", disk, "4")
    pipe("/sbin/sfdisk", "-qN3", disk, stdin=b",+3")
    report = guest.boot(INTACT + GROW)
    assert set(drivers(report).values()) == {"mystrium(xymmer-avx2)"} and "STANDBY" not in report
    before, after = map(int, re.findall(r"1K-blocks\n *(\d+)", report))
    assert after > before + 30_000
    assert report.count("no whole number of the volume's sectors") == 1


@story.each_step()
def test_life(guest, step, tmp_path_factory):
    story.play(step, guest, tmp_path_factory)


def decrypt_root(guest):
    partition, plain = guest.directory / "partition", guest.directory / "plain"
    with guest.disks[0].open("rb") as disk:
        start = disk.seek((2 + BOOT_MIB) * MIB)
        partition.write_bytes(disk.read(guest.swap_offset - start))
    output("make", "-C", TOP, "tools")
    plain.unlink(missing_ok=True)
    pipe(TOP / "build/mystrium-rescue", partition, plain, stdin=PASSPHRASE.encode())
    return plain


def assert_clean(guest):
    plain = decrypt_root(guest)
    header = output("/sbin/dumpe2fs", "-h", plain)
    assert re.search(r"state: +clean\n", header) and "needs_recovery" not in header
    output("/sbin/e2fsck", "-fn", plain)


@pytest.mark.parametrize("cpus", [1, 4], ids=["one_cpu", "four_cpus"])
def test_memory_pressure_and_a_power_cut(guest, cpus, tmp_path, tmp_path_factory):
    story.play(the_check_foresees_standby, guest, tmp_path_factory)
    guest = getattr(guest, "in_standby", guest).clone(tmp_path)
    script = PRESSURE.format(minutes=PRESSURE_MINUTES)
    report = guest.boot(script, "-m", "512", "-smp", str(cpus), cuts_power=True)
    probes = {int(n): int(wait) for n, wait in re.findall(r"synced (\d+) (\d+)\n", report)}
    kills, swapped = report.count("the hog ended with 137\n"), re.search(r"pswpout (\d+)", report)
    print(f"longest wait {max(probes.values())} ms, {kills} kills, {swapped[1]} pages swapped out")
    assert "err= 0" in report and kills and int(swapped[1]) > 40_000
    assert max(probes.values()) < 1000 * MAX_STALL_SECONDS
    assert sum(probes.values()) > 60_000 * PRESSURE_MINUTES

    plain = decrypt_root(guest)
    assert run("/sbin/e2fsck", "-fp", plain).returncode in (0, 1)
    output("/sbin/e2fsck", "-fn", plain)
    output("/sbin/debugfs", "-R", f"rdump /probes {tmp_path}", plain)
    for number in probes:
        assert (tmp_path / f"probes/{number}").read_bytes() == 4096 * struct.pack("<I", number)

    guest.boot(f"swapon /swap\n{INTACT}", "-m", "512", "-smp", str(cpus))
    assert_clean(guest)


def test_the_initramfs_grows_by_under_3_mb(tmp_path):
    system = System(tmp_path)
    later_tree(system.root / "root/tree", "99")
    make_image = f"mkinitramfs -c gzip -o /image {system.kernel('6.1')}; zcat /image | wc -c"
    system.output("make -C /root/tree install; echo MODULES=list >/etc/initramfs-tools/conf.d/few")
    with_standby = int(system.output(make_image).split()[-1])
    (system.root / "usr/share/initramfs-tools/hooks/mystrium-standby").unlink()
    growth = with_standby - int(system.output(make_image).split()[-1])
    print(f"standby adds {growth} bytes before compression")
    assert 50_000 < growth < 3_000_000
    shutil.rmtree(system.root)


def test_dracut(tmp_path):
    system = System(tmp_path)
    later_tree(system.root / "root/tree", "99")
    kernel = system.kernel("6.1")
    system.output(f"""
        {APT} install dracut
        make -C /root/tree install
        dkms uninstall mystrium/99 -k {kernel}
        dracut -qf /boot/initrd.img-{kernel} {kernel}
    """)
    system.encrypt_root()
    assert "only in standby" in system.output("mystrium check")
    script = """
        mystrium status
        mount -t tmpfs none /var/tmp
        dracut -qH --no-compress /var/tmp/image
        lsinitrd /var/tmp/image | grep -E 'virtio_blk|nbd.ko|mystrium-open'
        lsinitrd -f etc/crypttab /var/tmp/image
    """
    report = system.boot(kernel, script)
    assert drivers(report) == {"root": "standby"} and "root /dev/vda none" in report
    assert all(f"/{name}" in report for name in ("virtio_blk.ko", "nbd.ko", "mystrium-open"))
    shutil.rmtree(system.root)
