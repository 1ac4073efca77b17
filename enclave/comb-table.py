"""Prints src/comb_table.c. See src/comb.h for what the table holds."""

from cryptography.hazmat.primitives.asymmetric import ec

PRIME = 2**256 - 2**224 + 2**192 + 2**96 - 1
ORDER = 0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551
ROWS, BLOCKS, TEETH = 4, 13, 5


def multiple(block: int, entry: int) -> int:
    signs = [1, *(1 if entry >> tooth & 1 else -1 for tooth in range(TEETH - 1))]
    places = (ROWS * (block + BLOCKS * tooth) for tooth in range(TEETH))
    return sum(sign << place for sign, place in zip(signs, places, strict=True) if place < 256)


def limbs(coordinate: int, word_bits: int) -> str:
    value, bits = ((coordinate << 256) % PRIME, 64) if word_bits == 64 else (coordinate, 30)
    return ", ".join(f"0x{value >> shift & 2**bits - 1:x}" for shift in range(0, 256, bits))


def print_entries(word_bits: int) -> None:
    for block in range(BLOCKS):
        print("{")
        for entry in range(1 << TEETH - 1):
            key = ec.derive_private_key(multiple(block, entry) % ORDER, ec.SECP256R1())
            point = key.public_key().public_numbers()
            print(f"{{{{{limbs(point.x, word_bits)}}}, {{{limbs(point.y, word_bits)}}}}},")
        print("},")


def main() -> None:
    print('/* Made by comb-table.py. */\n#include "comb.h"\n\n/* clang-format off */')
    print("const struct affine enclave_comb_table[COMB_BLOCKS][COMB_ENTRIES] = {")
    print("#if FIELD_LIMBS == 4")
    print_entries(64)
    print("#else")
    print_entries(32)
    print("#endif\n};")


if __name__ == "__main__":
    main()
