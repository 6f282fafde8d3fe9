# SPDX-License-Identifier: GPL-2.0-only
"""tools/mystrium-bench, the benchmark for the owner of a board."""

import json
import re
from itertools import product

import pytest

from common.host import TOP
from common.targets import Target
from guest.machines import AMD64, STOCK, on

GUEST = [guest for guest in STOCK if guest.target == Target("armhf", "6.12")]

# An emulated fio takes seconds. Where its figures are beside the point, these stand in for them.
CANNED = "".join(
    f"3;;{job};;;{kib_read}{';1000' * 60}\n"
    for kib_read, job in product((1, 0), ("throughput", "latency"))
)
FILES = {"mystrium-bench": (TOP / "tools/mystrium-bench").read_bytes(), "canned": CANNED.encode()}

PRELUDE = """
        chmod +x mystrium-bench
        bench="./mystrium-bench --size 4"
        state() {
            ls /run /sys/block/*/holders
            cat /proc/mounts /sys/block/vda/stat
            cat /sys/block/loop*/loop/backing_file 2>/dev/null || true
            pidof fio || true
        }
        # wrap_fio SCRIPT: run this in fio's place. $3 is --output=FILE.
        wrap_fio() {
            mkdir fake
            printf '#!/bin/sh\\n[ $1 != --version ] || exit 0\\n%s\\n' "$1" >fake/fio
            chmod +x fake/fio
            PATH=$PWD/fake:$PATH
        }
        export HERE=$PWD
        state >out/before
"""
ROW = re.compile(r"^ +(\S+) +(\S+) +(read|write) +([\d.]+) +(\d+) +(\d+) +(\d+)$", re.MULTILINE)


def run(guest, script, **options):
    return guest.run(f"{PRELUDE}{script}state >out/after", FILES, **options)


def assert_nothing_left(result):
    """The counters of /dev/vda are part of the state, so it was not even read."""
    assert result.text("after") == result.text("before")


def assert_rows_match(rows, jobs):
    """The tool picks fio's figures by position. In JSON they have names."""
    assert [row[2] for row in rows] == ["read", "write"]
    for row, throughput, latency in zip(rows, jobs[::2], jobs[1::2], strict=True):
        direction, speed, *percentiles = row[2:]
        assert float(speed) == pytest.approx(throughput[direction]["bw_bytes"] / 1e6, abs=0.06)
        nanoseconds = latency[direction]["clat_ns"]["percentile"]
        expected = [nanoseconds[f"{rank:f}"] // 1000 for rank in (50, 99, 99.9)]
        assert list(map(int, percentiles)) == expected


@on(GUEST)
@pytest.mark.parametrize("canned", ["aes", pytest.param("nothing", marks=pytest.mark.deep)])
async def test_table(guest, canned):
    """Only the deep run takes the time for a real fio on the rivals, which both have aes."""
    result = await run(
        guest,
        f"export CANNED={canned}"
        """
        wrap_fio '
            ! dmsetup table | cut -d " " -f 5 | grep -q $CANNED || exec cp $HERE/canned ${3#*=}
            [ ! -e $HERE/out/json ] || exec /usr/bin/fio "$@"
            /usr/bin/fio "$@" --output-format=terse,json || exit
            grep -v "^3;" ${3#*=} >$HERE/out/json'
        $bench --time 0.02 >out/table
        """,
    )
    details, _, summary = result.text("table").partition("\nTo report these figures")
    system, warning, bare, *ciphers = details.split("\n\n")
    assert "| Kernel | Linux 6.12." in summary and "| Warning | an emulator" in summary
    speeds = [row[3] for row in ROW.findall(ciphers[0]) if row[1] == "on"]
    assert "| Mystrium | `mystrium(xymmer-neon)` | {} / {} | {} / {} |".format(*speeds) in summary
    assert re.search(r"^CPU: +2 x ARMv7 .*without AES", system, re.MULTILINE)
    assert re.search(r"^Kernel: +Linux 6\.12\.", system, re.MULTILINE)
    assert "emulator" in warning
    assert_rows_match(ROW.findall(bare), json.loads(result.text("json"))["jobs"])
    assert [re.match(r"(\S+) .*, driver (.*)", table).groups() for table in ciphers] == [
        ("Mystrium", "mystrium(xymmer-neon)"),
        ("Adiantum", "adiantum(xchacha12-arm,aes-arm,nhpoly1305-neon)"),
        ("AES-256-XTS", "xts-aes-neonbs"),
        ("Xymmer-SANSE", "sanse(xymmer-neon)"),
    ]
    for rows in map(ROW.findall, ciphers):
        cases = product(("512", "4096"), ("on", "off"), ("read", "write"))
        assert [row[:3] for row in rows] == list(cases)
        for *_, speed, p50, p99, p999 in rows:
            assert float(speed) > 0
            assert 0 < int(p50) <= int(p99) <= int(p999)
    assert_nothing_left(result)


@on(GUEST)
async def test_interrupted(guest):
    """Each signal comes while fio has the first dm-crypt mapping open."""
    result = await run(
        guest,
        """
        wrap_fio '
            case $* in *=/dev/loop*) exec cp $HERE/canned ${3#*=} ;; esac
            (
                until ls -l /proc/$$/fd | grep -q /dev/[dm]; do sleep 0.1; done
                kill -s $SIGNAL $PPID
            ) &
            exec /usr/bin/fio "$@"'
        for signal in HUP INT TERM; do
            SIGNAL=$signal $bench --time 1000 || echo $? >>out/statuses
        done
        """,
    )
    assert result.text("statuses").split() == ["129", "130", "143"]
    assert_nothing_left(result)


@on(GUEST + AMD64)
async def test_missing_rival_and_failing_fio(guest):
    """fio fails on AES-XTS, which shows that the run went on after Adiantum."""
    result = await run(
        guest,
        """
        wrap_fio '
            dmsetup table | grep aes-xts >${3#*=} && exit 1
            cp $HERE/canned ${3#*=}'
        [ ! -e /sys/module/adiantum ] || rmmod adiantum
        mkdir -p /etc/modprobe.d
        echo install adiantum false >/etc/modprobe.d/hide.conf
        trap 'rm /etc/modprobe.d/hide.conf' EXIT
        errors $bench >out/error
        """,
        expected_warnings=("Error allocating crypto tfm", "error adding target to table"),
    )
    assert re.search(r"^Adiantum .*: not in this kernel$", result.text("stdout"), re.MULTILINE)
    assert re.search("fio failed: .*aes-xts", result.text("error"))
    assert_nothing_left(result)


REFUSALS = {
    "$bench --fast": "unknown argument '--fast'",
    "$bench /dev/vda": "unknown argument '/dev/vda'",
    "$bench --time": "--time needs a value",
    "$bench --time=0": "the time must be",
    "$bench -t 1s": "the time must be",
    "$bench -s 3": "the size must be",
    "$bench --size=010": "the size must be",
    "$bench --size 60000": "over half of the available memory",
    "unshare --user $bench": "needs root",
    "env PATH=/busybox $bench": "fio is missing",
    "env MODPROBE_OPTIONS=--dirname=/tmp $bench": "cannot load the mystrium module",
}


@on(GUEST + AMD64)
async def test_refusals(guest):
    commands = "".join(f"errors {command} >out/{n}\n" for n, command in enumerate(REFUSALS))
    result = await run(guest, f"unload\n$bench --help >out/help\n{commands}")
    assert result.text("help").startswith("Usage: mystrium-bench")
    for n, message in enumerate(REFUSALS.values()):
        assert message in result.text(str(n))
    assert_nothing_left(result)
