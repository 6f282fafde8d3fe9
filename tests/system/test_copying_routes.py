# SPDX-License-Identifier: GPL-2.0-only
"""What cannot be converted in place is refused, with commands that carry its data to a volume."""

import shutil

import pytest
from grub_guest import GrubGuest

pytestmark = pytest.mark.deep

# follow OLD SPARE: run what the refusal prints, with only the questions answered.
SCRIPT = r"""
    cd /var/tmp; printf secret >key; seq 99999 >file; mkdir old
    loop() { truncate -s $1 $2; losetup -f --show $2; }
    cryptsetup() {
        [ $1 != luksFormat ] || set -- "$@" --pbkdf pbkdf2 --pbkdf-force-iterations 1000
        command cryptsetup -q -d key "$@"
    }
    refuse() {
        if mystrium convert -y -d key $1 2>refusal; then return 1; fi
        grep "holds $2" refusal
    }
    follow() {
        sed -n "s|SPARE|$1|; s|MOUNT_POINT|old|; s|GROUP|group|; s|^    sudo ||p" refusal >steps
        . ./steps
        cryptsetup status new | grep xymmer-mystrium-plain64
    }

    # btrfs replace needs unallocated room, which a tiny file system can lack.
    old=$(loop 1G btrfs); mkfs.btrfs -q $old; mount $old old; cp file old
    refuse $old btrfs; follow $(loop 1040M spare)
    umount old; losetup -d $old; mount /dev/mapper/new old; cmp file old/file
    umount old; cryptsetup close new

    old=$(loop 32M lvm); vgcreate group $old; lvcreate -qy -l100%FREE -n data group
    mkfs.ext4 -q /dev/group/data; mount /dev/group/data old; cp file old
    refuse $old LVM2_member; follow /dev/vdb
    umount old; losetup -d $old; mount /dev/group/data old; cmp file old/file
    umount old; vgchange -an group; cryptsetup close new

    # This kernel lacks f2fs, so another file system stands in for it as the source of the files.
    old=$(loop 64M f2fs); mkfs.f2fs -q $old; mount -t tmpfs none old; cp file old
    refuse $old f2fs; follow $(loop 80M other)
    cmp file /mnt/file
"""


def test_btrfs_lvm_and_f2fs(tmp_path):
    def install(system):
        system.output("apt-get -qy --no-install-recommends install btrfs-progs lvm2 f2fs-tools")

    assert GrubGuest(tmp_path, install).boot(SCRIPT).count("can be converted: copy its data") == 3
    shutil.rmtree(tmp_path)
