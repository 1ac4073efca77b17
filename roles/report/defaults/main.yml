---
# For a night, which reports once at its end.
report_later: false
