---
# Pass over a laptop that is off or whose power is on hold, instead of failing or setting it up.
laptop_only_if_ready: false
