# SPDX-License-Identifier: GPL-2.0-only
"""Installing where Armbian's hook or mkinitcpio makes the images.

Debian has neither, so small scripts behave as they are documented to.
"""

import shutil

import pytest
from debian_system import System
from trees import later_tree

pytestmark = pytest.mark.deep

APT = "apt-get -qy --no-install-recommends"

ARMBIAN_HOOK = """#!/bin/sh -e
mkimage -A x86 -O linux -T ramdisk -C gzip -n uInitrd -d "$2" "/boot/uInitrd-$1" >/dev/null
ln -sf "uInitrd-$1" /boot/uInitrd
"""

MKINITCPIO = """#!/bin/bash -e
[[ $1 == -P ]]
for file in /etc/mkinitcpio.conf /etc/mkinitcpio.conf.d/*.conf /etc/mkinitcpio.d/*.preset; do
    . "$file"
done
release=$(ls /lib/modules)
for module in "${MODULES[@]}"; do
    modinfo -k "$release" -n "${module%\\?}" || [[ $module == *\\? ]]
done | cpio -o -H newc >"$default_image"
"""
PRESET = "ALL_kver=/boot/vmlinuz-linux PRESETS=(default) default_image=/boot/initramfs-linux.img"


@pytest.fixture
def system(tmp_path):
    system = System(tmp_path)
    later_tree(system.root / "root/tree", "99")
    system.output("echo MODULES=list >/etc/initramfs-tools/conf.d/modules; : >/etc/crypttab")
    yield system
    shutil.rmtree(tmp_path)


def add_script(system, name, text):
    (path := system.root / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


def test_armbians_image_and_uinitrd_stay_a_pair(system):
    """Whichever of its kernels U-Boot loads, the other one is not the last to be installed for."""
    add_script(system, "etc/initramfs/post-update.d/99-uboot", ARMBIAN_HOOK)
    packages = "u-boot-tools linux-headers-6.12-cloud-amd64 linux-image-6.12-cloud-amd64"
    system.output(f"echo INITRD_ARCH=x86 >/etc/armbian-release; {APT} install {packages}")
    for series in "6.1", "6.12":
        kernel = system.kernel(series)
        system.output(f"ln -sf vmlinuz-{kernel} /boot/Image; update-initramfs -u -k {kernel}")
        assert "mystrium: WARNING" not in system.output("make -C /root/tree install")
        boot = system.root / "boot"
        assert (boot / "uInitrd").read_bytes()[64:] == (boot / f"initrd.img-{kernel}").read_bytes()
        for other in "6.1", "6.12":
            assert "mystrium" in system.initramfs_modules(system.kernel(other))


def test_mkinitcpios_image_gets_the_modules(system):
    add_script(system, "usr/bin/mkinitcpio", MKINITCPIO)
    add_script(system, "usr/bin/lsinitcpio", '#!/bin/sh\ncpio -t <"$1"\n')
    add_script(system, "etc/mkinitcpio.d/linux.preset", PRESET)
    system.output("""
        echo 'MODULES=(dm-crypt)' >/etc/mkinitcpio.conf
        rm /boot/initrd.img-*; mv /boot/vmlinuz-* /boot/vmlinuz-linux
        echo old >/boot/initramfs-linux.img
    """)
    assert "mystrium: WARNING" not in system.output("make -C /root/tree install")
    listed = system.output("lsinitcpio /boot/initramfs-linux.img")
    assert all(f"/{name}.ko" in listed for name in ("dm-crypt", "mystrium", "mystrium_selftest"))
