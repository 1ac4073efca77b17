#!/bin/sh
# usage: lease.sh look|holder|take|renew|release FILE TOKEN SECONDS HOLDER DEAD_TOKEN
# FILE names the last holder, and outlives a reboot. FILE.beat says when that holder was last heard
# from, by this machine's uptime, so no two clocks are ever compared.
set -eu
action=$1 file=$2 token=$3 seconds=$4 holder=$5 dead=$6
folder=${file%/*}
# Up for this long and not heard from since the boot, a holder is not coming back.
forgotten=1800

# `holder` answers as `take` would, and writes nothing.
if [ "$action" = holder ] && [ ! -d "$folder" ]; then echo ours && exit; fi
[ -d "$folder" ] || mkdir -p "$folder"
exec 9<"$folder"
flock 9
read -r boot </proc/sys/kernel/random/boot_id
IFS=. read -r now _ </proc/uptime
if [ "$action" = look ]; then
  echo "$boot $(stat --format=%d:%i "$folder") ${file##*/}"
  exit
fi

# In place, which needs no free space and forces no write to the disk.
beat() { [ "$action" = holder ] || printf '%s %s %s\n' "$boot" "$now" "$1" 1<>"$file.beat"; }

theirs='' lasts=0 who='' beat_boot='' heard=0 state=''
if [ -s "$file" ]; then { read -r theirs lasts && read -r who; } <"$file" || theirs=''; fi
if [ -s "$file.beat" ]; then read -r beat_boot heard state <"$file.beat" || :; fi
case $lasts in '' | *[!0-9]*) theirs='' ;; esac
case $heard in '' | *[!0-9]*) beat_boot='' ;; esac

if [ "$theirs" = "$token" ]; then
  if [ "$action" = release ]; then beat released; else beat held; fi
  echo ours
  exit
fi
[ "$action" != release ] || exit 0
if [ -n "$theirs" ] && [ "$action" = renew ]; then
  printf 'theirs %s 0 0\n%s\n' "$theirs" "$who"
  exit
fi
if [ -n "$theirs" ] && [ "$theirs" != "$dead" ] && [ "$state" != released ]; then
  if [ "$beat_boot" != "$boot" ]; then
    # Its holder may be the one who rebooted, and gets one whole term from now to say so.
    heard=0 state=rebooted
    if [ "$now" -lt "$forgotten" ]; then heard=$now && beat rebooted; else lasts=0; fi
  fi
  left=$((heard + lasts - now))
  if [ "$left" -gt 0 ]; then
    overdue=$((2 * left < lasts))
    [ "$state" != rebooted ] || overdue=1
    printf 'theirs %s %s %s\n%s\n' "$theirs" "$left" "$overdue" "$who"
    exit
  fi
fi
if [ "$action" = holder ]; then echo ours && exit; fi
printf '%s %s\n%s\n' "$token" "$seconds" "$holder" >"$file.new"
mv "$file.new" "$file"
beat held
sync "$file" "$file.beat" "$folder"
echo ours
