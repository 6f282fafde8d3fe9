# SPDX-License-Identifier: GPL-2.0-only
"""The tests' own helpers can fail."""

import pytest

from common.host import TOP, run
from guest.check import OOM_REPORT, Result
from story import Story

OOM = """<4>[ 1.0] cryptsetup invoked oom-killer: gfp_mask=0xcc0(GFP_KERNEL), order=0
<4>[ 1.1] Call Trace:
{}<3>[ 1.2] Memory cgroup out of memory: Killed process 9 (cryptsetup)
{}"""
WARNING = "<4>[ 1.1] WARNING: CPU: 0 PID: 1 at mystrium_glue.c:1\n"


@pytest.mark.parametrize("inside, after", [("", ""), (WARNING, ""), ("", "<3>[ 2] anything\n")])
def test_an_expected_oom_report_excuses_nothing_else(tmp_path, inside, after):
    (tmp_path / "dmesg").write_text(OOM.format(inside, after))
    assert Result(tmp_path).warnings([OOM_REPORT]) == (inside + after).splitlines()
    assert len(Result(tmp_path).warnings([])) >= 3


@pytest.mark.parametrize(
    "command, passes",
    [
        ("fails 1 false", True),
        ("fails 1 true", False),
        ("fails 1 no-such-program", False),
        ("errors false", True),
        ("errors no-such-program", False),
        ("errors sh -c 'kill -SEGV $$'", False),
    ],
)
def test_only_the_expected_failure_counts(tmp_path, command, passes):
    (tmp_path / "out").mkdir()
    script = f". {TOP}/tests/guest/helpers.sh; {command}"
    assert (run("sh", "-ec", script, cwd=tmp_path).returncode == 0) == passes


def test_a_story_runs_each_step_once_whatever_the_order(tmp_path_factory):
    story, system = Story(), []
    first = story.step(lambda system: system.append(1))
    second = story.step(lambda system, folder: system.append(2 * folder.is_dir()))
    failing, last = story.step(lambda _: 1 / 0), story.step(lambda system: system.append(4))
    for step in (second, first):
        story.play(step, system, tmp_path_factory)
    with pytest.raises(AssertionError, match="earlier step"):
        story.play(last, system, tmp_path_factory)
    with pytest.raises(ZeroDivisionError):
        story.play(failing, system, tmp_path_factory)
    assert system == [1, 2]
