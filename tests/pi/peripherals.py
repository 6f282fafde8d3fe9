# SPDX-License-Identifier: GPL-2.0-only
"""What gets plugged into an emulated Pi: a stick, and a cable to a network of the test's own."""

import socket
import subprocess
import time

from card import PASSPHRASE

from common.host import need, output

TANG, STICK = "http://10.0.2.100", "LABEL=KEYS"
# The test system loads no driver by itself, and has nothing that would start its network.
PLUG_IN = "modprobe -a phy-generic dwc2 cdc_ether usb-storage sd_mod"
WAIT_FOR_STICK = f"{PLUG_IN}; until blkid -t {STICK}; do sleep 1; done; udevadm settle"
WAIT_FOR_CABLE = f"""{PLUG_IN}; until [ -e /sys/class/net/usb0 ]; do sleep 1; done
    busybox ifconfig usb0 10.0.2.15 up"""


def stick(folder):
    """QEMU's options for one, which is made on first use."""
    if not (image := folder / "stick").exists():
        output("/sbin/mkfs.vfat", "-C", "-nKEYS", image, "8192")
    return [
        "-drive",
        f"if=none,id=keys,format=raw,file={image}",
        "-device",
        "usb-storage,drive=keys",
    ]


class Tang:
    """QEMU starts it for each connection, as inetd would."""

    def __init__(self, folder):
        need("tang-common")
        (keys := folder / "tang-keys").mkdir()
        signing, exchange = keys / "signing.jwk", keys / "exchange.jwk"
        for path, algorithm in (signing, "ES512"), (exchange, "ECMR"):
            output("jose", "jwk", "gen", "-i", f'{{"alg": "{algorithm}"}}', "-o", path)
        self.thumbprint = output("jose", "jwk", "thp", "-aS256", "-i", signing).strip()
        self.program, self.log = folder / "tang", folder / "tang.log"
        self.program.write_text(f"#!/bin/sh\nexec /usr/libexec/tangd {keys} 2>>{self.log}\n")
        self.program.chmod(0o755)


def cable(ssh_port=None, tang=None):
    network = "user,id=cable,restrict=on"
    network += f",hostfwd=tcp:127.0.0.1:{ssh_port}-:22" if ssh_port else ""
    network += f",guestfwd=tcp:{TANG.removeprefix('http://')}:80-cmd:{tang.program}" if tang else ""
    return ["-netdev", network, "-device", "usb-net,netdev=cable"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def ssh_key(folder):
    need("openssh-client")
    output("ssh-keygen", "-q", "-ted25519", "-Cmy laptop", "-N", "", "-f", key := folder / "key")
    return key


def unlock_over_ssh(port, key, until="set up successfully", seconds=1500):
    """Once for a conversion, and once more for the root."""
    ssh = ["ssh", "-F/dev/null", f"-p{port}", "-i", key, "-oBatchMode=yes", "-oConnectTimeout=60"]
    ssh += ["-oStrictHostKeyChecking=no", "-oUserKnownHostsFile=/dev/null", "root@127.0.0.1"]
    seen, deadline = "", time.monotonic() + seconds
    while until not in seen and time.monotonic() < deadline:
        time.sleep(5)
        options = {"input": PASSPHRASE, "text": True, "capture_output": True}
        process = subprocess.run([*ssh, "cryptroot-unlock"], **options)
        seen += process.stdout + process.stderr
    return seen
