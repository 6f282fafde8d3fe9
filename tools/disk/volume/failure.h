/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Why a function of this folder returned false, in words for the user. */
#ifndef VOLUME_FAILURE_H
#define VOLUME_FAILURE_H

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

struct failure {
	bool wrong_key;
	char message[2 * PATH_MAX];
};

#define fail(failure, ...) \
	(snprintf((failure)->message, sizeof((failure)->message), __VA_ARGS__), false)

#define fail_wrong_key(failure, ...) ((failure)->wrong_key = true, fail(failure, __VA_ARGS__))

#endif /* VOLUME_FAILURE_H */
