# Usage: node-test-launcher.sh REPORT LIST COMMAND...
# Runs each test file that LIST names in a process of its own, as `node --test` does. That command reports a test under
# the file that called `test()`, which may be a helper, and gives no sign of which file is running.
report=$1 list=$2
shift 2
command -v "$1" >/dev/null || { echo "$1 was not found." >&2; exit 127; }
exec 4>>"$report" 3<"$report"
failed=0

# Takes the file's path, the same as JSON, and the command.
run_file() {
  path=$1 json=$2
  shift 2
  printf '{"event":"enter","file":%s}\n' "$json" >&4
  REPOTRIAL_FILE=$path "$@" "./$path" </dev/null 3<&- 4>&-
  status=$? has_ended= has_failure=
  while IFS= read -r line <&3; do
    case $line in
      '{"event":"leave"'*) has_ended=yes ;;
      '{"event":"error"'* | *'"status":"failed"'*) has_failure=yes ;;
    esac
  done
  if [ -z "$has_ended" ] || { [ "$status" != 0 ] && [ -z "$has_failure" ]; }; then
    printf '{"event":"error","file":%s,"message":"%s"}\n' "$json" \
      "The file's process ended early or in error (status $status)." >&4
  fi
  printf '{"event":"done","file":%s}\n' "$json" >&4
  [ "$status" = 0 ] || failed=1
}

. "$list"
echo '{"event":"end"}' >&4
exit "$failed"
