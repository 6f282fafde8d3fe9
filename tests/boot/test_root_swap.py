# SPDX-License-Identifier: GPL-2.0-only
"""What mystrium-convert --root does about swap. tests/system has the same on a real kernel."""

import itertools
import json
import re

import pytest
from finishing_step import CUT, run_on
from running_pi import CARD, FIRMWARE, PASSPHRASE, PLAN

from common.host import output

SWAP, SIZE, MARKER = f"{CARD}3", 24 << 20, b"this was in memory"
UUID = "5a5a5a5a-1111-4222-8333-abcdefabcdef"
LINE = f"UUID={UUID} none swap sw 0 0\n"
GENERATOR = "usr/lib/systemd/system-generators/systemd-cryptsetup-generator"
RESUME, NO_RESUME = (f"etc/initramfs-tools/conf.d/{n}" for n in ("resume", "zz-mystrium-swap"))
ENCRYPTS = f"Overwrite the swap on /dev/{SWAP} (24 MiB), and encrypt it"
GPT_TYPE = "PART_ENTRY_TYPE=0657fd6d-a4ab-43c4-84e5-0933c84b4f4f\n"

PROGRAMS = {
    "blkid": """for last; do :; done
        case $last in
        UUID=*) for device in /dev/*[a-z]3; do
            found=$(/host/sbin/blkid -p -ovalue -sUUID $device)
            case $last in UUID=$found | UUID=\\"$found\\") echo $device ;; esac
            done ;;
        *) [ ! -e "/gpt/${last##*/}" ] || cat "/gpt/${last##*/}"; exec blkid-of-the-pi "$@" ;;
        esac""",
    "cryptsetup": """case $1 in
        open) /host/sbin/cryptsetup open --test-passphrase --disable-locks -d "$3" "$4" &&
            head -c 1M /dev/zero-file >"/dev/mapper/$5" ;;
        close) rm "/dev/mapper/$2" ;;
        *) exec /host/sbin/cryptsetup --disable-locks "$@" ;;
        esac""",
    "dmsetup": "echo 0 81920 crypt aes-xts-plain64 :64:logon:key 0 179:2 16384",
    "journalctl": "[ ! -e /journal ] || cat /journal",
    "mkswap": 'exec /host/sbin/mkswap "$@"',
    "swapoff": 'sed -i "\\,^$1 ,d" /proc/swaps',
    "swapon": 'echo "$1 partition 8188 0 -2" >>/proc/swaps',
    "systemctl": ":",
}


def add_partition(pi, name, sector=512):
    folder = f"sys/devices/{CARD}-port/block/{CARD[:-1]}"
    for attribute, value in {"partition": 3, "size": SIZE // 512}.items():
        pi.write(f"{folder}/{name}/{attribute}", f"{value}\n")
    pi.write(f"{folder}/queue/physical_block_size", f"{sector}\n")
    pi.link(f"sys/class/block/{name}", f"/{folder}/{name}")
    pi.write(f"partuuids/{name}", "1a2b3c4d-03\n")
    return pi.write(f"dev/{name}")


def with_swap(pi, line=LINE, is_active=True, sector=512):
    (pi.root / "usr/sbin/blkid").rename(pi.root / "usr/sbin/blkid-of-the-pi")
    for name, script in PROGRAMS.items():
        pi.remove(f"usr/sbin/{name}")
        pi.program(f"usr/sbin/{name}", script)
    pi.write("dev/zero-file", "\0" * (1 << 20))
    pi.write(GENERATOR)
    add_partition(pi, SWAP, sector).write_bytes(MARKER.ljust(512) * (SIZE // 512))
    output("/sbin/mkswap", "-U", UUID, "-L", "my swap", pi.root / "dev" / SWAP)
    pi.write("etc/fstab", pi.read("etc/fstab") + line)
    pi.write(RESUME, f"RESUME=UUID={UUID}\n")
    active = f"/dev/{SWAP} partition 24572 0 -2\n" if is_active else ""
    pi.write("proc/swaps", f"Filename Type Size Used Priority\n{active}")
    return pi


def plan_of(pi):
    before = pi.files(), content(pi)
    result = pi.prepare("--dry-run")
    is_unchanged = (pi.files(), content(pi)) == before
    assert is_unchanged
    return result


def content(pi, name=SWAP):
    return (pi.root / "dev" / name).read_bytes()


def assert_encrypted(pi, name=SWAP, options="sw,nofail", sector=512):
    assert content(pi, name).count(MARKER) == 0
    ((mapping, source, key, flags),) = re.findall(
        r"(?m)^(swap\S+) (\S+) (\S+) (\S+)$", pi.read("etc/crypttab")
    )
    assert flags == "luks,nofail,headless=true"  # nothing that formats, asks or holds the boot
    device, key = pi.root / "dev" / name, pi.root / key[1:]
    assert source == "UUID=" + output("/sbin/blkid", "-p", "-ovalue", "-sUUID", device).strip()
    output("/sbin/cryptsetup", "open", "--test-passphrase", "--disable-locks", "-d", key, device)
    dump = output("/sbin/cryptsetup", "luksDump", "--disable-locks", "--dump-json-metadata", device)
    assert json.loads(dump)["segments"]["0"]["sector_size"] == sector
    assert key.stat().st_mode & 0o777 == 0o600
    assert {path.suffix for path in key.parent.iterdir()} == {".key"}
    lines = re.findall(r"(?m)^[^#\n]*\sswap\s.*", pi.read("etc/fstab"))
    assert lines == [f"/dev/mapper/{mapping} none swap {options} 0 0"]
    inside = output("/sbin/blkid", "-p", pi.root / "dev/mapper" / mapping)
    assert f'LABEL="my swap" UUID="{UUID}"' in inside
    assert f"/dev/{name} " not in pi.read("proc/swaps")


def test_the_installers_swap_is_encrypted_and_overwritten(running_pi):
    pi = with_swap(running_pi("plain"))
    pi.prepare().passed()
    pi.run_hook().passed()
    assert pi.boot(PASSPHRASE, PASSPHRASE).checked
    pi.run_from()
    pi.finish().passed()
    assert_encrypted(pi)
    assert "/dev/mapper/swap_" in pi.read("proc/swaps") and "\nRESUME=none\n" in pi.read(NO_RESUME)
    assert "\nAllowHibernation=no\n" in pi.read("etc/systemd/sleep.conf.d/zz-mystrium-swap.conf")


def test_neither_debians_resume_setting_nor_a_pis_zram_is_an_obstacle(running_pi):
    add_zram(pi := with_swap(running_pi("plain")), "/dev/loop0")
    pi.write("dev/loop0")
    pi.write("var/swap")
    pi.write("sys/class/block/loop0/loop/backing_file", "/var/swap\n")
    text = plan_of(pi).passed().text
    assert ENCRYPTS in text and "Turn hibernation off" in text and "zram" not in text


def test_a_line_as_an_editor_may_save_it_keeps_its_options(running_pi):
    line = f'\r\n \tUUID="{UUID}"\tnone\tswap\tpri=5,x-note=a\\040b\r\n/dev/{SWAP} none swap'
    pi = with_swap(running_pi("luks"), line, is_active=False, sector=4096)
    run_on(pi, "swap").passed()
    assert_encrypted(pi, options=r"pri=5,x-note=a\040b,nofail", sector=4096)


@pytest.mark.parametrize("flags, is_used", [("", True), ("0x8000000000000000", False)])
def test_a_partition_of_the_swap_type_counts_if_systemd_would_use_it(running_pi, flags, is_used):
    pi = with_swap(running_pi("plain"), "", is_active=False)
    pi.write(f"gpt/{SWAP}", GPT_TYPE + (flags and f"PART_ENTRY_FLAGS={flags}\n"))
    assert (ENCRYPTS in plan_of(pi).passed().text) == is_used


@pytest.mark.parametrize(
    "name, text, cause",
    [
        ("journal", "Starting Hibernate...\n", "the journal shows it"),
        ("etc/systemd/logind.conf", "[Login]\r\nIdleAction = Hibernate\r\n", "IdleAction=hib"),
    ],
)
def test_a_system_that_hibernates_is_refused_until_it_does_without(running_pi, name, text, cause):
    pi = with_swap(running_pi("plain"))
    pi.write(name, text)
    plan_of(pi).refused(cause, "AllowHibernation=no")
    pi.write("etc/systemd/sleep.conf", "\ufeff[Sleep]\r\nAllowHibernation=No\r\n")
    assert ENCRYPTS in plan_of(pi).passed().text


def add_argument(pi, argument):
    pi.write(f"{FIRMWARE}/cmdline.txt", f"{argument} " + pi.read(f"{FIRMWARE}/cmdline.txt"))


def add_swap_file(pi):
    pi.write(f"{FIRMWARE}/swap")
    pi.write("etc/fstab", pi.read("etc/fstab") + f"/{FIRMWARE}/swap none swap sw\n")


def add_zram(pi, backing):
    pi.write("dev/zram0")
    pi.write("sys/class/block/zram0/backing_dev", f"{backing}\n")
    pi.write("proc/swaps", pi.read("proc/swaps") + "/dev/zram0 partition 1024 0 100\n")


OBSTACLES = {
    f"/dev/zram0 is on /dev/{CARD}1": lambda pi: add_zram(pi, f"/dev/{CARD}1"),
    "take resume= out of": lambda pi: add_argument(pi, f"resume=UUID={UUID}"),
    "Change resume= or RESUME= to UUID=": lambda pi: add_argument(pi, f"resume=/dev/{CARD}2"),
    "apt install systemd-cryptsetup": lambda pi: pi.remove(GENERATOR),
    "unplug any copy": lambda pi: add_partition(pi, "sda3").write_bytes(content(pi)),
    f'"{LINE.strip()}"': lambda pi: pi.write("etc/fstab", pi.read("etc/fstab").replace(LINE, "")),
    f"/{FIRMWARE}/swap is on /dev/{CARD}1, which stays unencrypted": add_swap_file,
}


@pytest.mark.parametrize("message", OBSTACLES)
def test_an_obstacle_is_named(running_pi, message):
    OBSTACLES[message](pi := with_swap(running_pi("plain")))
    plan_of(pi).refused(message)


def test_hibernation_to_a_swap_file_in_the_root_stays(running_pi):
    pi = with_swap(running_pi("luks"))
    add_argument(pi, "resume=/dev/mapper/root resume_offset=34816")
    pi.write("journal", "Starting Hibernate...\n")
    run_on(pi, "swap").passed()
    assert_encrypted(pi)
    assert not pi.has(NO_RESUME) and not pi.has("etc/systemd/sleep.conf.d")


def test_a_stale_line_does_not_cost_the_files_that_are_there_now(running_pi):
    pi = with_swap(running_pi("luks"), f"/dev/{SWAP} none swap sw 0 0\n", is_active=False)
    output("/sbin/mkfs.ext4", "-qF", pi.root / "dev" / SWAP)
    before = pi.files(), content(pi)
    assert f"line 3 of /etc/fstab alone: '/dev/{SWAP}' is no swap" in plan_of(pi).passed().text
    run_on(pi, "swap").passed()
    is_unchanged = (pi.files(), content(pi)) == before
    assert is_unchanged


def cut_while_overwriting(pi):
    """The fault comes from a program that runs just after the last write."""
    program = pi.read("usr/sbin/cryptsetup")
    pi.write("usr/sbin/cryptsetup", program.replace("open)", "open) exit 1;", 1))
    run_on(pi, "swap").refused("The next boot tries again")
    pi.write("usr/sbin/cryptsetup", program)
    with (pi.root / "dev" / SWAP).open("r+b") as device:
        device.seek(512)
        device.write(MARKER.ljust(512) * (SIZE // 512 - 1))


def test_after_a_power_cut_the_partition_is_found_by_its_content(running_pi):
    cut_while_overwriting(pi := with_swap(running_pi("luks")))
    add_partition(pi, "sda3").write_bytes(content(pi))
    others = b"another disk has that name now".ljust(SIZE)
    (pi.root / "dev" / SWAP).write_bytes(others)
    run_on(pi, "swap").passed()
    assert_encrypted(pi, "sda3")
    is_unchanged = content(pi) == others
    assert is_unchanged


def test_a_partition_that_is_reused_after_a_power_cut_is_left_alone(running_pi):
    cut_while_overwriting(pi := with_swap(running_pi("luks")))
    output("/sbin/mkfs.ext4", "-qF", pi.root / "dev" / SWAP)
    before = content(pi)
    assert "is gone, and was not overwritten in full" in run_on(pi, "swap").passed().text
    is_unchanged = content(pi) == before
    assert is_unchanged and "swap" not in pi.read("etc/crypttab")


@pytest.mark.parametrize("stride", [20, pytest.param(1, marks=pytest.mark.deep)])
def test_a_power_cut_at_any_step_is_made_good(running_pi, stride):
    original = with_swap(running_pi("luks"))
    for cut in itertools.count(stride - 1, stride):
        pi = original.clone(original.root.with_name("cut"))
        status = run_on(pi, "swap", cut).status
        assert content(pi)[4086:4096] == b"SWAPSPACE2" or LINE not in pi.read(
            "etc/fstab"
        ).splitlines(True)
        run_on(pi, "swap").passed()
        assert_encrypted(pi)
        output("rm", "-rf", pi.root)
        if status != CUT:
            break
    assert status == 0 and cut > 40


def test_only_the_planned_swap_is_overwritten_and_another_run_takes_the_rest(running_pi):
    pi, absent = with_swap(running_pi("converted")), UUID.replace("5a", "6b")
    pi.write(PLAN, json.dumps(json.loads(pi.read(PLAN)) | {"swap_uuids": [absent]}))
    said = pi.finish().passed().text
    assert f"UUID={absent} is not attached" in said and f"{SWAP} is not in the plan" in said
    assert MARKER in (pi.root / "dev" / SWAP).read_bytes()
    pi.write(f"{FIRMWARE}/network-config", "password: made-up")
    assert ENCRYPTS in pi.prepare().passed().text
    assert MARKER not in (pi.root / "dev" / SWAP).read_bytes()
    assert not pi.has(f"{FIRMWARE}/network-config")
    assert "The plan" not in pi.prepare().passed().text
