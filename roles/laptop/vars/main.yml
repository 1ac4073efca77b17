---
# The laptop image is built with these packages and with the folder files/ too.
laptop_packages:
  - flashrom

laptop_sleep_files:
  - path: /etc/systemd/logind.conf.d/smmlab.conf
    src: "{{ role_path }}/files/etc/systemd/logind.conf.d/smmlab.conf"
  - path: /etc/systemd/sleep.conf.d/smmlab.conf
    src: "{{ role_path }}/files/etc/systemd/sleep.conf.d/smmlab.conf"
# Debian 12's unit has no reload, and a restart would end a desktop's session.
laptop_reload_logind: systemctl kill --signal=HUP systemd-logind.service

# flashrom needs the argument to reach the chip from inside.
laptop_kernel_argument: iomem=relaxed
laptop_grub_drop_in:
  path: /etc/default/grub.d/smmlab.cfg
  src: "{{ role_path }}/files/etc/default/grub.d/smmlab.cfg"
laptop_grub_menu: /boot/grub/grub.cfg
laptop_advice: Add {{ laptop_kernel_argument }} to the kernel's arguments in the boot loader that it uses
