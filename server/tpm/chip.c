#include "tpm/chip.h"

#include "base/confine.h"
#include "base/fail.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <tss2/tss2_rc.h>
#include <tss2/tss2_tctildr.h>

enum {
    ERROR_NUMBER_MASK = 0x3f
};

TSS2_SYS_CONTEXT *chip;
TSS2_TCTI_CONTEXT *chip_transport;
const TSS2L_SYS_AUTH_COMMAND chip_no_password = {1, {{.sessionHandle = TPM2_RS_PW}}};

static TSS2_RC last_error;

/* A TCTI other than the device may look its TPM up, and connect to it anew, for each command. */
static void allow_transport(const char *name)
{
    confine_allow_libraries();
    CONFINE_ALLOW(SYSTEM_CALL(read), SYSTEM_CALL(write));
    if (strncmp(name, "device", strlen("device")) == 0)
        return;
    confine_allow_reading_files();
    CONFINE_ALLOW(SYSTEM_CALL(socket), SYSTEM_CALL(connect), SYSTEM_CALL(bind),
                  SYSTEM_CALL(getsockname), SYSTEM_CALL(setsockopt), SYSTEM_CALL(sendto),
                  SYSTEM_CALL(sendmsg), SYSTEM_CALL(sendmmsg), SYSTEM_CALL(recvmsg),
                  SYSTEM_CALL(fcntl), SYSTEM_CALL(ioctl, ARGUMENT_IS(1, FIONREAD)),
                  SYSTEM_CALL(uname), SYSTEM_CALL(eventfd2));
}

bool chip_open(void)
{
    setenv("TSS2_LOG", "all+none", 0); /* first, as it may move what getenv() gives */
    const char *named = getenv("SMMLAB_TCTI");
    const char *name = named && *named ? named : "device:/dev/tpmrm0";
    TSS2_RC code = Tss2_TctiLdr_Initialize(name, &chip_transport);
    if (code)
        return fail("there is no TPM 2.0 within reach at %s (%s)", name, Tss2_RC_Decode(code));
    allow_transport(name);
    size_t size = Tss2_Sys_GetContextSize(0);
    chip = calloc(1, size);
    if (!chip)
        return fail("out of memory");
    return chip_check("Tss2_Sys_Initialize", Tss2_Sys_Initialize(chip, size, chip_transport, NULL));
}

bool chip_check(const char *command, TSS2_RC code)
{
    if (code == TSS2_RC_SUCCESS)
        return true;
    last_error = code;
    return fail("%s failed: %s", command, Tss2_RC_Decode(code));
}

TSS2_RC chip_last_error(void)
{
    bool blames = !(last_error & TSS2_RC_LAYER_MASK) && last_error & TPM2_RC_FMT1;
    return blames ? last_error & (TPM2_RC_FMT1 | ERROR_NUMBER_MASK) : last_error;
}

void chip_flush(TPM2_HANDLE handle)
{
    Tss2_Sys_FlushContext(chip, handle);
}

TPML_PCR_SELECTION chip_select(uint8_t pcrs)
{
    return (TPML_PCR_SELECTION){
        1, {{.hash = TPM2_ALG_SHA256, .sizeofSelect = 3, .pcrSelect = {pcrs}}}};
}
