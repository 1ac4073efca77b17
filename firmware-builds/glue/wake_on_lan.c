/* Lets the X200's Ethernet port, which is part of the chipset, turn the laptop on. */
#include <acpi/acpi.h>
#include <cpu/x86/smm.h>
#include <halt.h>
#include <southbridge/intel/common/pmbase.h>
#include <southbridge/intel/common/pmutil.h>

/* coreboot clears every wake enable after this call, so the power-off is finished here. */
void mainboard_smi_sleep(u8 slp_typ)
{
    if (slp_typ != ACPI_S5)
        return;

    /* An event left over from before would turn the laptop on again at once. */
    write_pmbase32(GPE0_STS, PME_B0_STS);
    write_pmbase32(GPE0_EN, PME_B0_EN);
    write_pmbase32(PM1_CNT, read_pmbase32(PM1_CNT) | SLP_EN);
    halt();
}
