# SPDX-License-Identifier: GPL-2.0-only
"""mystrium-rescue reads a volume whose reencryption has stopped anywhere, and never writes to it.

These are cryptsetup's own states. tests/conversion has those of mystrium-convert.
"""

import fcntl
import itertools
import os
import random
from pathlib import Path

import pytest
from rescue_tool import INCOMPLETE, WRONG_KEY
from stock_cryptsetup import (
    CHEAP_KDF,
    COPY_SIZE,
    MIB,
    REENCRYPT,
    cryptsetup,
    hotzone,
    make_luks2,
    metadata,
    numbered,
    overwrite,
    resilience,
    resume_until,
    write_metadata,
)

STEP = MIB // 4
SMALL, LARGE = numbered(3 * STEP), numbered(5 * MIB)
BEGIN = f"{REENCRYPT} --init-only {CHEAP_KDF}"
JOURNAL = f"--resilience journal --hotzone-size {STEP}"
CHECKSUM = f"--resilience checksum --hotzone-size {STEP}"


def stored():
    return {path: path.read_bytes() for path in map(Path, ("image", "header")) if path.exists()}


def assert_reads(tool, plaintext, options="-d passphrase"):
    """After a shift the volume may end in noise, which may draw a warning."""
    before = stored()
    for path in before:
        path.chmod(0o666)
    status, stdout, stderr = tool.run(f"{options} image -")
    assert status == 0 and (not stderr or len(stdout) > len(plaintext)), stderr
    is_right = stdout[: len(plaintext)] == plaintext and (plaintext is LARGE or stdout == plaintext)
    is_unchanged = stored() == before
    assert is_right and is_unchanged


def reencrypting(old, new, resume):
    def begin():
        make_luks2(SMALL, old)
        cryptsetup(f"{BEGIN} {new} {resume} image")
        return SMALL, resume

    return begin


def encrypting():
    Path("image").write_bytes(LARGE + bytes(4 * MIB))
    cryptsetup(f"{BEGIN} --encrypt --reduce-device-size 4M --sector-size 4096 image")
    return LARGE, ""


def encrypting_in_place():
    Path("image").write_bytes(SMALL)
    cryptsetup(f"{BEGIN} --encrypt --header header --luks2-keyslots-size 1M {JOURNAL} image")
    return SMALL, f"--header header {JOURNAL}"


def shifting():
    make_luks2(LARGE)
    os.truncate("image", 9 * MIB)
    cryptsetup(f"{BEGIN} --reduce-device-size 2M image")
    return LARGE, ""


def decrypting():
    make_luks2(LARGE)
    cryptsetup(f"{REENCRYPT} --init-only --decrypt --header header image")
    return LARGE, "--header header"


ESSIV = "-c aes-cbc-essiv:sha256 -s 256"
KINDS = {
    "journal": reencrypting(f"{ESSIV} --sector-size 512", "-c aes-xts-plain64 -s 512", JOURNAL),
    "checksum": reencrypting("--sector-size 4096", "--sector-size 512", CHECKSUM),
    "encrypting": encrypting,
    "encrypting-in-place": encrypting_in_place,
    "shifting": shifting,
    "decrypting": decrypting,
}


def kill_points(start, options, stride):
    """Leave each state in turn. Headers are flushed by fsync, and data by fdatasync."""
    for call, step in ("fsync", stride), ("fdatasync", 1):
        for count in itertools.count(1, step):
            for path, content in start.items():
                path.write_bytes(content)
            if not resume_until(call, count, options):
                break
            yield


@pytest.mark.parametrize(
    "kind, stride",
    [(kind, 5) for kind in ("journal", "checksum", "encrypting")]
    + [pytest.param(kind, 1, marks=pytest.mark.deep) for kind in KINDS],
)
def test_a_kill_at_a_flush(host_tool, kind, stride):
    plaintext, options = KINDS[kind]()
    header = "header" if "--header" in options else "image"
    arguments = "-d passphrase" + " --header header" * (header == "header")
    assert_reads(host_tool, plaintext, arguments)
    hotzones = set()
    for _ in kill_points(stored(), options, stride):
        fields = metadata(header)
        if kind == "decrypting" and "requirements" not in fields["config"]:
            continue  # the job is done, and the image is no volume any more
        assert_reads(host_tool, plaintext, arguments)
        hotzones.add((hotzone(fields) or {}).get("offset"))
    assert len(hotzones - {None}) >= 3


def stop_in_second_step(how, old="", new=""):
    """Return the image as it began, and as it is once the second hotzone is written."""
    reencrypting(old, new, how)()
    start = Path("image").read_bytes()
    for count in itertools.count(1):
        Path("image").write_bytes(start)
        assert resume_until("fdatasync", count, how)
        hot, image = hotzone(metadata("image")), Path("image").read_bytes()
        if (
            hot
            and int(hot["offset"]) == 2 * MIB + STEP
            and image[-2 * STEP :] != start[-2 * STEP :]
        ):
            return start, image


@pytest.mark.parametrize(
    "how, old, new, unit",
    [(JOURNAL, 512, 4096, 512), (JOURNAL, 4096, 512, 512), (CHECKSUM, 512, 4096, 4096)],
)
def test_a_hotzone_that_is_half_written(host_tool, how, old, new, unit):
    start, _ = stop_in_second_step(how, f"--sector-size {old}", f"--sector-size {new}")
    offsets = range(2 * MIB + STEP, 2 * MIB + 2 * STEP, unit)
    for offset in random.Random(1).sample(offsets, len(offsets) // 2):
        overwrite("image", offset, start[offset : offset + unit])
    assert_reads(host_tool, SMALL)


@pytest.mark.parametrize("how, repaired", [(JOURNAL, False), (JOURNAL, True), (CHECKSUM, False)])
def test_a_header_that_reached_the_disk_before_its_journal(host_tool, how, repaired):
    reencrypting("", "", how)()
    for _ in kill_points(stored(), how, 1):
        fields = metadata("image")
        if (hotzone(fields) or {}).get("offset") == str(2 * MIB + STEP):
            break
    image = Path("image").read_bytes()
    assert image[16:24] > image[COPY_SIZE + 16 : COPY_SIZE + 24], "the second copy must be older"
    overwrite("image", int(resilience(fields)["offset"]), bytes(1024))
    if repaired:
        write_metadata("image", fields)
    assert_reads(host_tool, SMALL)


@pytest.fixture
def halfway(host_tool):
    stop_in_second_step(JOURNAL)
    Path("image").chmod(0o666)
    return metadata("image")


def test_a_flushed_journal_is_believed_over_a_ruined_hotzone(host_tool, halfway):
    token = {"type": "mystrium-convert", "keyslots": [], "version": 1, "journal": str(STEP)}
    write_metadata("image", halfway | {"tokens": {"0": token}})
    overwrite("image", 2 * MIB + STEP, bytes(STEP))
    assert_reads(host_tool, SMALL)


def test_keyslots_by_number_and_of_the_priority_ignore(host_tool, halfway):
    for keyslot in halfway["keyslots"].values():
        keyslot["priority"] = 0
    write_metadata("image", halfway)
    for option in "", "-S 0", "-S 1":
        assert_reads(host_tool, SMALL, f"-d passphrase {option}")
    host_tool.refuses("-d passphrase -S 2 image output", "keyslot 2 does not hold")


def test_wrong_secrets(host_tool, halfway):
    host_tool.put("wrong", bytes(64))
    host_tool.refuses("-d wrong image output", "wrong passphrase", WRONG_KEY)
    host_tool.refuses("--volume-key-file wrong image output", "give a passphrase")
    overwrite("image", int(halfway["keyslots"]["0"]["area"]["offset"]), bytes(512))
    host_tool.refuses("-d passphrase image output", "image with the old key", WRONG_KEY)


def test_a_last_step_whose_recovery_has_wiped_the_old_keyslot(host_tool):
    """cryptsetup's recovery writes the hotzone, wipes the keyslot, and only then commits."""
    reencrypting("", "", JOURNAL)()
    assert resume_until("fdatasync", 3, JOURNAL)
    fields = metadata("image")
    assert hotzone(fields)["offset"] == str(2 * MIB + 2 * STEP)
    overwrite("image", int(fields["keyslots"]["0"]["area"]["offset"]), bytes(512))
    status, stdout, stderr = host_tool.run("-d passphrase image -")
    is_right = stdout == SMALL
    assert status == 0 and is_right and "the last step" in stderr


def test_the_volume_key_reads_an_encryption(host_tool):
    host_tool.put("key", bytes(range(64)))
    Path("image").write_bytes(LARGE + bytes(4 * MIB))
    cryptsetup(f"{BEGIN} --encrypt --reduce-device-size 4M --volume-key-file key -s 512 image")
    assert resume_until("fdatasync", 2)
    assert_reads(host_tool, LARGE, "--volume-key-file key")
    host_tool.refuses("--volume-key-file passphrase image output", "wrong volume key", WRONG_KEY)


def test_an_old_cipher_that_the_tool_lacks(host_tool, halfway):
    for number in "2", "3":  # the unconverted end, and backup-previous
        halfway["segments"][number]["encryption"] = "serpent-xts-plain64"
    write_metadata("image", halfway)
    host_tool.refuses("-d passphrase image output", "serpent-xts-plain64, which this tool lacks")
    host_tool.refuses("-d passphrase image output", "finish the conversion on the copy")


def test_a_damaged_record(host_tool, halfway):
    for entry, name, value in (
        (resilience(halfway), "size", "4096"),
        (halfway["segments"]["2"], "iv_tweak", "8"),
        (resilience(halfway), "type", "unheard-of"),
    ):
        right, entry[name] = entry[name], value
        write_metadata("image", halfway)
        host_tool.refuses("-d passphrase image output", "record of the segments is damaged")
        entry[name] = right


def test_a_copy_that_lacks_the_moved_segment(host_tool):
    encrypting()
    Path("image").chmod(0o666)
    os.truncate("image", 7 * MIB)
    host_tool.refuses("-d passphrase image /dev/null", "past the end of the device")
    status, stdout, _ = host_tool.run("-d passphrase --skip-unreadable image -")
    is_right = stdout == bytes(2 * MIB) + LARGE[2 * MIB :]
    assert status == INCOMPLETE and is_right


def test_a_backup_from_the_start_of_a_job_that_has_ended(host_tool):
    reencrypting("", "", JOURNAL)()
    host_tool.put("backup", Path("image").read_bytes()[: 2 * MIB])
    cryptsetup(f"{REENCRYPT} --resume-only image")
    assert "shows no reencryption" in host_tool.run("-d passphrase --header backup image -")[2]


def test_a_conversion_that_is_running(host_tool, halfway):
    """Its data would move between the reading of the header and that of the sectors."""
    with Path("image").open("r+b") as image:
        fcntl.lockf(image, fcntl.LOCK_EX)
        status, stdout, stderr = host_tool.run("-d passphrase image -")
    assert (status, stdout) == (1, b"") and "mystrium-convert" in stderr
