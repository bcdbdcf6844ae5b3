import { execFileSync } from "node:child_process";
import { chmodSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { shellWord } from "../../src/common/shell-word.ts";
import { Repository } from "../../src/repository/repository.ts";

const GIT = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "maintenance.auto=false"];

/** A new folder, removed with the run's. Its name has a space and a non-ASCII letter, as users' folders do. */
export function folder() {
  return mkdtempSync(join(process.env.REPOTRIAL_TEST_ROOT, "a dossiér "));
}

/** A value is a file's content, null to remove it, `{ link }`, or `{ executable }`. */
export function writeFiles(root, files) {
  for (const [name, content] of Object.entries(files)) {
    const path = join(root, name);
    rmSync(path, { force: true, recursive: true });
    if (content === null) continue;
    mkdirSync(dirname(path), { recursive: true });
    if (typeof content.link === "string") symlinkSync(content.link, path);
    else writeFileSync(path, content.executable ?? content);
    if (content.executable) chmodSync(path, 0o755);
  }
  return root;
}

/** A real git repository whose commits are an hour apart, from `start` on. */
export class Repo {
  path = join(folder(), "project");

  constructor(start = "2025-04-01T00:00:00Z", ...initFlags) {
    this.time = Date.parse(start);
    mkdirSync(this.path);
    this.git("init", "--quiet", "--initial-branch=main", ...initFlags);
  }

  get repository() {
    return new Repository(join(this.path, ".git"), this.path);
  }

  /** Runs git commands from one shell, since Node takes longer to start a process than git takes to run. */
  inTurn(...commands) {
    const date = new Date(this.time).toISOString();
    const env = { ...process.env, GIT_CONFIG_NOSYSTEM: "1", GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date };
    const script = commands.map((args) => [...GIT, ...args].map(String).map(shellWord).join(" ")).join(" && ");
    return execFileSync("/bin/sh", ["-c", script], { cwd: this.path, env, stdio: "pipe" });
  }

  bytes(...args) {
    return this.inTurn(args);
  }

  git(...args) {
    return this.bytes(...args)
      .toString()
      .trim();
  }

  commit(message, files = {}) {
    this.time += 3_600_000;
    writeFiles(this.path, files);
    const commit = ["commit", "--quiet", "--allow-empty", "--allow-empty-message", "-m", message];
    return this.inTurn(["add", "--all", "--force"], commit, ["rev-parse", "HEAD"]).toString().trim();
  }

  /** Runs `work` on a branch, which starts here if it is new, and comes back. */
  on(branch, work) {
    const from = this.git("branch", "--show-current");
    this.git("checkout", "--quiet", ...(this.git("branch", "--list", branch) ? [] : ["-b"]), branch);
    const result = work();
    this.git("checkout", "--quiet", from);
    return result;
  }

  merge(branch, message) {
    this.time += 3_600_000;
    this.git("merge", "--quiet", "--no-ff", "-m", message, branch);
    return this.git("rev-parse", "HEAD");
  }

  /** The patch that makes these edits to `base`. */
  patch(base, files) {
    this.git("checkout", "--quiet", "--detach", base);
    const edited = this.commit("edit", files);
    return this.inTurn(["checkout", "--quiet", "main"], ["diff", "--binary", base, edited]).toString();
  }
}
