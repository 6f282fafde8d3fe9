# SPDX-License-Identifier: GPL-2.0-only
"""mystrium-fallback on a made-up Pi. tests/pi/ boots what it keeps."""

import os
import shutil
import subprocess

import pytest
from made_up import MODULES, Pi

from common.host import TOP
from mystrium_tools.base.errors import Failure
from mystrium_tools.fallback import kept_set

OLD, NEW = Pi.RELEASE, "6.12.47+rpt-rpi-v8"
SWITCH = "\nos_prefix=mystrium-kept/"


def fallback(pi, *command, status=0):
    result = pi.run(*command, tool="fallback")
    assert result.returncode == status, result.stderr
    return result.stdout + result.stderr


def config(pi):
    return (pi.root / "boot/firmware/config.txt").read_bytes().decode()


def upgrade(pi, modules):
    fallback(pi, "before-copy", NEW)
    assert SWITCH in config(pi)  # so a power cut now does no harm
    pi.upgrade(NEW, modules)
    return fallback(pi, "after-copy", NEW)


def reboot(pi, release):
    pi.remove("run")
    pi.write("proc/sys/kernel/osrelease", release)
    return fallback(pi, "booted")


def assert_starts(pi, release):
    check = pi.run()
    assert check.returncode == 0 and "firmware loads" in check.stdout, check.stdout
    assert check.stdout.partition("which is Linux ")[2].startswith(f"{release}\n")


def test_a_kernel_without_the_modules_is_passed_over_until_it_has_them(pi):
    original = config(pi)
    assert f"Kept Linux {OLD}" in fallback(pi, "booted")
    folder = pi.root / "boot/firmware/mystrium-kept"
    names = {"bcm2711-rpi-4-b.dtb", "cmdline.txt", "initramfs8", "kernel8.img", "overlays"}
    assert {path.name for path in folder.iterdir()} == {*names, "manifest.json"}
    assert {path.name for path in (folder / "overlays").iterdir()} == {"README", "one.dtbo"}

    assert f"THE NEXT BOOT STARTS THE KEPT LINUX {OLD}" in upgrade(pi, ())
    assert_starts(pi, OLD)
    pi.expect(0, "WARNING", f"Linux {NEW}: mystrium is not built", "dkms install")
    reboot(pi, OLD)
    assert_starts(pi, OLD)
    assert "kernel to fall back on" in fallback(pi, "before-removal", OLD, status=3)
    assert "only the kept kernel" in fallback(pi, "forget", status=1)

    assert "starts the usual kernel" in upgrade(pi, MODULES)
    assert_starts(pi, NEW)
    assert f"Kept kernel:  Linux {OLD}" in fallback(pi, "status")
    assert f"Kept Linux {NEW}" in reboot(pi, NEW)
    fallback(pi, "before-removal", OLD)
    fallback(pi, "forget")
    assert config(pi) == original and not folder.exists()


def test_apt_spares_the_kept_kernel(pi):
    fallback(pi, "booted")
    packages = [
        f"linux-{kind}-{release}" for release in (OLD, NEW) for kind in ("image", "headers")
    ]
    stanza = "Package: {}\nStatus: install ok installed\nArchitecture: all\nVersion: 1\n\n"
    pi.write("var/lib/dpkg/status", "".join(map(stanza.format, packages)))
    states = "".join(f"Package: {name}\nAuto-Installed: 1\n\n" for name in packages)
    pi.write("var/lib/apt/extended_states", states)
    settings = pi.write("apt.conf", f'Dir "{pi.root}";\nAPT::Protect-Kernels "false";\n')
    environment = os.environ | {"APT_CONFIG": str(settings)}
    plan = subprocess.check_output(["apt-get", "-s", "autoremove"], env=environment, text=True)
    assert sorted(w[1] for w in map(str.split, plan.splitlines()) if w[:1] == ["Remv"]) == sorted(
        packages[2:]
    )


@pytest.mark.parametrize(
    "text", ["auto_initramfs=1\r\n[pi5]\r\nx=1\r\n", "auto_initramfs=1\n[none]"]
)
def test_config_txt_changes_only_inside_the_block(pi, text):
    pi.write("boot/firmware/config.txt", text)
    fallback(pi, "booted")
    upgrade(pi, ())
    assert config(pi).startswith(text)
    block = config(pi).removeprefix(text).strip().splitlines()
    assert block[0].startswith("# BEGIN") and block[-1].startswith("# END")
    assert_starts(pi, OLD)


def test_the_line_that_the_manual_gives_holds_until_it_is_ended(pi):
    fallback(pi, "booted")
    upgrade(pi, MODULES)
    line = "#os_prefix=mystrium-kept/"
    assert line in (TOP / "Documentation/raspberry-pi.md").read_text()
    pi.write("boot/firmware/config.txt", config(pi).replace(line, line[1:]))
    assert "As config.txt asks" in reboot(pi, OLD)
    assert_starts(pi, OLD)
    fallback(pi, "off")
    assert_starts(pi, NEW)


def test_a_root_that_does_not_need_us_is_left_alone(pi):
    pi.partition("sda2", "aes-xts-plain64")
    before = config(pi), sorted((pi.root / "boot/firmware").rglob("*"))
    for command in (["booted"], ["before-copy", NEW], ["update"]):
        assert fallback(pi, *command) == ""
    assert (config(pi), sorted((pi.root / "boot/firmware").rglob("*"))) == before


def test_a_damaged_set_is_never_started(pi):
    fallback(pi, "booted")
    pi.write("boot/firmware/mystrium-kept/initramfs8", "noise")
    pi.install(NEW, ())
    assert "must not replace" in fallback(pi, "before-copy", NEW, status=3)
    pi.upgrade(NEW, ())
    assert "DO NOT REBOOT" in fallback(pi, "update", status=1)
    assert SWITCH not in config(pi)


def test_a_cut_between_the_two_renames_keeps_the_old_set(pi):
    fallback(pi, "booted")
    folder = pi.root / "boot/firmware/mystrium-kept"
    shutil.copytree(folder, folder.with_suffix(".new"))
    folder.rename(folder.with_suffix(".old"))
    upgrade(pi, ())
    assert_starts(pi, OLD)
    assert list(folder.parent.glob("mystrium-*")) == [folder]


def test_it_checks_for_room_first(tmp_path, monkeypatch):
    full = os.statvfs_result((4096, 4096, 1000, 100, 100, 0, 0, 0, 0, 255))
    monkeypatch.setattr(os, "statvfs", lambda path: full)
    with pytest.raises(Failure, match="needs 1 MiB more room"):
        kept_set.store(
            tmp_path, kept_set.Manifest(OLD, True, [], {}), {"kernel8.img": bytes(1 << 20)}
        )
    assert not list(tmp_path.iterdir())
