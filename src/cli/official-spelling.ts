/** Flags of SWE-bench's harness that stand for ours with underscores. */
const SAME = /^--(predictions_path|instance_ids|max_workers|run_id|report_dir|dataset_name)(?==|$)/;
/** Those about how it keeps its images and files. Each takes a value, and none changes a verdict. */
const IDLE = /^--(cache_level|clean|force_rebuild|open_file_limit)(=|$)/;

/** Lets a command line that was written for that harness be used as it is. */
export function inOurSpelling(args: string[]): string[] {
  const isIdle = (at: number) => IDLE.test(args[at] ?? "") || IDLE.exec(args[at - 1] ?? "")?.[2] === "";
  return args
    .filter((_, at) => !isIdle(at))
    .map((word) => (word === "-id" ? "--run-id" : word.replace(SAME, (flag) => flag.replaceAll("_", "-"))));
}
