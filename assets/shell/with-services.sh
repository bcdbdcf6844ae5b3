# Usage: with-services.sh LIST CHECKOUT COMMAND...
# Starts the services that LIST names, runs the command, and stops them. Their data stays for the next command.
list=$1 checkout=$2
shift 2

# Runs one of a service's lines in the checkout, with its output in the service's log.
step() { (cd "$checkout" && REPOTRIAL_DATA=$state/data exec /bin/sh -c "$1") </dev/null >>"$state/log" 2>&1; }

fail() {
  tail -n 40 "$state/log" >&2
  echo "repotrial: The service $name $1." >&2
  exit 125
}

service() {
  name=$1 state=$2 seconds=$3 setup=$4 start=$5 ready=$6 migrate=$7
  # A server that was killed may have left a lock or half a write behind.
  [ -e "$state/stopped" ] || rm -rf "$state"
  rm -f "$state/stopped"
  is_new=
  [ -d "$state" ] || is_new=yes
  mkdir -p "$state/data"
  step "$ready" && fail "answers before it is started, so tests would use a server that is not theirs"
  : >"$state/log"
  [ -z "$is_new" ] || step "$setup" || fail "could not be set up"

  # A single command replaces the shell, so that a signal reaches the server itself.
  case $start in *[\;\&\|]* | *"
"*) ;; *) start="exec env $start" ;; esac
  (cd "$checkout" && REPOTRIAL_DATA=$state/data exec /bin/sh -c "$start") </dev/null >>"$state/log" 2>&1 &
  server=$!
  echo "$server" >"$state/pid"
  deadline=$(($(date +%s) + seconds))
  until step "$ready"; do
    if [ -n "$server" ] && ! kill -0 "$server" 2>/dev/null; then
      wait "$server" || fail "ended before it was ready"
      # It has gone into the background, where it cannot be asked to stop.
      server=
      rm "$state/pid"
    fi
    [ "$(date +%s)" -lt "$deadline" ] || fail "was not ready after $seconds seconds"
    sleep 0.1
  done
  [ -z "$is_new" ] || step "$migrate" || fail "could not be migrated"
}

. "$list"
"$@"
status=$?

# The list is read a second time, and this time each entry stops its service.
service() {
  server=$(cat "$2/pid" 2>/dev/null) && kill "$server" 2>/dev/null || return 0
  tries=50
  while kill -0 "$server" 2>/dev/null && [ $((tries -= 1)) -gt 0 ]; do sleep 0.1; done
  [ "$tries" = 0 ] || : >"$2/stopped"
}
. "$list"
exit "$status"
