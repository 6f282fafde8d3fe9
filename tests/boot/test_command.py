# SPDX-License-Identifier: GPL-2.0-only
"""The one command: its names, flags, JSON, status and completion, and adding a file to it."""

import json
import os
import re
import shutil
import subprocess

import pytest
from made_up import NEW, WIDE

from common.host import TOP, output, run

LAUNCHER = TOP / "tools/mystrium"
IN_PYTHON = "bench", "check", "clear", "convert", "fallback", "image", "key", "status"


def test_the_help_names_every_command():
    assert set(re.findall(r"(?m) ([a-z]+) +[A-Z]", output(LAUNCHER))) >= {
        *IN_PYTHON,
        "mount",
        "open",
    }
    assert run(LAUNCHER, "chekc").returncode == 2


def test_each_flag_has_one_meaning():
    helps = "".join(output(LAUNCHER, name, "--help") for name in IN_PYTHON)
    pairs = set(re.findall(r"(?m)^  (-\w)(?: \w+)?, (--[\w-]+)", helps))
    cryptsetups = {("-d", "--key-file"), ("-l", "--keyfile-size"), ("-s", "--key-size")}
    assert len(dict(pairs | cryptsetups)) == len(pairs | cryptsetups) > 6
    assert helps.count("\n  --root ") == 1 and "--root DIR" not in helps


def test_the_old_names_keep_their_flags(system):
    system.use()
    for flags in (["-l", "-r"], ["--list-volumes", "--root"]):
        assert output(f"{LAUNCHER}-check", *flags, system.root).startswith("vault\t")
    assert "no Raspberry Pi" in output(f"{LAUNCHER}-fallback", "--root", system.root)
    assert "the size must be" in run(f"{LAUNCHER}-bench", "-s", "3").stdout


@pytest.mark.parametrize(
    "words",
    ["bench --time=0", "bench -t nan", "bench -s 8", "convert", "convert x --kit y", "status x"],
)
def test_bad_options(words):
    result = run(LAUNCHER, *words.split())
    assert result.returncode == 2 and f"mystrium {words.split()[0]}: error:" in result.stdout


def test_debug_shows_the_programs(system):
    system.map("dm-0", "vault", "sda2", WIDE)
    assert "running cryptsetup status vault" in system.run("--debug").stderr


@pytest.mark.parametrize("words", ["--debug fallback", "fallback --debug", "fallback"])
def test_debug_may_stand_before_or_after_an_action(system, words):
    last = [] if "--debug" in words else ["--debug"]
    result = run(LAUNCHER, *words.split(), "--sysroot", system.root, "status", *last)
    assert result.returncode == 0 and "mystrium fallback 1." in result.stdout
    assert output(LAUNCHER, "key", "list", "--version") == output(LAUNCHER, "--version")


def test_the_check_in_json(system):
    system.use()
    system.install(NEW, ())
    result = system.run("--json")
    report = json.loads(result.stdout)
    assert result.returncode == report["status"] == 1 and "will NOT open" in report["verdict"]
    (failure,) = (found for found in report["findings"] if found["level"] == "fail")
    assert "is not built" in failure["text"] and "dkms install" in failure["fixes"][-1]


def test_the_status_has_every_volume_and_its_driver(system):
    system.use()
    system.map("dm-0", "vault", "sda2", WIDE)
    system.partition("sdb", "aes-xts-plain64")
    entry = "name : mystrium(xymmer)\ndriver : mystrium(xymmer-{})\npriority : {}\nrefcnt : {}\n\n"
    system.write("proc/crypto", entry.format("avx2", 300, 1) + entry.format("sse2", 200, 2))
    rows = system.run(tool="status").stdout.replace(str(system.root), "").splitlines()
    assert [row.split() for row in rows[1:3]] == [
        ["vault", "/dev/sda2", WIDE, "512", "mystrium(xymmer-sse2)"],
        ["-", "/dev/sdb", "aes-xts-plain64", "512", "closed"],
    ]
    assert rows[-1] == "No conversion is under way."
    system.write("etc/crypttab", "gone /dev/sdz none luks\n")
    result = system.run("--json", tool="status")
    assert result.returncode == 2 and json.loads(result.stdout)["unknown"] == [
        "gone: cannot find /dev/sdz"
    ]


def test_ssh_that_is_set_up_must_be_in_the_image(system):
    system.use("/")
    system.write("usr/share/initramfs-tools/hooks/dropbear")
    system.write("etc/dropbear/initramfs/authorized_keys", "ssh-ed25519 AAAAC3 me\n")
    system.expect(2, "UNKNOWN", "lacks dropbear or your ssh key")


@pytest.mark.parametrize(
    "typed, offered",
    [
        ("c", "check clear convert"),
        ("check --sy", "--sysroot"),
        ("convert --to a", "adiantum aes"),
        ("key r", "remove"),
        ("key add t", "tang"),
        ("key add usb x --vo", "--volume"),
        ("fallback o", "off on"),
        ("convert /de", ""),
    ],
)
def test_completion(typed, offered):
    script = """. "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _mystrium "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[*]}" """
    stub = TOP / "packaging/bash/mystrium"
    assert output("bash", "-c", script, stub, LAUNCHER, *typed.split()).strip() == offered


NEW_FILES = {
    "loaders": """from .generic import every_boot
from .loader import Loader
class New(Loader):
    name, priority = "the new loader", 1
    find = classmethod(lambda cls, system: cls(system, system.root, every_boot(system)))
""",
    "builders": """from .builder import Builder
class New(Builder):
    name, priority = "new", 1
    evidence = lambda self: "always"
    update = lambda self, release, image, force: ["the-new-builder", release]
""",
    "keys": """from ..base.findings import FAIL, finding
from .source import KeySource
class New(KeySource):
    priority, name, where_help = 1, "new", "the new place"
    image_faults = lambda self, volume, image, arguments: [finding(FAIL, "lacks the new source")]
""",
}


def test_a_new_loader_builder_or_source_of_keys_is_one_file(system, tmp_path):
    shutil.copytree(TOP / "tools/mystrium_tools", tmp_path / "mystrium_tools")
    for folder, text in NEW_FILES.items():
        (tmp_path / "mystrium_tools" / folder / "new.py").write_text(text)
    system.use("/")
    command = shutil.copy(LAUNCHER, tmp_path), "check", "--sysroot", system.root
    report = subprocess.run(
        command, capture_output=True, text=True, env={"PATH": os.defpath}
    ).stdout
    assert all(text in report for text in ("new loader loads", "the-new-builder", "new source"))
    usage = subprocess.check_output([command[0], "key", "add", "--help"], text=True)
    assert "new: the new place" in " ".join(usage.split())
