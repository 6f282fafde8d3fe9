# SPDX-License-Identifier: GPL-2.0-only
"""The parts of mystrium-convert --root that need no guest."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from mystrium_tools.convert import Refusal
from mystrium_tools.convert.job import Wishes
from mystrium_tools.convert.root import plan as plans
from mystrium_tools.convert.root import prepare, tables

PLAN = plans.Plan(
    "PARTUUID=1-02", "root", False, False, "PARTUUID=1-01", "vfat", "/", Wishes("aes")
)


def test_a_refusal_leaves_the_plan_that_the_initramfs_has(tmp_path, monkeypatch):
    def refused(plan):
        with pytest.raises(Refusal), plan.on_trial():
            assert plans.load() == plan
            raise Refusal

    monkeypatch.setattr(plans, "PATH", tmp_path / "plan")
    refused(PLAN)
    assert not plans.PATH.exists()
    PLAN.save()
    refused(replace(PLAN, wishes=Wishes("adiantum")))
    assert plans.load() == PLAN


@pytest.mark.parametrize(
    "unasked, keys, cause",
    [(True, {0: b"typed"}, "may need keyslot 1"), (False, {0: b"\xff", 1: b"a\n"}, "luksAddKey")],
)
def test_the_next_boot_must_have_a_key(unasked, keys, cause):
    def check(passphrases):
        subject, goal = SimpleNamespace(slots=[0, 1]), SimpleNamespace(passphrases=passphrases)
        prepare.check_keys(replace(PLAN, opens_unasked=unasked), subject, goal)

    check({0: b"typed", 1: b"\xff"})
    with pytest.raises(Refusal, match=cause):
        check(keys)


@pytest.mark.parametrize(
    "before, after",
    [
        ("root=a quiet splash splash.x=1\r\n splash", "root=b quiet splash.x=1\r\n splash"),
        ("nosplash root=a splash\r\n", "nosplash root=b\r\n"),
    ],
)
def test_cmdline_txt_loses_its_splash_and_nothing_else(before, after):
    assert tables.cmdline_with_root(before, "b") == after
