#!/bin/sh
# Compiles Debian's coreboot, which is older than Libreboot's, with the root's compiler.
set -eu

if [ "$1" = add-payload ]; then
    echo 'void _start(void) { for (;;) __asm__("hlt"); }' |
        gcc -m32 -nostdlib -static -fno-pie -x c -o build/payload.elf -
    build/cbfstool "$2" add-payload -n fallback/payload -f build/payload.elf
    exit
fi
set -- -j"$2" UPDATED_SUBMODULES=1 GCC_COMPILER_RT_x86_32="$PWD/libgcc.a" HOSTCC="gcc -w"
make "$@" olddefconfig
make "$@"
