/* BearSSL's SHA-256 and its conversions. In one file and with these options, it is a sixth shorter.
 */
#ifndef __clang__
#pragma GCC optimize("unroll-loops", "no-tree-ter", "no-tree-reassoc")
#endif

/* NOLINTBEGIN(bugprone-suspicious-include) */
#include <codec/dec32be.c>
#include <codec/enc32be.c>
#include <hash/sha2small.c>
/* NOLINTEND(bugprone-suspicious-include) */
