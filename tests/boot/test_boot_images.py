# SPDX-License-Identifier: GPL-2.0-only
"""Which builder's commands a DKMS installation runs. tests/system has the real builders."""

import os

import pytest
from made_up import NEW, OLD

from mystrium_tools.dkms import boot_images
from mystrium_tools.host.system import System


@pytest.fixture
def rebuild(system, monkeypatch):
    """Gives the findings' text, and the programs that ran."""

    def run(release, status=0):
        ran, image = system.root / "ran", system.root / f"boot/initrd.img-{release}"
        scripts = {
            "update-initramfs": f"touch '{image}'",
            "mkinitramfs": 'touch "$2"',
            "dracut": "",
        }
        for name, script in scripts.items():
            text = f"#!/bin/sh\necho {name} >>'{ran}'\n{script}\nexit {status}\n"
            system.write(f"programs/{name}", text).chmod(0o755)
        os.utime(image, (0, 0))
        ran.write_text("")
        found = "".join(map(str, boot_images.rebuild(System(system.root), release)))
        return found, ran.read_text().split()

    monkeypatch.setenv("PATH", f"{system.root}/programs:{os.environ['PATH']}")
    return run


def test_dracut_beside_initramfs_tools_does_not_take_its_image(system, rebuild):
    for path in ("etc/kernel/postinst.d/dracut", "usr/bin/dracut"):
        system.write(path)
    assert rebuild(NEW) == ("", ["update-initramfs"])


def test_a_builders_failure_counts_although_the_image_is_new(rebuild):
    assert "update-initramfs failed" in rebuild(NEW, status=1)[0]


def test_uinitrd_follows_only_the_kernel_that_u_boot_loads(system, rebuild):
    for path in ("boot/uInitrd", "boot/extlinux/extlinux.conf"):
        system.write(path)
    found, ran = rebuild(NEW)
    assert "cannot tell which kernel U-Boot loads" in found and ran == ["mkinitramfs"]
    system.link("boot/Image", f"boot/vmlinuz-{NEW}")
    assert rebuild(NEW) == ("", ["update-initramfs"])
    assert rebuild(OLD) == ("", ["mkinitramfs"])
    found, _ = rebuild(OLD, status=1)
    assert "mkinitramfs -o" in found and "update-initramfs -u -k" not in found
