/** Checks and repairs the repository that git commands read. */
export interface Guard {
  /**
   * Repairs the repository if it is damaged. `stderr` is a failed command's error output.
   * Returns a name for the latest repair, which tells whether a failed command is worth running again.
   */
  check(stderr?: string): Promise<string>;
  /** Also restores refs that are gone, of which git would not complain. */
  checkRefs?(): Promise<void>;
}

/** The guard is named in a variable, since commands on a derived object store or in another folder inherit variables. */
const GUARD_VARIABLE = "REPOTRIAL_GUARD";

const CORRUPTION = [
  /\bis corrupt\b|\bcorrupt (loose|packed|object|ref)/,
  /\binflate: |unable to unpack|hash mismatch|object file .* is empty/,
  /pack-[0-9a-f]+\.(pack|idx|rev)\b|bad packed object|delta base object|unknown object type/,
  /broken ref|bad object refs\/|line in .*packed-refs|does not point to a valid object/,
];

const guards = new Map<string, Guard>();

/** Returns the variables that put a command under the guard. It replaces an earlier guard of that name. */
export function addGuard(name: string, guard: Guard): Record<string, string> {
  guards.set(name, guard);
  return { [GUARD_VARIABLE]: name };
}

export function guardOf({ env }: { env?: Record<string, string> }): Guard | undefined {
  return guards.get(env?.[GUARD_VARIABLE] ?? "");
}

/** The first line in which git says that a repository's files are corrupt. */
export function corruptionIn(stderr: string): string | undefined {
  return stderr.split("\n").find((line) => CORRUPTION.some((pattern) => pattern.test(line)));
}
