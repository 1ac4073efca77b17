#!/bin/sh
# Compiles nothing. Its "ROM" says what it found, a line for each fact.
set -eu

if [ "$1" = add-payload ]; then
    echo payload=seabios >>"$2"
    exit
fi
mkdir -p build/smm
cp src/drivers/smmlab/enclave.a build/smm/smm.elf
{
    cat src/drivers/smmlab/identity
    echo "uid=$(id -u)"
    echo "threads=$2"
    echo "lbmk_patch=$(ls src/drivers/newer)"
    echo "makefile=$(cd src/drivers/smmlab && echo Makefile*)"
    echo "kconfig=$(ls site-local)"
    echo "proxy=${https_proxy:-}"
    echo "secret=${A_SECRET:-}"
    echo "uid_map=$(tr -s ' ' </proc/self/uid_map | head -n1)"
    echo "capabilities=$(awk '/^CapEff/ { print $2 }' /proc/self/status)"
} >build/coreboot.rom
