# SPDX-License-Identifier: GPL-2.0-only
"""The parts of mystrium-convert --root that need no guest."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from mystrium_tools.base.errors import Failure
from mystrium_tools.convert.request import ConvertOptions
from mystrium_tools.convert.root import plan as plans
from mystrium_tools.convert.root import preparation, tables
from mystrium_tools.host.block import Device
from mystrium_tools.host.hardware import Hardware
from mystrium_tools.loaders import pi

PLAN = plans.Plan(
    "PARTUUID=1-02", "root", False, False, "PARTUUID=1-01", "vfat", "/", ConvertOptions("aes")
)


@pytest.mark.parametrize(
    "unasked, keys, cause",
    [(True, {0: b"typed"}, "may need keyslot 1"), (False, {0: b"\xff", 1: b"a\n"}, "luksAddKey")],
)
def test_the_next_boot_must_have_a_key(unasked, keys, cause):
    def check(passphrases):
        lost, target = list({0, 1} - set(passphrases)), SimpleNamespace(passphrases=passphrases)
        preparation.check_keys(replace(PLAN, opens_unasked=unasked), lost, target)

    check({0: b"typed", 1: b"\xff"})
    with pytest.raises(Failure, match=cause):
        check(keys)


@pytest.mark.parametrize(
    "before, after",
    [
        ("root=a quiet splash splash.x=1\r\n splash", "root=b quiet splash.x=1\r\n splash"),
        ("nosplash root=a splash\r\n", "nosplash root=b\r\n"),
    ],
)
def test_cmdline_txt_loses_its_splash_and_nothing_else(before, after):
    assert pi.cmdline_with_root(before, "b") == after


def test_crypttab_gets_another_source_and_keeps_the_rest():
    before = "# root a\nswap a none\nroot\tUUID=1  /key luks\r\n"
    assert tables.crypttab_with_source(before, "root", "/dev/b") == before.replace(
        "UUID=1", "/dev/b"
    )


@pytest.mark.parametrize("content", [b"", b"[1]", b'{"version": 2}', b'{"wishes": {}}', b"\xff"])
def test_a_damaged_plan_is_refused(tmp_path, content):
    (path := tmp_path / "plan").write_bytes(content)
    with pytest.raises(Failure, match="plan is damaged"):
        plans.load(path)


def hardware(machine, path, files):
    disk = machine / "sys/devices" / path
    (disk / "part").mkdir(parents=True)
    for name, text in files.items():
        (disk / name).parent.mkdir(exist_ok=True)
        (disk / name).write_text(text)
    (machine / "sys/class/block").mkdir(parents=True)
    (machine / "sys/class/block/part").symlink_to(disk / "part")
    return Hardware.of(Device(machine, "part"))


SD = "platform/fe340000.mmc/mmc_host/mmc{0}/mmc{0}:aaaa/block/mmcblk{0}"
USB = (
    "pci0000:00/0000:01:00.0/usb{0}/{0}-{1}/{0}-{1}:1.0/host{0}/target{0}:0:0/{0}:0:0:0/block/sd{0}"
)
READER = {"../../../../../../idVendor": "1234", "../../../../../../serial": "0001\n"}


@pytest.mark.parametrize(
    "first, second, is_same",
    [
        ((SD.format(0), {"device/cid": "a"}), (SD.format(1), {"device/cid": "a"}), True),
        ((SD.format(0), {"device/cid": "a"}), (SD.format(0), {"device/cid": "b"}), False),
        ((USB.format(1, 2), READER), (USB.format(2, 2), READER), True),
        ((USB.format(1, 2), READER), (USB.format(1, 3), READER), False),
        ((USB.format(1, 2), READER), (USB.format(1, 2), {}), False),
    ],
)
def test_hardware_tells_disks_apart_whatever_the_order_of_probing(tmp_path, first, second, is_same):
    assert (hardware(tmp_path / "1", *first) == hardware(tmp_path / "2", *second)) == is_same
