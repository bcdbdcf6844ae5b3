import type { Agent, AgentResult, ReplyContext, Scaffold } from "../../agents/agent.ts";
import { checkForKill } from "../../agents/hosting/kills.ts";
import { Fault } from "../../domain/errors.ts";
import { readProposal } from "../../domain/proposal.ts";
import type { AgentSpec, OverlayFiles } from "../../domain/run.ts";
import { commitsOf, type Task } from "../../domain/task.ts";
import type { Tools } from "../../kinds/kind.ts";
import { diffText, fileText } from "../../repository/diffs/read-diff.ts";
import { tryGit } from "../../repository/git.ts";
import { baseTree } from "../../repository/trees/base-tree.ts";
import { proposedTrees } from "../../repository/trees/proposed-trees.ts";
import { watchEdits } from "../../repository/trees/snapshot.ts";
import { TreeEditor } from "../../repository/trees/tree-editor.ts";

/** An agent with as much of the repository as its scaffold needs. */
export interface AgentSession extends AsyncDisposable {
  agent: Agent<Omit<ReplyContext, "proposal" | "code" | "files">>;
  code: ReplyContext["code"];
  /** Whether the task's files, or their names, hold a text. */
  holds(text: string): Promise<boolean>;
  /** What it changed, as a patch. */
  edits(litter: AgentResult["litter"]): Promise<Buffer>;
}

const noEdits = async () => Buffer.alloc(0);

export async function openAgentSession(
  task: Pick<Task, "base" | "basePatch" | "environment" | "proposal">,
  scaffold: Scaffold,
  spec: AgentSpec,
  { repository, blobs, testbed, indexes }: Omit<Tools, "model">,
  { isReadOnly = false, earlierKill }: { isReadOnly?: boolean | undefined; earlierKill?: NodeJS.Signals | undefined },
): Promise<AgentSession> {
  if (scaffold.needs === "key") throw new Error(`${scaffold.name} is not an agent that runs.`);
  const seesFiles = scaffold.needs !== "brief";
  const [missing] = seesFiles ? await repository.missingCommits(commitsOf(task)) : [];
  if (missing) throw new Fault("commit-gone", `The repository no longer has the commit ${missing}.`, { retry: false });

  const editor = await TreeEditor.open(repository);
  try {
    const base = seesFiles ? await baseTree(editor, task, blobs) : task.base;
    const trees = task.proposal && seesFiles && (await proposedTrees(editor, base, task.proposal, blobs));
    const content = task.proposal && (await readProposal(task.proposal, blobs));
    const proposal = content && {
      ...content,
      diff: content.diff ?? (trees ? await diffText(editor.options, trees.before, trees.after) : null),
      read: async (path: string) => (trees ? fileText(editor.options, trees.after, path) : ""),
    };
    const tree = trees ? trees.after : base;
    const start = seesFiles ? await layFiles(editor, tree, spec.files ?? {}) : tree;

    let index: ReturnType<AgentSession["code"]> | undefined;
    const code = () => (index ??= indexes.open(editor.options, start));
    const files = () => editor.read(start);
    const holds = async (text: string) => {
      if (!seesFiles) return false;
      if ((await files()).paths.some((path) => path.includes(text))) return true;
      const search = ["grep", "--quiet", "--fixed-strings", "--word-regexp", "-f", "-", start];
      return !text.includes("\n") && (await tryGit(search, { ...editor.options, input: text })).ok;
    };

    // Only a scaffold that names no lesser need gets a workspace.
    if (scaffold.needs) {
      const agent = scaffold.create(spec);
      return {
        agent: { run: (brief, context) => agent.run(brief, { ...context, proposal, code, files }) },
        code,
        holds,
        edits: noEdits,
        [Symbol.asyncDispose]: () => editor[Symbol.asyncDispose](),
      };
    }

    const agent = scaffold.create(spec);
    const before = trees ? await layFiles(editor, trees.before, spec.files ?? {}) : undefined;
    const workspace = await testbed.workspace(editor, start, task.environment, { before, isReadOnly });
    workspace.handToAgent((exit, argv) => checkForKill(exit, argv, earlierKill));
    const edits = isReadOnly
      ? noEdits
      : await watchEdits(editor, tree, workspace.box.host("repo"), start).catch(async (error: unknown) => {
          await workspace[Symbol.asyncDispose]();
          throw error;
        });
    return {
      agent: { run: (brief, context) => agent.run(brief, { ...context, proposal, code, files, workspace }) },
      code,
      holds,
      edits,
      [Symbol.asyncDispose]: () => workspace[Symbol.asyncDispose]().finally(() => editor[Symbol.asyncDispose]()),
    };
  } catch (error) {
    await editor[Symbol.asyncDispose]();
    throw error;
  }
}

/** Adds an agent's own files to a tree. They are committed, so that the agent's `git diff` and `git stash` leave them alone. */
async function layFiles(editor: TreeEditor, base: string, files: OverlayFiles): Promise<string> {
  const entries = Object.entries(files);
  if (entries.length === 0) return base;
  const removed = entries.filter(([, file]) => !file).map(([path]) => `${path}/`);
  const isRemoved = (path: string) => removed.some((prefix) => `${path}/`.startsWith(prefix));
  let tree = await editor.graft(base, await editor.empty(), isRemoved);
  for (const [path, file] of entries) {
    if (file) tree = await editor.write(tree, path, Buffer.from(file.content, "base64"), file.executable);
  }
  return tree;
}
