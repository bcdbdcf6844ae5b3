import type { Command } from "commander";
import { dollars } from "../../common/words.ts";
import type { Searched, SearchOptions } from "../../index.ts";
import { columnsText } from "../../report/text.ts";
import { wholeNumber } from "../option-values.ts";
import { oneLine, paragraphs } from "../print/text.ts";
import { addRetrievalOptions, budgetOption } from "../shared-options.ts";
import { withLibrary } from "../with-library.ts";

export function addSearch(program: Command): void {
  const search = program
    .command("search")
    .description("find the code and docs for a query, as the baselines do")
    .argument("<repo>", "a work tree, a bare repository, a git URL or owner/name")
    .argument("<query...>", "each argument is a query of its own")
    .option("--rev <revision>", "search this branch, tag or commit (default: HEAD)")
    .option("--limit <n>", "the most files for each query (default: 10)", wholeNumber)
    .option("--chunks <how>", "functions or windows (default: functions)");
  addRetrievalOptions(search)
    .addOption(budgetOption())
    .addHelpText("after", "\nExample:\n  repotrial search . 'where is the session cookie signed'")
    .action((repo: string, queries: string[], options: SearchOptions, command: Command) =>
      withLibrary(command, undefined, async (library, output) => {
        const searched = await library.search(repo, queries, options);
        output.result(searched, searchedText(searched));
      }),
    );
}

function searchedText({ results, spent }: Searched): string {
  const texts = results.map(({ query, hits }) => {
    const rows = hits.map(({ path, startLine, endLine, score, name }) => [
      score.toPrecision(3),
      oneLine(`${path}:${startLine}-${endLine}`, 300),
      oneLine(name ?? "", 80),
    ]);
    return `${oneLine(query, 200)}\n${columnsText(rows) || "  Nothing matches."}`;
  });
  const cost = spent === null ? "The embedding model's price is unknown." : `Embedding cost ${dollars(spent ?? 0)}.`;
  return paragraphs(...texts, spent !== undefined && cost);
}
