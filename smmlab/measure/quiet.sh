#!/bin/sh
# shellcheck disable=SC2016 # the quoted scripts are for later shells
# usage: quiet.sh start|stop SYSFS RUN_DIR stop|keep, where the last says what becomes of timers
# Each change is first written to an undo script, named for the lab's shell on this host. It is
# kept under /run, as a reboot undoes the changes too.
set -eu
action=$1 sysfs=$2 run=$3 timers=$4
folder=$run/smmlab-quiet
# The parent is `timeout`, and its parent is the lab's shell.
read -r _ _ _ session _ <"/proc/$PPID/stat"
undo=$folder/$session.undo
apply='if [ -e "$1" ]; then sh "$1" && rm "$1"; fi'

for earlier in "$folder"/*.undo; do
  if [ -e "$earlier" ]; then flock "$folder" sh -c "$apply" sh "$earlier"; fi
done
[ "$action" = start ] || exit 0

remember() {
  if [ ! -e "$undo" ]; then
    mkdir -p "$folder"
    echo 'failed=0; trap '\''exit $failed'\'' EXIT' >"$undo"
    # The dead man: the lab's shell ends with its connection, however the controller died.
    setsid --fork sh -c \
      'tail --pid="$1" --sleep-interval=5 -f /dev/null; flock "$2" sh -c "$3" sh "$4"' \
      sh "$session" "$folder" "$apply" "$undo" </dev/null >/dev/null 2>&1
  fi
  printf '%s || failed=1\n' "$1" >>"$undo"
}

for policy in "$sysfs"/devices/system/cpu/cpufreq/policy*; do
  # The policy of a CPU that is offline cannot be read.
  { read -r was <"$policy/scaling_governor"; } 2>/dev/null || continue
  read -r offered <"$policy/scaling_available_governors"
  case " $offered " in *" performance "*)
    if [ "$was" != performance ]; then
      remember "echo $was >'$policy/scaling_governor'"
      echo performance >"$policy/scaling_governor"
    fi
    ;;
  esac
  read -r now <"$policy/scaling_governor"
  echo "governor_before $was"
  echo "governor $now"
done

[ -d "$run/systemd/system" ] || exit 0
# They may be its owner's backups, and a timer that is stopped misses its turn.
if [ "$timers" = keep ]; then
  echo "timers_left all"
  exit 0
fi
active=$(systemctl list-units --type=timer --state=active --plain --full --no-legend)
set --
while read -r timer _; do
  [ -n "$timer" ] || continue
  # A transient timer ceases to exist when it is stopped.
  if [ -e "$run/systemd/transient/$timer" ]; then
    printf 'timers_left %s\n' "$timer"
    continue
  fi
  # Its package may be removed meanwhile, which is no failure.
  remember "! systemctl cat -- '$timer' >/dev/null 2>&1 || systemctl start -- '$timer'"
  printf 'timers_stopped %s\n' "$timer"
  set -- "$@" "$timer"
done <<END
$active
END
[ $# = 0 ] || systemctl stop -- "$@"
