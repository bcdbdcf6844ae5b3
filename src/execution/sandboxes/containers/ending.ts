import { shellWord } from "../../../common/shell-word.ts";

/**
 * How a container's command ended. The kernel kills one process of many when memory runs out, and the command may
 * still succeed. Engines do not reliably report that, so the container reads the kernel's own counters.
 */
export type ContainerEnding = "normal" | "memory-limit" | "machine-memory";

/** Of each pair, the first file belongs to version 2 of cgroups and the rest to version 1. */
const COUNT_KILLS = "grep -hs '^oom_kill ' /sys/fs/cgroup/memory.events /sys/fs/cgroup/memory/memory.oom_control";
const REACHED_LIMIT =
  "grep -qsE '^(oom )?[1-9]' /sys/fs/cgroup/memory.events /sys/fs/cgroup/memory/memory.failcnt /sys/fs/cgroup/memory/memory.memsw.failcnt";

/** A shell script that runs `line`, writes its ending to the file `report`, runs `after`, and exits as `line` did. */
export function reportingScript(line: string, report: string, after: string[]): string {
  return [
    `kills=$(${COUNT_KILLS})`,
    line,
    "status=$?",
    `if [ "$kills" = "$(${COUNT_KILLS})" ]; then ending=normal`,
    `elif ${REACHED_LIMIT}; then ending=memory-limit`,
    "else ending=machine-memory; fi",
    `echo "ending=$ending;" >${shellWord(report)}`,
    ...after,
    "exit $status\n",
  ].join("\n");
}

/** Reads a report, or a tar archive that holds one. Undefined if the script did not reach its end. */
export function endingIn(report: string): ContainerEnding | undefined {
  return /ending=(normal|memory-limit|machine-memory);/.exec(report)?.[1] as ContainerEnding | undefined;
}
