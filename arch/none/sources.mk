# SPDX-License-Identifier: GPL-2.0-or-later
# A CPU without back ends adds nothing.
