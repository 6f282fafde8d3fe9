# SPDX-License-Identifier: GPL-2.0-only
"""Tests that follow one system through its life, each of which runs alone and in any order."""

import inspect

import pytest


class Story:
    """A step takes the system and, if it wants one, a folder. Each runs once for each system."""

    def __init__(self):
        self.steps, self.errors = [], {}

    def step(self, function):
        self.steps.append(function)
        return function

    def each_step(self):
        return pytest.mark.parametrize("step", self.steps, ids=lambda step: step.__name__)

    def play(self, last, system, tmp_path_factory):
        """Run the steps up to this one that have not run, and fail if any of them has failed."""
        _, errors = self.errors.setdefault(id(system), (system, {}))  # which keeps the id in use
        for step in self.steps[: self.steps.index(last) + 1]:
            if step not in errors:
                takes_folder = len(inspect.signature(step).parameters) > 1
                errors[step] = None
                try:
                    step(system, *[tmp_path_factory.mktemp("step")] * takes_folder)
                except Exception as error:
                    errors[step] = error
            if errors[step] and step is last:
                raise errors[step]
            if errors[step]:
                raise AssertionError(f"the earlier step {step.__name__} failed") from errors[step]
