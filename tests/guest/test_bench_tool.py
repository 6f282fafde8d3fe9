# SPDX-License-Identifier: GPL-2.0-only
"""`mystrium bench`, the benchmark for the owner of a board."""

import json
import re
from itertools import product

import pytest

from guest import python_tools
from guest.check import Check
from guest.machines import PYTHON, on

# An emulated fio takes seconds. Where its figures are beside the point, these stand in for them.
FIGURES = {"bw_bytes": 1e6, "clat_ns": {"percentile": {f"{n:f}": 1000 for n in (50, 99, 99.9)}}}
CANNED = json.dumps({"jobs": [{"read": FIGURES, "write": FIGURES}] * 4})
FILES = python_tools.FILES | {"canned": CANNED.encode()}

PRELUDE = (
    python_tools.INSTALL
    + """
        bench="/usr/bin/mystrium bench --size 4"
        state() {
            ls /run /sys/block/*/holders
            cat /proc/mounts /sys/block/vda/stat
            cat /sys/block/loop*/loop/backing_file 2>/dev/null || true
            pidof fio || true
        }
        # wrap_fio SCRIPT: run this in fio's place.
        wrap_fio() {
            mkdir fake
            printf '#!/bin/sh\\n[ $1 != --version ] || exit 0\\n%s\\n' "$1" >fake/fio
            chmod +x fake/fio
            PATH=$PWD/fake:$PATH
        }
        export HERE=$PWD
        state >out/before
"""
)
ROW = re.compile(r"^ +(\S+) +(\S+) +(read|write) +([\d.]+) +(\d+) +(\d+) +(\d+)$", re.MULTILINE)


def run(script, **options):
    return Check(f"{PRELUDE}{script}state >out/after", FILES, seconds=900, **options)


def assert_nothing_left(result):
    """The counters of /dev/vda are part of the state, so it was not even read."""
    assert result.text("after") == result.text("before")


def assert_rows_match(rows, jobs):
    assert [row[2] for row in rows] == ["read", "write"]
    for row, throughput, latency in zip(rows, jobs[::2], jobs[1::2], strict=True):
        direction, speed, *percentiles = row[2:]
        assert float(speed) == pytest.approx(throughput[direction]["bw_bytes"] / 1e6, abs=0.06)
        nanoseconds = latency[direction]["clat_ns"]["percentile"]
        expected = [nanoseconds[f"{rank:f}"] // 1000 for rank in (50, 99, 99.9)]
        assert list(map(int, percentiles)) == expected


@on(PYTHON, quick=[])
@pytest.mark.parametrize("canned", ["aes", "nothing"])
async def test_table(guest, canned):
    """With "aes", fio's figures for the rivals, which both have that in their specs, are canned."""
    result = await run(
        f"export CANNED={canned}"
        """
        wrap_fio '
            ! dmsetup table | cut -d " " -f 5 | grep -q $CANNED || exec cat $HERE/canned
            [ ! -e $HERE/out/json ] || exec /usr/bin/fio "$@"
            /usr/bin/fio "$@" | tee $HERE/out/json'
        $bench --time 0.02 >out/table
        """,
    )
    details, _, summary = result.text("table").partition("\nTo report these figures")
    system, warning, bare, *ciphers = details.split("\n\n")
    assert "| Kernel | Linux 6.1." in summary and "| Warning | an emulator" in summary
    speeds = [row[3] for row in ROW.findall(ciphers[0]) if row[1] == "on"]
    assert ", MB/s | `mystrium(xymmer-ssse3)` | {} / {} | {} / {} |".format(*speeds) in summary
    assert "| Clock | unknown |" in summary and "| Throttling | unknown |" in summary
    assert re.findall(r"\| Mystrium over (\S+) ", summary) == ["Adiantum", "AES-256-XTS"]
    assert re.search(r"^CPU: +2 x Intel.*without AES", system, re.MULTILINE)
    assert re.search(r"^Kernel: +Linux 6\.1\.", system, re.MULTILINE)
    assert "emulator" in warning
    assert_rows_match(ROW.findall(bare), json.loads(result.text("json"))["jobs"])
    assert [re.match(r"(\S+) .*, driver (.*)", table).groups() for table in ciphers] == [
        ("Mystrium", "mystrium(xymmer-ssse3)"),
        ("Adiantum", "adiantum(xchacha12-simd,aes-generic,nhpoly1305-sse2)"),
        ("AES-256-XTS", "xts(ecb(aes-generic))"),
        ("Xymmer-SANSE", "sanse(xymmer-ssse3)"),
    ]
    for rows in map(ROW.findall, ciphers):
        cases = product(("512", "4096"), ("on", "off"), ("read", "write"))
        assert [row[:3] for row in rows] == list(cases)
        for *_, speed, p50, p99, p999 in rows:
            assert float(speed) > 0
            assert 0 < int(p50) <= int(p99) <= int(p999)
    assert_nothing_left(result)


@on(PYTHON, quick=[])
async def test_interrupted(guest):
    """Each signal comes while fio has the first dm-crypt mapping open."""
    result = await run(
        """
        wrap_fio '
            case $* in *=/dev/loop*) exec cat $HERE/canned ;; esac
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


@on(PYTHON, quick=[])
async def test_missing_rival_and_failing_fio(guest):
    """fio fails on AES-XTS, which shows that the run went on after Adiantum."""
    result = await run(
        """
        wrap_fio '
            dmsetup table | grep aes-xts && exit 1
            cat $HERE/canned'
        [ ! -e /sys/module/adiantum ] || rmmod adiantum
        mkdir -p /etc/modprobe.d
        echo install adiantum false >/etc/modprobe.d/hide.conf
        trap 'rm /etc/modprobe.d/hide.conf' EXIT
        errors $bench >out/error
        """,
        expected_warnings=("Error allocating crypto tfm", "error adding target to table"),
    )
    assert re.search(r"^Adiantum .*: not in this kernel$", result.text("stdout"), re.MULTILINE)
    assert re.search("(?s)fio failed.*aes-xts", result.text("error"))
    assert_nothing_left(result)


REFUSALS = {
    "$bench --size 60000": "over half of the available memory",
    "unshare --user $bench": "needs root",
    "env PATH=/busybox $bench": "fio is missing",
    "env MODPROBE_OPTIONS=--dirname=/tmp $bench": "Module mystrium not found",
}


@on(PYTHON)
async def test_refusals(guest):
    commands = "".join(f"errors {command} >out/{n}\n" for n, command in enumerate(REFUSALS))
    result = await run(f"unload\n$bench --help >out/help\n{commands}")
    assert result.text("help").startswith("usage: mystrium bench")
    for n, message in enumerate(REFUSALS.values()):
        assert message in result.text(str(n))
    assert_nothing_left(result)
