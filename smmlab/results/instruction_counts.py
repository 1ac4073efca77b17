"""The metrics of a run that counts instructions in place of timing."""

# User space and SMM together, which repeat. The kernel's count grows with a sample's duration.
INSTRUCTIONS = "instructions"
INSTRUCTIONS_SMM = "instructions_smm"
COUNT_METRICS = (INSTRUCTIONS, INSTRUCTIONS_SMM, "instructions_kernel", "smis")

# A cell's first sample has this evidence: the instructions by program, and then by function.
FUNCTIONS = "functions"
HANDLER = "SMI handler"
UNNAMED = "(no symbol)"
