#!/bin/sh
# usage: machine.sh on|off|status|ssh, from a copy in the machine's folder.
# A real sshd in its own network, process, time and mount namespaces. Its /sys is plain files, so
# nothing done to it can tune the real machine, and its /etc and /var/lib outlast its power.
set -eu
folder=${0%/*}
proc=${OUTER_PROC:-/proc}

running() {
  [ -s "$folder/pid" ] && read -r pid <"$folder/pid" &&
    grep -qsF "$folder/sshd_config" "$proc/$pid/cmdline"
}

verb=$1
shift
case $verb in
boot)
  cd "$folder"
  read -r pid _ </proc/self/stat
  echo "$pid" >pid
  ip link set lo up
  mount -t proc proc /proc
  cat /proc/sys/kernel/random/uuid >boot_id
  mount --bind boot_id /proc/sys/kernel/random/boot_id
  mount -t tmpfs tmpfs /run && mkdir /run/sshd
  mount -t tmpfs tmpfs /sys
  policy=/sys/devices/system/cpu/cpufreq/policy0
  mkdir -p "$policy" /sys/class/dmi/id
  echo powersave >"$policy/scaling_governor"
  echo powersave performance >"$policy/scaling_available_governors"
  cp firmware /sys/class/dmi/id/bios_version
  mount -t overlay overlay -o lowerdir=/var/lib,upperdir=var-lib,workdir=var-lib.work /var/lib
  mount -t overlay overlay -o lowerdir=/etc,upperdir=etc,workdir=etc.work /etc
  exec /usr/sbin/sshd -D -e -f "$folder/sshd_config"
  ;;
on)
  ! running || exit 0
  echo on >>"$folder/events"
  rm -f "$folder/listening"
  IFS=. read -r uptime _ </proc/uptime
  env -i PATH=/usr/bin:/usr/sbin setsid --fork unshare --mount --net --pid --fork \
    --time --boottime="-$uptime" "$0" boot </dev/null >"$folder/log" 2>&1
  for _ in $(seq 1500); do
    [ ! -e "$folder/listening" ] || exit 0
    sleep 0.02
  done
  cat "$folder/log" >&2
  exit 1
  ;;
off)
  running || exit 0
  echo off >>"$folder/events"
  kill -s KILL "$pid"
  while [ -e "$proc/$pid" ]; do sleep 0.02; done
  ;;
status) if running; then echo on; else echo off; fi ;;
ssh)
  running || { echo "ssh: connect to host: No route to host" >&2 && exit 255; }
  exec nsenter --net="$proc/$pid/ns/net" ssh -F "$folder/ssh_config" "$@"
  ;;
esac
