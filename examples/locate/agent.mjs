// An agent that calls no model: it names the file that has the most words of the brief.

/** @type {import("repotrial").Scaffold} */
export const wordCount = {
  name: "word-count",
  kind: "locate",
  // It reads the task's files and runs no command, so it needs no sandbox.
  needs: "files",
  // Attempts are stored under this. Raise the version when the agent changes.
  specify: async () => ({ options: {}, version: "1" }),
  create: () => ({
    async run({ prompt }, { files }) {
      const words = prompt.toLowerCase().match(/\w{4,}/g) ?? [];
      const tree = await files();
      const texts = await tree.texts(tree.paths);
      const counts = texts.map((text) => words.filter((word) => text.toLowerCase().includes(word)).length);
      const best = counts.indexOf(counts.reduce((most, count) => Math.max(most, count), 0));
      return { ending: { how: "finished" }, reply: tree.paths[best] ?? "" };
    },
  }),
};
