# SPDX-License-Identifier: GPL-2.0-only
# A CPU without back ends adds nothing.
