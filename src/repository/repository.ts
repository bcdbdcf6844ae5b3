import { type GitOptions, gitLine, tryGit } from "./git.ts";
import { Tree } from "./trees/tree.ts";

/** A git directory that is only ever read. */
export class Repository {
  readonly options: GitOptions;
  private objectFormat: string | undefined;

  constructor(
    readonly gitDir: string,
    /** The user's own checkout of it, if there is one. Installs take registry settings from there. */
    readonly workTree: string | undefined = undefined,
    /** The variables that `addGuard` returned. */
    guardVariables: Record<string, string> = {},
  ) {
    this.options = { cwd: gitDir, env: { ...guardVariables, GIT_DIR: gitDir } };
  }

  /** `sha1` or `sha256`. */
  async format(): Promise<string> {
    this.objectFormat ??= await gitLine(["rev-parse", "--show-object-format"], this.options);
    return this.objectFormat;
  }

  tree(treeish: string): Promise<Tree> {
    return Tree.read(treeish, this.options);
  }

  /** The commit that a revision names, if it names one. */
  async commit(revision: string): Promise<string | undefined> {
    const args = ["rev-parse", "--verify", "--quiet", "--end-of-options", `${revision}^{commit}`];
    const { ok, stdout } = await tryGit(args, this.options);
    return ok ? stdout.toString().trim() : undefined;
  }

  /** Returns the commits that the repository does not have. */
  async missingCommits(commits: string[]): Promise<string[]> {
    // The start of a hash may also be that of a blob.
    const input = [...new Set(commits)].map((commit) => `${commit}${commit.length < 40 ? "^{commit}" : ""}\n`).join("");
    const answers = await gitLine(["cat-file", "--batch-check"], { ...this.options, input });
    return answers.split("\n").flatMap((line) => (/ (missing|ambiguous)$/.test(line) ? line.split(/[ ^]/, 1) : []));
  }

  /** The commit's text files in which a line matches one of these extended regular expressions. */
  async filesMatching(commit: string, ...patterns: string[]): Promise<string[]> {
    const args = ["grep", "-l", "-z", "-I", "-E", "--no-color", "-f", "-", commit];
    const { stdout } = await tryGit(args, { ...this.options, input: patterns.join("\n") });
    return stdout
      .toString()
      .split("\0")
      .slice(0, -1)
      .map((name) => name.slice(commit.length + 1));
  }

  /** Returns the `words` that occur as a whole word in some text file of the commit. */
  async wordsIn(commit: string, words: string[]): Promise<Set<string>> {
    if (words.length === 0) return new Set();
    const args = ["grep", "-h", "-o", "-w", "-I", "-F", "--no-color", "--no-line-number", "-f", "-", commit];
    const { stdout } = await tryGit(args, { ...this.options, input: words.join("\n") });
    return new Set(stdout.toString().split("\n"));
  }
}
