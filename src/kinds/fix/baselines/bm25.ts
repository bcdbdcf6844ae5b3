import { stemmer } from "stemmer";
import { groupBy } from "../../../common/grouping.ts";
import { memo } from "../../../common/memo.ts";
import { sum } from "../../../domain/metric.ts";
import { dialectOf } from "../../../repository/code/languages/languages.ts";
import type { Tree } from "../../../repository/trees/tree.ts";

/** The paper takes Lucene's English analysis with Pyserini's parameters. */
const K1 = 0.9;
const B = 0.4;
const STOP_WORDS = new Set(
  "a an and are as at be but by for if in into is it no not of on or such that the their then there these they this to was will with".split(
    " ",
  ),
);
/** As Unicode breaks words: an underscore joins, and so does a dot between two letters or two digits. */
const WORD = /[\p{L}\p{N}_]+(?:(?:(?<=\p{L})[.:'](?=\p{L})|(?<=\p{N})[.,](?=\p{N}))[\p{L}\p{N}_]+)*/gu;

/** Whole files by plain BM25, best first: those of the repository's main language whose path has no word for a test. */
export async function rankByBm25(tree: Tree, query: string): Promise<string[]> {
  const stems = new Map<string, string>();
  const termsOf = (text: string) =>
    (text.toLowerCase().match(WORD) ?? []).flatMap((word) =>
      STOP_WORDS.has(word) ? [] : memo(stems, word, () => stemmer(word.replace(/'s$/, ""))),
    );
  const code = tree.paths.filter((path) => dialectOf(path) && !/(^|[ _/.])test(s|ing)?([ _/.]|$)/i.test(path));
  const [paths = []] = [...groupBy(code, (path) => dialectOf(path)?.language).values()].sort(
    (a, b) => b.length - a.length,
  );
  const queryTerms = groupBy(termsOf(query), (term) => term);
  const documents = (await tree.texts(paths)).map((text, index) => {
    const terms = termsOf(`${paths[index]}\n${text}`);
    return {
      path: paths[index] as string,
      length: terms.length,
      found: groupBy(
        terms.filter((term) => queryTerms.has(term)),
        (term) => term,
      ),
    };
  });
  const meanLength = sum(documents.map(({ length }) => length)) / documents.length;
  const documentsByTerm = groupBy(
    documents.flatMap(({ found }) => [...found.keys()]),
    (term) => term,
  );
  const weightOf = (term: string) => {
    const containing = documentsByTerm.get(term)?.length ?? 0;
    const inverseFrequency = Math.log(1 + (documents.length - containing + 0.5) / (containing + 0.5));
    return (queryTerms.get(term)?.length ?? 0) * inverseFrequency;
  };
  return documents
    .map(({ path, length, found }) => {
      const saturation = K1 * (1 - B + (B * length) / meanLength);
      const scores = [...found].map(([term, uses]) => (weightOf(term) * uses.length) / (uses.length + saturation));
      return { path, score: sum(scores) };
    })
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .map(({ path }) => path);
}
