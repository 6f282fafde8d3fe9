# SPDX-License-Identifier: GPL-2.0-only
"""What mystrium-convert --root does about the first boot's settings on the boot partition."""

import itertools

import pytest
from finishing_step import CUT, run_on
from running_pi import CARD, FIRMWARE

from common.host import output

KEPT, REDIRECTION = "etc/mystrium/first-boot", "etc/cloud/cloud.cfg.d/zz-mystrium-seed.cfg"
META_DATA = "instance-id: rpi-imager-1\n"
SECRETS = {
    "user-data": "#cloud-config\r\n\r\nusers:\r\n- name: pi\r\n  passwd: SECRET\r\n",
    "Network-Config": "\ufeffwifis: {wlan0: {access-points: {home: {password: SECRET}}}}",
    "user-data.txt": "passwd: SECRET\n",
    "firstrun.sh": "imager_custom set_wlan home SECRET\n",
    "wpa_supplicant.conf": "psk=SECRET\n",
}


def with_seed(pi, seed=f"ds_config_seedfrom,file:///{FIRMWARE}"):
    """A second name for each file shows whether it was overwritten."""
    pi.write(f"{FIRMWARE}/meta-data", META_DATA)
    pi.write("etc/cloud/cloud.cfg.d/99_raspberry-pi.cfg")
    record = f"DataSourceNoCloud: DataSourceNoCloud [seed={seed}][dsmode=local]\n"
    pi.write("var/lib/cloud/instance/datasource", record)
    for name, text in SECRETS.items():
        (pi.root / "tmp" / name).hardlink_to(pi.write(f"{FIRMWARE}/{name}", text))
    return pi


def assert_moved(pi):
    left = [*(pi.root / FIRMWARE).iterdir(), *(pi.root / "tmp" / name for name in SECRETS)]
    assert [path for path in left if path.is_file() and b"SECRET" in path.read_bytes()] == []
    kept = {path.name: path.read_bytes().decode() for path in (pi.root / KEPT).iterdir()}
    assert kept == {name.lower(): text for name, text in SECRETS.items()} | {"meta-data": META_DATA}
    assert (pi.root / KEPT).stat().st_mode & 0o777 == 0o700
    assert f"seedfrom: file:///{KEPT}/\n" in pi.read(REDIRECTION)
    assert pi.read(f"{FIRMWARE}/meta-data") == META_DATA
    assert pi.read(f"{FIRMWARE}/user-data").startswith("#cloud-config\n")
    assert not pi.has(f"{FIRMWARE}/Network-Config") and not pi.has(f"{FIRMWARE}/mystrium-zeros")


def test_the_plan_names_each_file(running_pi):
    pi = with_seed(running_pi("plain"))
    before = pi.files()
    text = pi.prepare("--dry-run").passed().text
    assert all(name in text for name in SECRETS) and "SECRET" not in text
    assert pi.files() == before


def test_they_end_up_in_the_root(running_pi):
    pi = with_seed(running_pi("converted"), f"/dev/{CARD}1")
    pi.finish().passed()
    assert_moved(pi)


def test_another_source_of_settings_stays_in_charge(running_pi):
    pi = with_seed(running_pi("luks"), f"/dev/{CARD}1,file:///srv/seed/")
    run_on(pi, "cloud_init").passed()
    assert pi.has(f"{KEPT}/user-data") and not pi.has(REDIRECTION)


def test_a_half_overwritten_file_is_no_new_one_and_a_new_one_replaces_nothing(running_pi):
    pi = with_seed(running_pi("luks"))
    run_on(pi, "cloud_init").passed()
    pi.write(f"{FIRMWARE}/user-data", "\n" * 9 + SECRETS["user-data"][9:])
    run_on(pi, "cloud_init").passed()
    assert_moved(pi)
    pi.write(f"{FIRMWARE}/firstrun.sh", "later")
    run_on(pi, "cloud_init").passed()
    assert [pi.read(f"{KEPT}/firstrun.sh{n}") for n in ("", ".1")] == [
        SECRETS["firstrun.sh"],
        "later",
    ]


def test_the_originals_stay_if_they_cannot_be_copied(running_pi):
    pi = with_seed(running_pi("luks"))
    pi.write(KEPT)
    before = pi.files()
    run_on(pi, "cloud_init").refused(f"/{KEPT}: File exists")
    assert pi.files() == before


@pytest.mark.parametrize("stride", [30, pytest.param(1, marks=pytest.mark.deep)])
def test_a_power_cut_at_any_step_is_made_good(running_pi, stride):
    original = running_pi("luks")
    for cut in itertools.count(stride - 1, stride):
        pi = with_seed(original.clone(original.root.with_name("cut")))
        status = run_on(pi, "cloud_init", cut).status
        seed = pi.root / (KEPT if pi.has(REDIRECTION) else FIRMWARE)
        assert (seed / "user-data").read_bytes() == SECRETS["user-data"].encode()
        assert (seed / "meta-data").read_text() == META_DATA
        run_on(pi, "cloud_init").passed()
        assert_moved(pi)
        output("rm", "-rf", pi.root)
        if status != CUT:
            break
    assert status == 0 and cut > 40
