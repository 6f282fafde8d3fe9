# SPDX-License-Identifier: GPL-2.0-only
"""What the tools say of standby, and the script that starts it. tests/system has real boots."""

import gzip
import json
import os
import subprocess

import pytest
from made_up import BUILD, LINE, NEW, OLD, WIDE, cpio

from common.host import TOP
from mystrium_tools.commands import hook
from mystrium_tools.host.system import System

SCRIPT = "usr/lib/mystrium/standby"
INSTALLED = (
    SCRIPT,
    "usr/lib/systemd/systemd",
    "usr/lib/systemd/system-generators/systemd-cryptsetup-generator",
    "usr/lib/systemd/system/systemd-cryptsetup@.service.d/mystrium.conf",
)
IN_STANDBY = "A disk will open only in standby"


def lose_the_modules(system, without=None, path=f"boot/initrd.img-{NEW}", release=NEW):
    system.install(release, ["nbd"] * (without != "nbd"))
    names = "usr/sbin/cryptsetup", "usr/sbin/mystrium-open", SCRIPT
    names += (f"usr/lib/modules/{release}/nbd.ko",)
    files = {name: "code" for name in names if not (without and without in name)}
    system.write(path, gzip.compress(cpio(files | {"cryptroot/crypttab": LINE})))
    for name in INSTALLED:
        system.write(name)


@pytest.mark.parametrize("place", ["/", "/data"])
def test_three_outcomes(system, place):
    system.use(place)
    assert system.run().stdout.endswith("Every disk will open.\n")
    lose_the_modules(system)
    system.expect(0, "WARNING", "is not built, so the boot will fall back on standby", BUILD)
    assert IN_STANDBY in system.run("--quiet").stdout
    assert any(f["in_standby"] for f in json.loads(system.run("--json").stdout)["findings"])
    lose_the_modules(system, without="nbd")
    system.expect(1, "FAIL", "is not built", BUILD)


@pytest.mark.parametrize("part", ["mystrium-open", SCRIPT])
def test_an_image_needs_all_of_standby(system, part):
    system.use("/")
    lose_the_modules(system, without=part)
    system.expect(1, "FAIL", "lacks mystrium")


@pytest.mark.parametrize("place", ["/", "/data"])
@pytest.mark.parametrize("cipher", ["capi:sanse(xymmer)-plain64 aead", "xymmer-mystrium-essiv:md5"])
def test_what_standby_cannot_write_does_not_open(system, place, cipher):
    system.use(place)
    system.partition("sda2", cipher)
    lose_the_modules(system)
    system.expect(1, "FAIL", f"Linux {NEW}: mystrium is not built")


@pytest.mark.parametrize("option", ["tpm2-device=auto", "fido2-device=auto", "pkcs11-uri=auto"])
def test_a_token_does_not_open_in_standby(system, option):
    system.use("/data", f"luks,{option}")
    lose_the_modules(system)
    system.expect(1, "FAIL", f"Linux {NEW}: mystrium is not built")


def test_standby_does_not_excuse_another_fault(system):
    system.use("/")
    lose_the_modules(system, without="cryptsetup")
    system.expect(1, "FAIL", "lacks cryptsetup")


def test_the_kept_kernel_comes_first(pi):
    assert pi.run("booted", tool="fallback").returncode == 0
    lose_the_modules(pi, path="boot/firmware/initramfs8", release=pi.RELEASE)
    assert "THE NEXT BOOT STARTS THE KEPT" in pi.run("update", tool="fallback").stderr
    assert IN_STANDBY not in pi.run().stdout


def test_the_status_has_the_reason_and_the_way_out(system):
    system.use("/")
    system.install(OLD, ())
    system.map("dm-0", "vault", "nbd0")
    system.write("sys/class/block/dm-0/dm/uuid", "CRYPT-STANDBY-vault")
    system.write("run/mystrium-standby/vault", f"  cipher: {WIDE}\n  device: /dev/sda2\n")
    assert "sudo cryptsetup close vault" in system.run(tool="status").stdout
    system.write("run/mystrium-standby.reason", "Module mystrium not found\n")
    shown = system.run(tool="status").stdout
    assert shown.splitlines()[1].split()[-3:] == [WIDE, "512", "standby"]
    assert "in STANDBY" in shown and "(Module mystrium not found)" in shown
    assert f"mystrium/1.0 -k {OLD}" in shown and "sudo reboot" in shown


@pytest.mark.parametrize(
    "line, is_refused",
    [("", False), (LINE, True), ("gone /dev/sdz none luks\n", True), ("a /dev/a - nofail\n", True)],
)
def test_removal_is_refused_unless_forced(system, monkeypatch, capsys, line, is_refused):
    system.write("etc/crypttab", line)
    assert hook.refuse_removal(System(system.root), "the forced way") == is_refused
    assert ("the forced way" in capsys.readouterr().err) == is_refused
    monkeypatch.setenv("MYSTRIUM_FORCE", "1")
    assert not hook.refuse_removal(System(system.root), "")
    assert ("WARNING" in capsys.readouterr().err) == is_refused


@pytest.fixture
def standby(tmp_path):
    """Run the script with stand-ins. mystrium-open prints its arguments."""
    stubs = {
        "cryptsetup": f'[ "$3" != /dev/luks ] || exec printf "\\tcipher: {WIDE}\\n"; exit 1',
        "modprobe": '[ -z "$ERROR" ] || { [ "$MODPROBE_OPTIONS" ] || echo "$ERROR"; exit 1; }',
        "mystrium-open": "printf '%s\\n' \"$@\"",
        "systemctl": ":",
    }
    for name, text in stubs.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{text}\n")
        (tmp_path / name).chmod(0o755)
    script = (TOP / "packaging/standby/standby").read_text().replace("/run/", f"{tmp_path}/")

    def run(*words, error=""):
        environment = {"PATH": f"{tmp_path}:{os.defpath}", "ERROR": error}
        environment["MODPROBE_OPTIONS"] = "-qb"  # as under initramfs-tools
        command = "sh", "-c", script, "standby", *words
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    return run


def test_it_starts_only_where_our_module_is_needed_and_fails(standby, tmp_path):
    assert standby("needed", "/dev/luks", "luks").returncode == 1
    assert standby("needed", "/dev/x", "cipher=aes-xts-plain64", error="no").returncode == 1
    assert standby("needed", "/dev/x", f"swap,cipher={WIDE}", error="no").returncode == 0
    assert standby("needed", "/dev/luks", "cipher=aes", error="not signed").returncode == 0
    assert (tmp_path / "mystrium-standby.reason").read_text() == "not signed\n"


@pytest.mark.parametrize(
    "source, options, flags",
    [
        ("/dev/luks", "luks,cipher=aes,nodiscard", []),
        (
            "/dev/luks",
            "keyslot=2,discard,read-only",
            ["--key-slot=2", "--readonly", "--allow-discards"],
        ),
        ("/dev/x", "header=/dev/luks", ["--header=/dev/luks"]),
        (
            "/dev/x",
            "size=256,cipher=$(a) *,swap",
            ["--cipher=$(a) *", "--key-size=256", "--accept-noise"],
        ),
    ],
)
def test_crypttabs_options_become_flags(standby, source, options, flags):
    words = standby("open", "a b", source, "-", options).stdout.splitlines()
    assert words == ["--key-file", "-", *flags, "--", source, "a b"]


def test_a_random_key_is_read_as_systemd_does_and_never_asked_for(standby, tmp_path):
    (tmp_path / "systemd/generator").mkdir(parents=True)
    (tmp_path / "systemd/generator/unit").write_text(
        "ExecStart=/lib/systemd/systemd-cryptsetup attach 'swap' '/dev/x' '/dev/urandom' "
        f"'swap,cipher={WIDE},size=256,hash=sha256'\n"
    )
    words = standby("before", "unit", error="no").stdout.splitlines()
    assert "--keyfile-size=32" in words and words.count("--key-file") == 1


def test_hibernation_is_refused_in_standby_only(standby, tmp_path):
    assert standby("refuse-hibernation").returncode == 0
    (tmp_path / "mystrium-standby").mkdir()
    (tmp_path / "mystrium-standby/root").touch()
    result = standby("refuse-hibernation")
    assert result.returncode == 1 and "root is in standby" in result.stderr
