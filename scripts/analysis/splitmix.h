/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ANALYSIS_SPLITMIX_H
#define ANALYSIS_SPLITMIX_H

/* Output @n of SplitMix64 (Steele, Lea and Flood) with the seed 0 */
static u64 random_pair(u64 n)
{
	u64 z = (n + 1) * 0x9e3779b97f4a7c15;

	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
	z = (z ^ z >> 27) * 0x94d049bb133111eb;
	return z ^ z >> 31;
}

#endif /* ANALYSIS_SPLITMIX_H */
