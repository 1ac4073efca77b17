---
# Each name exists in Debian 12 and 13. `smmlab doctor` reads these lists too.
controller_packages:
  - bubblewrap
  - debian-archive-keyring
  - e2fsprogs
  - fakeroot
  - flashrom
  - git
  - iproute2
  - mmdebstrap
  - nghttp2-client
  - openssh-client
  - qemu-system-x86
  - seabios
  - socat
  - swtpm
  - uidmap
  - xz-utils
  - bzip2

controller_scan_packages:
  - bsdextrautils
  - bubblewrap
  - debian-archive-keyring
  - openssl
  - procps

# A scan of a URL does without any of these that is absent.
controller_scan_clients:
  - curl
  - libnss3-tools
  - wget
