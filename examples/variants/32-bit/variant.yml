---
# The laptops' signer, on any host: smmlab compare --variants default 32-bit
word_bits: 32
