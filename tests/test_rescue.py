# SPDX-License-Identifier: GPL-2.0-only
"""mystrium-rescue on the host, without root, against volumes that a guest's kernel wrote."""

import hashlib
import os
import pty
import re
import select
import shutil
import signal
import subprocess
import tempfile
import termios
from pathlib import Path

import pytest

from frozen import FROZEN, each_frozen_volume
from guest.check import Result
from guest.machines import STOCK
from guest.plugin import boot
from rescue_volumes import (
    BAD_SECTORS,
    BARE,
    DISKS,
    FILES,
    LUKS,
    LUKS2_OFFSET,
    PLAIN,
    PLAINTEXT,
    RECOMMENDED,
    VOLUMES,
)
from rig import TOP, output

FAILED, WRONG_KEY, INCOMPLETE = 1, 2, 3
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
BUILDS = {
    "release": "-O2",
    "sanitizers": "-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all",
}
# The tool leaves by exit() with memory in use.
ENVIRONMENT = {"ASAN_OPTIONS": "detect_leaks=0:exitcode=99", "UBSAN_OPTIONS": "exitcode=99"}
DATA = LUKS2_OFFSET * 512
NOISE = "looks like noise"
release_only = pytest.mark.parametrize("tool", ["release"], indirect=True)


@pytest.fixture(scope="module")
def top():
    """A directory that, unlike pytest's own, another user can enter."""
    with tempfile.TemporaryDirectory(prefix="mystrium-") as name:
        Path(name).chmod(0o755)
        yield Path(name)


@pytest.fixture(scope="module")
def programs(top):
    """The builds share the first one's library; tests/lib/ has that under sanitizers."""
    build = top / "build"
    for name, flags in BUILDS.items():
        make = ["make", "-j2", "-f", TOP / "tools/rescue/rescue.mk"]
        output(*make, f"O={build}", f"CFLAGS={flags} -Werror")
        (build / "mystrium-rescue").rename(top / name).chmod(0o755)
        shutil.rmtree(build / "tools")
    return {name: top / name for name in BUILDS}


@pytest.fixture(scope="module")
def written(top, programs):
    """The Result of the one guest script."""
    guest = next(guest for guest in STOCK if guest.target.arch == "amd64")
    result = Result(top / "guest/share/checks/rescue")
    files = FILES | {"mystrium-rescue": programs["release"].read_bytes()}
    guest.run(VOLUMES + DISKS, files).write(result.directory)
    process = boot(guest, top / "guest")
    assert result.status == 0, process.stdout + result.log[-3000:]
    return result


class Tool:
    """Runs a build in the current directory, into which it copies the files that are named."""

    def __init__(self, program, written):
        self.program, self.written = program, written

    def put(self, name, data):
        """Even a writable file must stay as it is."""
        Path(name).write_bytes(data)
        Path(name).chmod(0o666)

    def start(self, arguments, wrapper="", **options):
        for word in arguments.split():
            if (self.written.directory / "out" / word).is_file() and not Path(word).exists():
                self.put(word, self.written.bytes(word))
        command = [*wrapper.split(), self.program, *arguments.split()]
        return subprocess.Popen(command, env=os.environ | ENVIRONMENT, **NOBODY, **options)

    def run(self, arguments, stdin=b"", **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = self.start(arguments, **pipes | options)
        stdout, stderr = process.communicate(stdin, timeout=120)
        return process.returncode, stdout, stderr.decode()

    def decrypt(self, arguments, stdin=b"", **options):
        status, stdout, stderr = self.run(f"{arguments} -", stdin, **options)
        assert status == 0, stderr
        # PLAINTEXT is random, so it draws the warning wherever the key cannot be verified.
        unverified = {"-c", "--header"} & set(arguments.split())
        assert stderr.count("\n") == stderr.count(NOISE) == bool(unverified)
        return stdout

    def refuses(self, arguments, cause, status=FAILED, **options):
        before = {path: path.read_bytes() for path in Path().iterdir()}
        actual, stdout, stderr = self.run(arguments, **options)
        assert actual == status, stderr
        assert cause in stderr
        assert not stdout
        assert Path("output") in before or not Path("output").exists()
        assert all(path.read_bytes() == data for path, data in before.items())


@pytest.fixture(params=BUILDS)
def tool(request, top, programs, written, monkeypatch):
    directory = Path(tempfile.mkdtemp(dir=top))
    directory.chmod(0o777)
    monkeypatch.chdir(directory)
    tool = Tool(programs[request.param], written)
    secrets = {"passphrase": b"secret", "key": FILES["key"], "second": FILES["second"]}
    for name, data in (secrets | {"wrong": bytes(32)}).items():
        tool.put(name, data)
    yield tool
    shutil.rmtree(directory)


@pytest.fixture
def terminal():
    ends = pty.openpty()
    yield ends
    for end in ends:
        os.close(end)


def read_until(master, text):
    screen = b""
    while text not in screen:
        assert select.select([master], [], [], 60)[0], screen
        screen += os.read(master, 4096)
    return screen


def echoes(slave):
    return bool(termios.tcgetattr(slave)[3] & termios.ECHO)


# Ways in


@pytest.mark.parametrize(
    "arguments",
    [
        *(f"--key-file passphrase {name}" for name in LUKS),
        "-d second luks2",
        "-d second luks1",
        "-d passphrase --header header detached",
        "--volume-key-file key luks2",
        "--volume-key-file key luks1",
        "--volume-key-file key erased",
        f"--volume-key-file key {BARE} plain",
        f"--volume-key-file key {RECOMMENDED} --offset {LUKS2_OFFSET} --sector-size 4096 luks2",
    ],
)
def test_key_in_a_file(tool, arguments):
    assert tool.decrypt(arguments) == PLAINTEXT


@pytest.mark.parametrize("name", PLAIN)
def test_plain(tool, name):
    assert tool.decrypt(f"{PLAIN[name][1]} {name}", FILES["second"]) == PLAINTEXT


@pytest.mark.parametrize("name", ["luks2", "luks1"])
class TestLuks:
    def test_piped_passphrase(self, tool, name):
        assert tool.decrypt(name, b"secret\nmore") == PLAINTEXT
        assert tool.decrypt(f"-d - {name}", FILES["second"]) == PLAINTEXT

    def test_typed_passphrase_and_progress(self, tool, terminal, name):
        master, slave = terminal
        process = tool.start(f"{name} output", stdin=slave, stdout=slave, stderr=slave)
        read_until(master, b"Enter passphrase: ")
        os.write(master, b"secret\n")
        assert b"secret" not in read_until(master, b" of 1 MiB")
        assert process.wait(60) == 0
        assert echoes(slave)
        assert Path("output").read_bytes() == PLAINTEXT
        assert Path("output").stat().st_mode & 0o777 == 0o600

    def test_header_backup(self, tool, name):
        size = LUKS[name][0] * 512
        tool.put("wiped", bytes(size) + tool.written.bytes(name)[size:])
        tool.refuses("-d passphrase wiped output", "no LUKS header")
        assert tool.decrypt(f"-d passphrase --header {name}-backup wiped") == PLAINTEXT

    def test_wrong_secret(self, tool, name):
        tool.refuses(f"-d wrong {name} output", "wrong passphrase", WRONG_KEY)
        tool.refuses(f"--volume-key-file wrong {name} output", "wrong volume key", WRONG_KEY)
        tool.refuses(f"--volume-key-file second {name} output", "wrong volume key", WRONG_KEY)

    @pytest.mark.parametrize("size", [0, 300, 8192, 100_000, DATA])
    def test_cut_off_before_the_data(self, tool, name, size):
        tool.put("cut", tool.written.bytes(name)[:size])
        tool.refuses("-d passphrase cut output", "cut off")

    def test_cut_off_within_a_sector(self, tool, name):
        tool.put("cut", tool.written.bytes(name)[: LUKS[name][0] * 512 + 8192 + 100])
        status, stdout, stderr = tool.run("-d passphrase cut -")
        assert (status, stdout) == (INCOMPLETE, PLAINTEXT[:8192])
        assert "cut off: it ends within a sector" in stderr


def test_interrupted_prompt(tool, terminal):
    master, slave = terminal
    process = tool.start("luks2 output", stdin=slave, stderr=slave)
    read_until(master, b"Enter passphrase: ")
    assert not echoes(slave)
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == -signal.SIGINT
    assert echoes(slave)


@each_frozen_volume
def test_frozen_volume(tool, frozen):
    tool.put("image", frozen.image())
    plaintext = tool.decrypt("image", frozen.passphrase.encode())
    assert hashlib.sha256(plaintext).hexdigest() == frozen.plaintext_sha256


# Refusals and damage


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("-d passphrase aes", "the cipher is aes-xts-plain64"),
        ("-d key -c xchacha12,aes-adiantum-plain64 plain", "the cipher is xchacha12"),
        ("-d passphrase integrity", "integrity tags"),
        ("-d passphrase reencrypting", "mid-reencryption"),
        ("-d passphrase erased", "no keyslot is left"),
        ("-d passphrase header", "detached header"),
        ("-d passphrase missing", "No such file"),
        ("-d missing luks2", "missing: cannot read the key"),
        ("luks2", "no passphrase"),
        (f"-d key {BARE} luks2", "has a LUKS header"),
        (f"-d passphrase {BARE} plain", "cannot read the key"),
        (f"--volume-key-file passphrase {BARE} plain", "has 6 bytes"),
        (f"{BARE} plain", "give --hash"),
        (f"-d key {BARE} --offset 1M plain", "whole number"),
        (f"-d key {BARE} --sector-size 8192 plain", "--sector-size is"),
        ("-d key --skip 8 plain", "need --cipher"),
    ],
)
def test_refusal(tool, arguments, cause):
    tool.refuses(f"{arguments} output", cause)


def test_noise_draws_a_warning(tool):
    own, other = FROZEN[:2]
    tool.put("image", own.image())
    tool.put("other", other.image())
    assert tool.run("--header image image -", own.passphrase.encode())[::2] == (0, "")
    status, _, stderr = tool.run("--header other image -", other.passphrase.encode())
    assert status == 0 and f"{NOISE}: the header may be outdated" in stderr
    status, _, stderr = tool.run(f"-d wrong {BARE} --offset 320 image -")
    assert status == 0 and f"{NOISE}: the key or an option" in stderr


def test_cut_off_between_sectors(tool):
    tool.put("cut", FROZEN[0].image()[:-4096])
    status, stdout, stderr = tool.run("cut -", FROZEN[0].passphrase.encode())
    assert status == INCOMPLETE
    assert f"cut off: it has {len(stdout)} of the file system's {len(stdout) + 4096}" in stderr


def test_size_in_the_header(tool):
    image = bytearray(tool.written.bytes("luks2"))
    for start in 0, 16384:
        header = image[start : start + 16384].replace(b'"dynamic"', b'"1048576"')
        header[448:512] = bytes(64)
        header[448:480] = hashlib.sha256(header).digest()
        image[start : start + 16384] = header
    tool.put("sized", image)
    assert tool.decrypt("-d passphrase sized") == PLAINTEXT[: 2**20]
    tool.put("sized", image[: DATA + 8192])
    status, _, stderr = tool.run("-d passphrase sized -")
    assert status == INCOMPLETE
    assert "cut off: it has 8192 of the volume's 1048576 bytes" in stderr


@pytest.mark.parametrize("start", [0, 16384], ids=["primary", "secondary"])
def test_a_damaged_header_is_not_repaired(tool, start):
    image = bytearray(tool.written.bytes("luks2"))
    image[start : start + 8192] = bytes(8192)
    tool.put("damaged", image)
    assert tool.decrypt("-d passphrase damaged") == PLAINTEXT
    assert Path("damaged").read_bytes() == image


@pytest.mark.parametrize("name, size", [("luks2", 4096), ("luks2-512", 512)])
def test_unreadable_sectors(written, name, size):
    runs = [(bad[0] * 512 // size, bad[-1] * 512 // size) for bad in BAD_SECTORS]
    expected = bytearray(PLAINTEXT)
    for first, last in runs:
        expected[first * size : (last + 1) * size] = bytes((last + 1 - first) * size)
    listed = re.findall(r"sectors (\d+)-(\d+)", written.text(f"{name}-skipped.errors"))

    assert int(written.text(f"{name}-refused.status")) == FAILED
    assert f"cannot read sector {runs[0][0]} " in written.text(f"{name}-refused.errors")
    assert int(written.text(f"{name}-skipped.status")) == INCOMPLETE
    assert [(int(first), int(last)) for first, last in listed] == runs
    assert written.bytes(f"{name}-skipped") == expected


def test_disk_with_larger_sectors(written):
    assert written.bytes("large-sectors")[: len(PLAINTEXT)] == PLAINTEXT


# The output


def test_overwriting(tool):
    tool.put("output", bytes(2**21))
    tool.refuses("-d passphrase luks2 output", "exists; --force")
    tool.refuses("-d wrong --force luks2 output", "wrong passphrase", WRONG_KEY)
    assert tool.run("-d passphrase --force luks2 output") == (0, b"", "")
    assert Path("output").read_bytes() == PLAINTEXT


def test_an_overwritten_file_becomes_private(tool):
    tool.put("image", FROZEN[0].image())
    tool.put("output", b"")
    os.chown("output", NOBODY.get("user", -1), -1)
    assert tool.run("--force image output", FROZEN[0].passphrase.encode()) == (0, b"", "")
    assert Path("output").stat().st_mode & 0o777 == 0o600


def test_inputs_are_never_overwritten(tool):
    arguments = "--force -d passphrase --header header detached"
    tool.decrypt(arguments)
    Path("symlink").symlink_to("detached")
    Path("link").hardlink_to("detached")
    for name in "detached", "symlink", "link", "header", "passphrase":
        tool.refuses(f"{arguments} {name}", "would overwrite")
    with Path("detached").open("ab") as source:
        tool.refuses(f"{arguments} -", "would overwrite", stdout=source)


def test_no_plaintext_on_a_terminal(tool, terminal):
    tool.refuses("-d passphrase luks2 -", "is a terminal", stdout=terminal[1])


def test_output_to_a_disk(written):
    assert int(written.text("onto-disk.status")) == 0
    assert written.bytes("onto-disk") == PLAINTEXT


@pytest.mark.parametrize(
    "name, cause",
    [
        ("full", "after 65536 bytes: No space left on device"),
        ("onto-backing-file", "would overwrite"),
        ("onto-loop", "would overwrite"),
        ("onto-disk-unasked", "exists; --force"),
        ("onto-small-disk", "too small"),
        ("onto-busy-disk", "busy"),
    ],
)
def test_unfit_disk(written, name, cause):
    assert int(written.text(f"{name}.status")) == FAILED
    assert cause in written.text(f"{name}.errors")


# Resources


@release_only
def test_a_large_volume_fits_in_64_mib(tool):
    tool.put("large", tool.written.bytes("luks2"))
    os.truncate("large", 2**30)
    limit = f"prlimit --as={64 * 2**20}"
    assert tool.run("-d passphrase large /dev/null", wrapper=limit) == (0, b"", "")


@release_only
@pytest.mark.parametrize("cpu, simd", [("max", True), ("SandyBridge", False)])
def test_simd_runs_where_the_cpu_has_it(tool, cpu, simd):
    emulator = f"qemu-x86_64 -cpu {cpu} -d in_asm -D trace"
    status, stdout, _ = tool.run(f"-d key {BARE} plain -", wrapper=emulator)
    assert (status, stdout) == (0, PLAINTEXT)
    assert ("IN: multimix_pairs_simd" in Path("trace").read_text()) == simd
