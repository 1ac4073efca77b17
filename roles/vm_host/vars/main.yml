---
# Each name exists in Debian 12 and 13.
vm_host_packages:
  - flashrom
  - iproute2
  - nghttp2-client
  - qemu-system-x86
  - socat
  - swtpm
