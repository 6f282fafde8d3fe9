# SPDX-License-Identifier: GPL-2.0-only
"""`mystrium key remove tang` takes tang's keyslots, and those of no other pin of clevis."""

import base64
import json

from test_conversion_keyslots import add_key
from workbench import run

from mystrium_tools.base.user import User
from mystrium_tools.convert import data_disk
from mystrium_tools.convert.key_change import KeyChange

PINS = {
    1: {"pin": "tang", "tang": {"url": "http://server.invalid", "adv": {"keys": []}}},
    2: {"pin": "tpm2", "tpm2": {}},
    3: {"pin": "sss", "sss": {}},
}


def test_other_pins_stay(bench):
    bench.make_luks()
    keys = {slot: add_key(bench, slot) for slot in PINS}
    for slot, pin in PINS.items():
        protected = base64.urlsafe_b64encode(json.dumps({"clevis": pin}).encode()).decode()
        token = {"type": "clevis", "keyslots": [str(slot)], "jwe": {"protected": protected}}
        run("cryptsetup", "token", "import", bench.image, stdin=json.dumps(token).encode())
    change = KeyChange(data_disk.find_device(str(bench.image)), User(), {})
    assert change.remove("tang", "", False) and not change.remove("tang", "tpm2", False)
    for slot, key in keys.items():
        bench.cryptsetup("open --test-passphrase", key=key, good=[2 if slot == 1 else 0])
