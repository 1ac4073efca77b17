"""Prints src/comb_table.c. See src/comb.h for what the table holds."""

from cryptography.hazmat.primitives.asymmetric import ec

PRIME = 2**256 - 2**224 + 2**192 + 2**96 - 1
ORDER = 0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551
ROWS, BLOCKS, TEETH = 4, 11, 6


def multiple(block: int, entry: int) -> int:
    signs = [1, *(1 if entry >> tooth & 1 else -1 for tooth in range(TEETH - 1))]
    places = (ROWS * (block + BLOCKS * tooth) for tooth in range(TEETH))
    return sum(sign << place for sign, place in zip(signs, places, strict=True) if place < 256)


def number(coordinate: int) -> str:
    value = (coordinate << 256) % PRIME
    words = (f"0x{value >> shift & 2**64 - 1:016x}" for shift in (192, 128, 64, 0))
    return f"NUMBER({', '.join(words)})"


def main() -> None:
    print('/* Made by comb-table.py. */\n#include "comb.h"\n\n/* clang-format off */')
    print("const struct affine enclave_comb_table[COMB_BLOCKS][COMB_ENTRIES] = {")
    for block in range(BLOCKS):
        print("{")
        for entry in range(1 << TEETH - 1):
            key = ec.derive_private_key(multiple(block, entry) % ORDER, ec.SECP256R1())
            point = key.public_key().public_numbers()
            print(f"{{{number(point.x)}, {number(point.y)}}},")
        print("},")
    print("};")


if __name__ == "__main__":
    main()
