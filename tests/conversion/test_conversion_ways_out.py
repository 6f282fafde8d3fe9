# SPDX-License-Identifier: GPL-2.0-only
"""--rekey, --to none, and runs with nobody there. test_conversion_faults.py cuts them short."""

import json
from unittest import mock

import pytest
from workbench import MARKER, MIB, run

from mystrium_tools.luks import states

AES = "aes-xts-plain64"


def volume_key(bench):
    (path := bench.folder / "dumped").unlink(missing_ok=True)
    bench.cryptsetup("luksDump", "--dump-volume-key", f"--volume-key-file={path}")
    return path.read_bytes()


@pytest.mark.parametrize("kind", ["luks1", "luks2"])
def test_a_new_key_on_the_same_cipher(bench, kind):
    bench.make_luks(f"--type={kind}")
    keys = {volume_key(bench)}
    for _ in range(2):
        assert bench.convert("-y", "--rekey") == 0, bench.said
        bench.assert_converted(AES)
        keys.add(volume_key(bench))
    assert len(keys) == 3


def test_there_and_back_twice_costs_its_room_once(bench):
    bench.make_plain()
    sizes = []
    for _ in range(2):
        assert bench.convert("-y") == 0 and bench.convert("-y", "--to=none") == 0, bench.said
        bench.assert_converted("none")
        assert "DECRYPT" in bench.said and not bench.read_backups()
        sizes.append(run("dumpe2fs", "-h", bench.image).stdout.split(b"Block count:")[1].split()[0])
    assert sizes[0] == sizes[1]


def test_one_passphrase_of_several_decrypts(bench):
    bench.make_luks(header_size=MIB)
    bench.cryptsetup("luksAddKey", "--pbkdf=pbkdf2", "--pbkdf-force-iterations=1000", "/etc/passwd")
    assert bench.convert("-y", "--to=none", keys=[], answers=b"secret\n") == 0, bench.said
    bench.assert_converted("none")


def test_a_decryption_is_finished_before_anything_else(bench):
    bench.make_luks(header_size=MIB)
    with mock.patch.object(states, "unwrap", side_effect=KeyboardInterrupt):
        assert bench.convert("-y", "--to=none") == 1
    assert bench.convert("-y") == 1 and "finish that first, with --to none" in bench.said
    assert bench.convert("--rekey") == 1 and "finish that first, with --to none" in bench.said
    assert bench.convert("--cancel") == 1 and "cannot be cancelled" in bench.said
    assert bench.convert("--to=none", keys=[], answers=b"secret\n") == 0
    bench.assert_converted("none")


def test_a_size_that_is_only_in_the_journal_counts(bench):
    """As when the power fails just after the file system has grown."""

    def grown(path, size):
        bench.make_ext4(path, size, (4096, size - 6 * MIB), "-Jsize=4")
        bench.files["f1"] = bench.files["f1"][: 4 * MIB]
        run("debugfs", "-w", path, stdin=b"punch f1 1024\nsif f1 size 4194304\n")
        (block := bench.folder / "block").write_bytes(path.read_bytes()[:4096])
        run("debugfs", "-w", path, stdin=f"jo\njw -b 0 {block}\njc\n".encode())
        script = f"ssv blocks_count {(size - 2 * MIB) // 4096}\nssv free_blocks_count 9\n"
        run("debugfs", "-w", path, stdin=script.encode())

    bench.make_luks(header_size=2 * MIB, size=24 * MIB, fill=grown)
    assert bench.convert("-y", "--to=none") == 0, bench.said
    assert b"needs_recovery" not in run("dumpe2fs", "-h", bench.image).stdout
    bench.assert_converted("none")


def test_no_plaintext_is_written_before_the_header_says_so(bench):
    bench.make_luks(header_size=MIB)
    with mock.patch.object(states, "decrypt", side_effect=KeyboardInterrupt):
        assert bench.convert("-y", "--to=none") == 1
    assert MARKER not in bench.image.read_bytes() and not bench.metadata()["tokens"]


def swap_area(path, size):
    path.write_bytes(bytes(size))
    run("mkswap", path)


@pytest.mark.parametrize(
    "make, options, cause",
    [
        (lambda bench: bench.make_plain(), "--rekey", "is not encrypted"),
        (lambda bench: bench.make_luks("--type=luks1"), "--to=none", "first make it LUKS2"),
        (lambda bench: bench.make_luks(fill=swap_area), "--to=none", "holds swap"),
        (lambda bench: bench.make_luks(), "--to=none", "too full"),
        (lambda bench: bench.make_luks(header_size=17 * MIB), "--to=none", "takes over 16 MiB"),
    ],
)
def test_refusals(bench, make, options, cause):
    make(bench)
    before = bench.image.read_bytes()
    assert bench.convert("-y", options) == 1 and cause in bench.said, bench.said
    is_unchanged = bench.image.read_bytes() == before
    assert is_unchanged


@pytest.mark.parametrize("to", ["mystrium", "none"])
def test_a_second_run_changes_nothing_and_says_so(bench, to):
    def changed(*options):
        assert bench.convert("-y", "--json", f"--to={to}", *options) == 0, bench.said
        return json.loads(bench.printed)["changed"]

    bench.make_luks(header_size=MIB)
    assert changed("--dry-run") and changed()
    before = bench.image.read_bytes(), bench.read_backups()
    assert not changed("--dry-run") and not changed()
    is_unchanged = (bench.image.read_bytes(), bench.read_backups()) == before
    assert is_unchanged
