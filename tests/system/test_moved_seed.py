# SPDX-License-Identifier: GPL-2.0-only
"""Debian's cloud-init goes on as before once its seed has left the boot partition.

It runs in the sandbox, which has no network, with NoCloud as its only datasource.
"""

import shutil

import pytest
from debian_system import System

from common.host import TOP

pytestmark = pytest.mark.deep

NETWORK = "etc/network/interfaces.d/50-cloud-init"
FILES = {
    "etc/cloud/cloud.cfg.d/99_raspberry-pi.cfg": """
datasource_list: [NoCloud]
datasource: {NoCloud: {seedfrom: "file:///boot/firmware/"}}
preserve_hostname: true
cloud_init_modules: [bootcmd, write_files]
system_info: {network: {renderers: [eni], activators: []}}
network: {version: 1, config: [{type: physical, name: eth0, subnets: [{type: dhcp}]}]}
""",
    "boot/firmware/meta-data": "instance-id: rpi-imager-1\ndsmode: local\n",
    "boot/firmware/user-data": """#cloud-config
password: SECRET
bootcmd: ["echo boot >>/root/events"]
write_files: [{path: /root/events, append: true, content: "setup\\n"}]
""",
    "boot/firmware/network-config": "version: 2  # SECRET\n",
}
BOOT = "rm -rf /run/cloud-init /var/lib/cloud/sem; cloud-init init --local"
MOVE = """
from pathlib import Path
from mystrium_tools.convert.root import cloud_init
from mystrium_tools.base.user import User
cloud_init.finish(Path("/boot/firmware"), User())
"""


@pytest.fixture
def system(tmp_path):
    system = System(tmp_path)
    system.output("""
        apt-get -qy --no-install-recommends install cloud-init
        mkdir -p /sys/class/net /boot/firmware /etc/network/interfaces.d
        touch /etc/network/interfaces
        for name in ifup ifdown ifquery; do ln -sf /bin/true /sbin/$name; done
    """)
    shutil.copytree(TOP / "tools/mystrium_tools", system.root / "root/mystrium_tools")
    for name, text in (FILES | {"root/move.py": MOVE}).items():
        (system.root / name).write_text(text)
    yield system
    shutil.rmtree(tmp_path)


def test_it_does_not_set_up_anew_and_keeps_the_network(system):
    system.output(BOOT)
    assert system.output("cat /root/events").split() == ["boot", "setup"]
    network = system.output(f"echo '# as the first boot left it' >>/{NETWORK}; cat /{NETWORK}")
    assert "iface eth0 inet dhcp" in network

    system.output("python3 /root/move.py")
    assert system.run("grep -r SECRET /boot/firmware").returncode == 1
    system.output(f"{BOOT}; grep first-boot /var/lib/cloud/instance/datasource")
    assert system.output("cat /root/events").split() == ["boot", "setup", "boot"]

    # What stays on the boot partition is a valid seed too, for the same instance.
    assert "WARNING" not in system.output(f"rm /etc/cloud/cloud.cfg.d/zz-mystrium-*; {BOOT}")
    assert system.output("cat /root/events").split() == ["boot", "setup", "boot"]
    assert system.output("ls /var/lib/cloud/instances").split() == ["rpi-imager-1"]
    assert system.output(f"cat /{NETWORK}") == network
