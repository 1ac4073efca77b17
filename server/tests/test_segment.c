#include "signer/segment.h"
#include "tests/check.h"

int main(void)
{
    enum {
        NO_SEGMENT = 0,
        USER_DATA = 0x2b,
        USER_64_BIT_CODE = 0x33,
        PAST_THE_TABLE = 0xfff3,
    };
    CHECK(segment_require_32_bit_code(SEGMENT_USER32_CS));
    CHECK_FAILS(segment_require_32_bit_code(NO_SEGMENT), "cannot run 32-bit code");
    CHECK_FAILS(segment_require_32_bit_code(USER_DATA), "cannot run 32-bit code");
    CHECK_FAILS(segment_require_32_bit_code(USER_64_BIT_CODE), "cannot run 32-bit code");
    CHECK_FAILS(segment_require_32_bit_code(PAST_THE_TABLE), "cannot run 32-bit code");
    return 0;
}
