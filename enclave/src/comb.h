/* Multiples of the generator, by a comb with signed digits (Hamburg, 2012).
 *
 * An odd scalar is the sum of +2^i or -2^i for each i below 256. A block's teeth stand at the
 * places ROWS * (block + BLOCKS * tooth). Its entries are the sums over those places in which the
 * first is positive, and bit t of the entry's number is the sign of tooth t + 1. */
#ifndef ENCLAVE_COMB_H
#define ENCLAVE_COMB_H

#include <enclave/enclave.h>

#include "curve.h"

#define COMB_ROWS 4
#define COMB_BLOCKS 11
#define COMB_TEETH 6
#define COMB_ENTRIES (1 << (COMB_TEETH - 1))

extern const struct affine enclave_comb_table[COMB_BLOCKS][COMB_ENTRIES];

/* The scalar must be in range. */
void enclave_comb_multiply(struct projective *product, const uint8_t scalar[ENCLAVE_SCALAR_SIZE]);

#endif
