# SPDX-License-Identifier: GPL-2.0-only
"""The block that `mystrium bench` ends with. tests/guest/test_bench_tool.py runs the command."""

import time

import pytest

from mystrium_tools import ciphers
from mystrium_tools.bench.clock import Watch
from mystrium_tools.commands.bench import Summary, print_report

SPEED = "devices/system/cpu/cpufreq/policy0/scaling_cur_freq"
HEAT = "class/thermal/thermal_zone0/temp"
COOLER = "class/thermal/cooling_device0"


def sample(watch, files):
    for name, text in files.items():
        (watch.sysfs / name).parent.mkdir(parents=True, exist_ok=True)
        (watch.sysfs / name).write_text(f"{text}\n")
    watch.sample()
    return list(watch.describe().values())


def test_ratios_are_ours_over_each_rival_that_ran(capsys):
    ours, theirs = Summary("a", [30, 45, 80, 90]), Summary("b", [10, 20, 40, 72])
    print_report({"Board": "Pi"}, {ciphers.MYSTRIUM: ours, ciphers.ADIANTUM: theirs})
    lines = capsys.readouterr().out.splitlines()
    assert "| Board | Pi |" in lines
    assert lines[-2:] == [
        "| Adiantum, MB/s | `b` | 10.0 / 20.0 | 40.0 / 72.0 |",
        "| Mystrium over Adiantum |  | 3.00 / 2.25 | 2.00 / 1.25 |",
    ]


def test_a_dip_under_load_is_seen(tmp_path):
    watch = Watch(tmp_path)
    sample(watch, {SPEED: 1200000})
    (tmp_path / SPEED).write_text("600000")
    with watch.sampling(0.01):
        time.sleep(0.5)
    assert sample(watch, {SPEED: 1200000})[0] == "600 to 1200 MHz"


def test_a_board_that_heats_up(tmp_path):
    watch = Watch(tmp_path)
    assert sample(watch, {SPEED: "<unknown>"}) == ["unknown"] * 3
    cool = {SPEED: 1200000, HEAT: 48312, f"{COOLER}/type": "cpufreq-cpu0", f"{COOLER}/cur_state": 0}
    assert sample(watch, cool) == ["1200 MHz", "48 C", "none seen"]
    sample(watch, {SPEED: 816000, HEAT: 85000, f"{COOLER}/cur_state": 2})
    assert sample(watch, cool) == ["816 to 1200 MHz", "48 to 85 C", "clock lowered for heat"]


@pytest.mark.parametrize(
    "answer, shown",
    [
        ("echo throttled=0x0", "none seen"),
        ("echo throttled=0x10004", "throttled, under-voltage since boot"),
        ("echo VCHI initialization failed; exit 255", "unknown"),
    ],
)
def test_a_pis_firmware_is_asked(tmp_path, monkeypatch, answer, shown):
    (tmp_path / "vcgencmd").write_text(f"#!/bin/sh\n{answer}\n")
    (tmp_path / "vcgencmd").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert sample(Watch(tmp_path), {})[2] == shown
