# SPDX-License-Identifier: GPL-2.0-only
"""The parts of `make test-deep`. Run as a program, this prints their names."""

import re

# A test is in the first part whose pattern its node ID matches.
PARTS = {
    "debug-kernels": r"test_testmgr|test_debug_kernels|-debug",
    "pi2-life": r"test_pi_life.*(?i:pi ?2|raspi2)",
    "pi3-life": r"test_pi_life",
    "pi-mishaps": r"test_pi_mishaps",
    "pi-cuts": r"tests/pi/.*(power_cuts|debian_12)",
    "pi-keys": r"test_pi_keys",
    "pi-image": r"test_pi_image",
    "pi-others": r"test_other_boards",
    "pi-layouts": r"tests/pi/",
    "standby-1": r"system/test_standby.*one_cpu",
    "standby-4": r"system/test_standby.*four_cpus",
    "standby": r"system/test_standby",
    "systems": r"tests/system/",
    "faults-sparse": r"test_conversion_faults.*(sparse|decrypt)",
    "faults": r"tests/(conversion|boot)/",
    "free-space": r"tests/guest/test_convert_(free_space|ways_out)",
    "convert-killed": r"tests/guest/test_convert_interrupted",
    "convert": r"tests/guest/test_convert",
    "endurance": r"tests/guest/test_(soak|crashes|swap|unloading)",
    "new-kernels": r"-7\.[23]|forky",
    "guests": r"tests/guest/",
    "host": r"",
}


def part_of(node_id):
    return next(name for name, pattern in PARTS.items() if re.search(pattern, node_id))


if __name__ == "__main__":
    print(*PARTS)
