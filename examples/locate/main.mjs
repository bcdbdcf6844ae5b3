// `node main.mjs REPO`: builds the new kind, runs the new agent beside the controls, and writes the report.
import { writeFile } from "node:fs/promises";
import { Repotrial } from "repotrial";
import { wordCount } from "./agent.mjs";
import { locate } from "./kind.mjs";

const trial = new Repotrial({ kinds: [locate], scaffolds: [wordCount] });
try {
  await trial.build(process.argv[2] ?? ".", { kind: "locate", limit: 30 });
  await trial.run("locate", { agents: ["gold", "none", "word-count"] });
  console.log((await trial.render("locate", { format: "text" })).content);
  await writeFile("locate.html", (await trial.render("locate", { format: "html" })).content);
} finally {
  trial.close();
}
