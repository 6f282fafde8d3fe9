# SPDX-License-Identifier: GPL-2.0-or-later
"""`mystrium convert --root`: everything around the conversion of a root, but not the conversion.

  prepare   on the running system, puts the plan and the converter in the initramfs
  at_boot   in that initramfs, runs the converter, and holds the boot until the root is sound
  finish    on the converted system, names the new root in its files and cleans the initramfs

The initramfs finds the root by the plan, whatever state the partition is in. So no other file has
to change at the same moment as the partition does, and each can be replaced in a step of its own.
"""
