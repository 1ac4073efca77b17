#include "signer/prepare.h"

bool signer_code_prepare(void)
{
    return true;
}
