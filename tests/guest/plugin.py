# SPDX-License-Identifier: GPL-2.0-only
"""Runs all the selected tests of a guest in one boot.

A guest test is a coroutine. At the start every one is run up to its await, which yields its
Check, and the guests boot in the background. After the host's tests, each is resumed with its
Result.
"""

import inspect
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from common.host import run
from guest.check import Result

PROGRAMS = [source.stem for source in Path(__file__).parent.glob("*.c")]
BOOTS = pytest.StashKey()


def boot(guest, directory):
    """Run the checks in directory/share; return the finished process of scripts/guest."""
    command, settings = guest.prepare_boot(directory, PROGRAMS)
    return run(*command, **settings, GUEST_SMP="2")


def guest_of(item):
    if inspect.iscoroutinefunction(getattr(item, "obj", None)) and hasattr(item, "callspec"):
        return item.callspec.params.get("guest")
    return None


class Boots:
    def __init__(self, session):
        scratch = tempfile.TemporaryDirectory(prefix="mystrium-")
        pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)))
        session.config.add_cleanup(scratch.cleanup)
        session.config.add_cleanup(lambda: pool.shutdown(cancel_futures=True))

        self.waiting = {}
        self.broken = {}
        directories = {}
        for number, item in enumerate(filter(guest_of, session.items)):
            guest = guest_of(item)
            directory = Path(scratch.name, str(guest))
            result = Result(directory / f"share/checks/{number:05}")
            try:
                coroutine = item.obj(**item.callspec.params)
                check = coroutine.send(None)
                check.write(result.directory)
            except (Exception, pytest.skip.Exception, pytest.fail.Exception) as error:
                self.broken[item] = error  # to be raised in that test's turn
                continue
            self.waiting[item] = coroutine, check, result
            directories[guest] = directory
        self.boots = {guest: pool.submit(boot, guest, path) for guest, path in directories.items()}

    def finish(self, item):
        if item in self.broken:
            raise self.broken[item]
        coroutine, check, result = self.waiting.pop(item)
        process = self.boots[guest_of(item)].result()
        item.add_report_section("call", "script log", result.log)
        item.add_report_section("call", "kernel log", result.dmesg)
        if result.status is None:
            pytest.fail(f"the guest did not finish this check:\n{process.stdout}", pytrace=False)
        if result.status:
            pytest.fail(f"the script exited with {result.status}", pytrace=False)
        if warnings := result.warnings(check.expected_warnings):
            pytest.fail("\n".join(["the kernel warned:", *warnings]), pytrace=False)
        try:
            coroutine.send(result)
        except StopIteration:
            return
        pytest.fail("a guest test can await only once", pytrace=False)


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: bool(guest_of(item)))


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session):
    if not session.config.option.collectonly:
        session.stash[BOOTS] = Boots(session)


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    if not guest_of(pyfuncitem):
        return None
    pyfuncitem.session.stash[BOOTS].finish(pyfuncitem)
    return True
