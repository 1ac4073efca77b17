---
packages_lock_seconds: 300
packages_apt_get: env LC_ALL=C DEBIAN_FRONTEND=noninteractive apt-get -q -oDPkg::Lock::Timeout={{ packages_lock_seconds }}
