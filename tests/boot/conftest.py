# SPDX-License-Identifier: GPL-2.0-only

import functools
import shutil

import pytest
from made_up import Pi, System
from running_pi import PASSPHRASE, RunningPi, share


@pytest.fixture
def system(tmp_path):
    return System(tmp_path)


@pytest.fixture
def pi(tmp_path):
    return Pi(tmp_path)


def arm(pi):
    pi.prepare().passed()
    pi.run_hook().passed()


def convert(pi):
    assert pi.boot(PASSPHRASE, PASSPHRASE).checked == "/dev/mapper/root"
    pi.run_from()


def cut_at(moment):
    return lambda pi: pi.boot(PASSPHRASE, PASSPHRASE, faults=[f"kill-machine {moment}"])


# Each stage of a running Pi: the one before it, and the way from there.
STAGES = {
    "armed": ("plain", arm),
    "stamped": ("armed", cut_at("stamped")),
    "halfway": ("armed", cut_at("halfway")),
    "converted": ("armed", convert),
    "luks": ("plain", RunningPi.encrypt),
    "armed luks": ("luks", arm),
}


@pytest.fixture(scope="session")
def stages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stages")

    @functools.cache
    def reach(stage):
        if stage == "plain":
            return RunningPi.new(folder / stage, share(folder / "shared"))
        before, step = STAGES[stage]
        step(pi := reach(before).clone(folder / stage))
        return pi

    yield reach
    shutil.rmtree(folder)


@pytest.fixture
def running_pi(stages, tmp_path):
    """Gives a Pi that is "plain", or at one of STAGES."""
    yield lambda stage: stages(stage).clone(tmp_path / "pi")
    shutil.rmtree(tmp_path)
