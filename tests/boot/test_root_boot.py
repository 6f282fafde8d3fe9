# SPDX-License-Identifier: GPL-2.0-only
"""mystrium-convert --root in the initramfs: fsck gets a sound root, and the right one, or none."""

import json

import pytest
from running_pi import CARD, COPY, DISK_ID, FIRMWARE, PASSPHRASE, PLAN

from common.host import output

TWICE = PASSPHRASE, PASSPHRASE
MAPPING, PARTITION = "/dev/mapper/root", f"/dev/{CARD}2"
PATIENT = "With no answer in 10 minutes"


def deep(*values):
    return pytest.param(*values, marks=pytest.mark.deep)


def assert_held(boot, *words):
    assert not boot.checked, boot.text
    assert all(word in boot.text for word in ("the boot stops here", *words)), boot.text


def assert_converted(pi, boot, disk=CARD):
    assert boot.checked == MAPPING and "The root is converted" in boot.text, boot.text
    assert pi.read("cryptroot/crypttab").split()[:2] == ["root", f"/dev/{disk}2"]
    assert "@@resume" not in boot.text
    assert "reencrypt" not in output("/sbin/cryptsetup", "luksDump", pi.partition(disk))


@pytest.mark.parametrize(
    "fault",
    [
        "eio stamped",
        "eio-once stamped",
        "kill-script halfway",
        *map(deep, ("bug halfway", "kill stamped", "interrupt halfway")),
    ],
)
def test_one_failure_is_retried_in_the_same_boot(running_pi, fault):
    pi = running_pi("armed")
    boot = pi.boot(*TWICE, *TWICE, faults=[fault])
    assert boot.text.count("the root is moving") == 2, boot.text
    assert_converted(pi, boot)


@pytest.mark.parametrize(
    "stage, state", [deep("stamped", "half changed"), ("halfway", "half converted")]
)
def test_a_failing_card_holds_the_boot_and_a_copy_finishes(running_pi, stage, state):
    pi = running_pi(stage)
    boot = pi.boot(*[PASSPHRASE] * 3 * (stage == "halfway"), faults=[f"eio {stage}"] * 3)
    assert_held(
        boot, "Input/output error", f"{PARTITION} is {state}", "ddrescue", "mystrium rescue"
    )
    if stage == "halfway":
        pi.attach(COPY)
        pi.unplug(CARD)
        assert_converted(pi, pi.boot(PASSPHRASE), COPY)


def test_no_answer_after_a_failed_write_does_not_release_the_root(running_pi):
    assert_held(
        running_pi("halfway").boot(PASSPHRASE, "", "", faults=["eio halfway"]), "has failed"
    )


@pytest.mark.deep
def test_enter_tries_again(running_pi):
    pi = running_pi("stamped")
    boot = pi.boot("", "", faults=["eio stamped"] * 3)
    assert "the boot stops here" in boot.text and boot.checked == PARTITION, boot.text
    output("/sbin/e2fsck", "-fn", pi.partition())


@pytest.mark.parametrize(
    "stage, root",
    [("armed", PARTITION), ("armed luks", MAPPING), ("stamped", None), ("halfway", None)],
)
def test_without_python_only_a_root_that_needs_no_help_boots(running_pi, stage, root):
    pi = running_pi(stage)
    (pi.root / "usr/bin/python3").unlink()
    boot = pi.boot()
    assert boot.checked == root and "ended with status 127" in boot.text, boot.text


def test_without_python_the_root_can_still_be_unlocked_over_ssh(running_pi):
    pi = running_pi("armed luks")
    (pi.root / "usr/bin/python3").unlink()
    pi.program("usr/bin/cryptroot-unlock.debian", "echo Please unlock disk root")
    pi.boot()
    assert "Please unlock disk root" in pi.run("cryptroot-unlock").passed().text


@pytest.mark.parametrize("answers, faults", [([""], []), ((*TWICE, ""), ["eio untouched"])])
def test_an_untouched_root_boots_as_it_was(running_pi, answers, faults):
    pi = running_pi("armed")
    before, boot = pi.digest(), pi.boot(*answers, faults=faults)
    assert (boot.checked, pi.digest()) == (PARTITION, before), boot.text
    assert PATIENT in boot.text


@pytest.mark.parametrize("status_of_sleep, attempts", [(0, 3), (127, 1)])
def test_the_wait_for_a_network_ends_once_sleep_is_gone(running_pi, status_of_sleep, attempts):
    pi = running_pi("armed")
    pi.write("conf/mystrium-convert", pi.read("conf/mystrium-convert") + "needs_network=true\n")
    pi.program("usr/sbin/sleep", f"exit {status_of_sleep}")
    pi.write(
        "scripts/functions",
        "wait_for_udev() { :; }\n"
        "configure_networking() { for _ in 1 2 3; do echo >>/attempts; sleep 1; done; }\n",
    )
    assert pi.boot("").checked == PARTITION
    assert len(pi.read("attempts")) == attempts


@pytest.mark.deep
def test_a_root_that_is_missing_holds_the_boot(running_pi):
    pi = running_pi("halfway")
    pi.unplug(CARD)
    assert_held(pi.boot(), f"no partition has PARTUUID={DISK_ID}-02")


@pytest.mark.parametrize(
    "line, has_token, obstacle",
    [
        ("/key luks", True, None),
        ("/key luks,key-slot=0", False, "key-slot="),
        deep("x luks,keyscript=my-script", False, None),
        deep("x luks,keyscript=my-script", True, "its tokens"),
    ],
)
def test_the_boot_gives_up_asking_only_if_cryptsetup_can_go_on(
    running_pi, line, has_token, obstacle
):
    pi = running_pi("luks")
    pi.write("etc/crypttab", f"root UUID={pi.content(tag='UUID')} {line}\n")
    if has_token:
        token = pi.write("tmp/token", json.dumps({"type": "made-up", "keyslots": ["0"]}))
        output("/sbin/cryptsetup", "token", "import", f"--json-file={token}", pi.partition())
    pi.prepare().passed()
    pi.run_hook().passed()
    boot = pi.boot("", "", "")
    assert (PATIENT in boot.text) == (not obstacle)
    if obstacle:
        assert_held(boot, obstacle)
    else:
        assert boot.checked == MAPPING, boot.text


@pytest.mark.deep
def test_cryptsetup_is_not_left_to_redo_a_step(running_pi):
    pi = running_pi("armed luks")
    pi.boot(PASSPHRASE, faults=["kill-machine hotzone"])
    boot = pi.boot("", "", "", "", PASSPHRASE)
    assert "a step that was cut short" in boot.text and "the boot stops here" in boot.text
    assert_converted(pi, boot)


@pytest.mark.parametrize(
    "stage, root",
    [("armed", PARTITION), ("stamped", None), ("converted", MAPPING), ("armed luks", MAPPING)],
)
def test_nothing_changes_while_a_copy_is_attached(running_pi, stage, root):
    pi = running_pi(stage)
    pi.attach(COPY)
    before, boot = pi.digest(), pi.boot()
    assert boot.checked == root and "one disk is a copy of the other" in boot.text, boot.text
    assert pi.digest(CARD) == pi.digest(COPY) == before and not pi.has("mounted")
    if root == MAPPING:
        assert pi.read("cryptroot/crypttab").split()[:2] == ["root", PARTITION]


def test_a_copy_of_the_boot_partition_alone_is_enough_to_stop_it(running_pi):
    pi = running_pi("armed")
    pi.attach(COPY)
    pi.remove(f"partuuids/{COPY}2")
    boot = pi.boot(*TWICE)
    assert f"both have PARTUUID={DISK_ID}-01" in boot.text and pi.content() == "ext4"


@pytest.mark.parametrize("is_card_slow", [False, True])
def test_a_copy_is_not_taken_for_a_card_that_has_not_appeared(running_pi, is_card_slow):
    pi = running_pi("armed")
    pi.attach(COPY)
    pi.unplug(CARD)
    for number in (1, 2) if is_card_slow else ():
        pi.write(f"slow-partuuids/{CARD}{number}", f"{DISK_ID}-0{number}\n")
    boot = pi.boot(*TWICE)
    assert boot.checked == (PARTITION if is_card_slow else f"/dev/{COPY}2"), boot.text
    assert "copy" in boot.text and pi.content(CARD) == pi.content(COPY) == "ext4"


def test_a_clone_with_its_own_partuuids_leaves_the_original_alone(running_pi):
    pi = running_pi("armed")
    pi.attach(COPY, "99999999")
    pi.write(f"{FIRMWARE}/cmdline.txt", "root=PARTUUID=99999999-02\n")
    boot = pi.boot(*TWICE)
    assert boot.checked == "PARTUUID=99999999-02" and "passphrase" not in boot.text
    assert pi.content(CARD) == pi.content(COPY) == "ext4"


def test_a_half_converted_root_under_another_partuuid_does_not_reach_fsck(running_pi):
    pi = running_pi("halfway")
    pi.attach(COPY, "99999999")
    pi.unplug(CARD)
    pi.write(f"{FIRMWARE}/cmdline.txt", "root=PARTUUID=99999999-02\n")
    assert_held(pi.boot(), "half-converted copy", "copy the whole disk")


@pytest.mark.parametrize("stage, root", [("armed", PARTITION), ("halfway", None)])
def test_a_plan_of_an_unknown_version_changes_nothing(running_pi, stage, root):
    pi = running_pi(stage)
    pi.write(PLAN, json.dumps(json.loads(pi.read(PLAN)) | {"version": 99}))
    before, boot = pi.digest(), pi.boot()
    assert (boot.checked, pi.digest()) == (root, before) and "has version 99" in boot.text
    pi.run_hook().refused("has version 99")
