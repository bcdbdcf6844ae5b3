import { posix } from "node:path";
import { folderOf, foldersAbove, isUnder } from "../../../common/folders.ts";
import { memo } from "../../../common/memo.ts";
import { isGeneratedOrVendored } from "../../../repository/code/normalize.ts";
import { isProductCode } from "../../../repository/code/product-code.ts";
import { isConventionalTest } from "../../../repository/history/test-files.ts";
import type { Tree } from "../../../repository/trees/tree.ts";
import { anyFileOf, anyOf } from "../../patterns.ts";
import { caseFolderOf, looksLikeCase } from "./case-modules.ts";
import { mentionsName } from "./mentions.ts";
import { isProgram, type PathMention, Readers, type SampleReader, SETTINGS } from "./readers.ts";

/**
 * A file outside the test folders that may be a sample: input or expected output that only the tests read.
 * `doubt` is the question that reading the code leaves open, and that a run must answer.
 */
export interface SampleCandidate {
  path: string;
  /** The file or the folder that the tests name, or else the file's folder. */
  place: string;
  /** The tests and helpers that name it. */
  readers: string[];
  doubt?: "read-at-all" | "read-by-product" | "read-as-text" | "loaded-at-all";
}

const MANIFEST = anyFileOf({
  node: /package\.json|[tj]sconfig[\w.-]*\.json/,
  python: /pyproject\.toml|setup\.(cfg|py)|(pytest|tox)\.ini|MANIFEST\.in|requirements[\w./-]*\.(txt|in)/,
  go: /go\.(mod|work)/,
  rust: /Cargo\.toml/,
  java: /pom\.xml|[\w.]*gradle[\w.]*/,
  make: /Makefile/,
});
const DOCUMENT = anyOf(
  {
    docsFolder: /(^|\/)docs?\//,
    gitSettings: /(^|\/)\.git\w*(\/|$)/,
    projectNotes: /(^|\/)(readme|change(s|log)|news|history|authors|contribut\w+|licen[cs]e)(\.\w+)?$/,
  },
  "i",
);
const SOURCE_FOLDER = /(^|\/)(src|lib|app|apps|bin|cmd|pkg|internal|packages|crates|scripts?|tools?)$/;
/** A server or a build loads these files without any code naming them. */
const PRODUCT_BY_CONVENTION = /(^|\/)src\/main\/|(schema|migrat)[^.]*\.(sql|prisma|proto|graphql)$/i;
/** Code for the project's developers, such as a script that regenerates the samples. */
const TOOL = /(^|\/)(tools?|hack|xtask|dev)\/|(^|\/)(update|regen|bless|refresh)[^/]*$/i;
const TEST_HELPER = /(^|\/)_*test(ing)?[-_]?(utils?|helpers?|support|kit|lib)?_*(\/|\.\w+$)/i;
const TEST_LIBRARIES = ["pytest", "unittest", "node:test", "vitest", "@jest", "chai"];
const NAMED_AS_EXPECTED = /(^|[/._-])(expect(ed)?|golden|approved|verified|snapshots?|baselines?)([/._-]|$)/i;
/** File extensions that any test may mention for reasons of its own. */
const COMMON_ENDING = /^\.(json|ya?ml|toml|ini|cfg|xml|html|css|md|rst)$/;

/**
 * A document in doubt is seldom a sample, since tests give such names to files of their own. It is likely one if the
 * tests name its folder within the docs.
 */
export function isLikely({ path, place, doubt }: SampleCandidate): boolean {
  const isInNamedFolder = place !== path && /(^|\/)docs?\/./i.test(place);
  return !doubt || !DOCUMENT.test(path) || isInNamedFolder;
}

const stemOf = (path: string) => posix.basename(path).replace(/(?<=.)\..*/, "");

/** Tells from the text of a tree which of its files the tests read, and which the product does. */
export class SampleLayout {
  private others: Promise<Readers> | undefined;
  private readonly productFolders = new Map<string, boolean>();
  /** The folders with code in them or below them. */
  private readonly codeFolders: Set<string>;

  private constructor(
    private readonly tree: Tree,
    private readonly isTest: (path: string) => boolean,
    private readonly tests: Readers,
    private readonly places: Set<string>,
  ) {
    this.codeFolders = new Set(tree.paths.filter(isProgram).flatMap(foldersAbove));
  }

  /** `absent` are paths that the tree lacks and that will be asked about. */
  static async of(tree: Tree, isTest: (path: string) => boolean, absent: string[] = []): Promise<SampleLayout> {
    const places = new Set([...tree.paths, ...absent].flatMap((path) => [path, ...foldersAbove(path)]));
    const helpers = await helpersIn(tree, isTest);
    const isForTests = (path: string) => isTest(path) || helpers.has(path);
    // Code among the tests' data is itself a sample.
    const testCode = tree.paths.filter((path) => isForTests(path) && !/(^|\/)test[-_]?data\/.*\.\w+$/.test(path));
    const mixed = tree.paths.filter((path) => path.endsWith(".rs") && !isForTests(path));
    const parts = [
      await Readers.of(tree, testCode, "whole", new Set()),
      await Readers.of(tree, mixed, "tests", new Set()),
    ];
    return new SampleLayout(tree, isForTests, Readers.joined(parts, places), places);
  }

  /** The files among `paths` that may be samples. With `namedOnly`, a file that no test names is not examined. */
  async candidates(paths: string[], { namedOnly = false } = {}): Promise<SampleCandidate[]> {
    const found: SampleCandidate[] = [];
    for (const path of paths) {
      if (this.isTest(path) || PRODUCT_BY_CONVENTION.test(path) || isGeneratedOrVendored(path)) continue;
      const candidate = await (isProgram(path) ? this.asCode(path) : this.asData(path, namedOnly));
      if (candidate) found.push(candidate);
    }
    return found;
  }

  /** Whether a file that is named like a test is in fact the product's data, such as a template for test files. */
  async isProductData(path: string): Promise<boolean> {
    if (isProgram(path) || this.tests.mentionsOf(path).length > 0) return false;
    const reaches = (await this.otherReaders()).mentionsOf(path);
    return reaches.some(({ reader, place, isPath }) => {
      if (!isPath || !isProduct(reader)) return false;
      return place === path || (!isConventionalTest(`${place}/_`) && this.holdsOnlyData(place));
    });
  }

  private holdsOnlyData(folder: string): boolean {
    return !this.tree.paths.some((path) => isUnder(path, folder) && isProgram(path)) && !SOURCE_FOLDER.test(folder);
  }

  /** All files but the tests. They are read on demand, since most changes do not need them. */
  private otherReaders(): Promise<Readers> {
    const paths = this.tree.paths.filter(
      (path) => !this.isTest(path) && !/(^|\/)\./.test(path) && (path.endsWith("package.json") || !MANIFEST.test(path)),
    );
    this.others ??= Readers.of(this.tree, paths, "source", this.places);
    return this.others;
  }

  /** Whether a folder holds the project's own code. One with code that nothing imports may hold samples of code. */
  private isProductFolder(folder: string, others: Readers): boolean {
    return memo(this.productFolders, folder, () => {
      if (folder === "") return true;
      if (!this.codeFolders.has(folder)) return false;
      if (SOURCE_FOLDER.test(folder) || this.tree.has(`${folder}/__init__.py`)) return true;
      const name = posix.basename(folder);
      const imports = (reader: SampleReader) => !isUnder(reader.path, folder) && reader.imported.has(name);
      if ([...others.all, ...this.tests.all].some(imports)) return true;
      return this.tests.all.some(({ path }) => isProgram(path) && isConventionalTest(path) && isUnder(path, folder));
    });
  }

  /** The mentions that refer to the file itself, or to a folder of data above it. */
  private leadingTo(path: string, reaches: PathMention[], others: Readers): PathMention[] {
    return reaches.filter(({ place }) => place === path || !this.isProductFolder(place, others));
  }

  private async asData(path: string, namedOnly: boolean): Promise<SampleCandidate | undefined> {
    const reaches = this.tests.mentionsOf(path);
    const isDocument = DOCUMENT.test(path);
    const takesHints = !namedOnly && !isDocument && !MANIFEST.test(path);
    const hinting = takesHints ? [...this.testsHintingAt(path), ...(await this.testsToldOfFolder(path))] : [];
    if (reaches.length === 0 && hinting.length === 0) return undefined;
    const others = await this.otherReaders();
    const leads = this.leadingTo(path, reaches, others).filter(
      ({ place, isPath }) => (isPath || !isDocument) && (place !== path || !MANIFEST.test(path)),
    );
    const use = this.useByProduct(path, others);
    if (use === "certain") return undefined;

    const [nearest] = leads;
    if (!nearest) {
      if (use === "possible" || hinting.length === 0) return undefined;
      return { path, place: folderOf(path), readers: pathsOf(hinting), doubt: "read-at-all" };
    }
    const candidate = { path, place: nearest.place, readers: pathsOf(leads.map(({ reader }) => reader)) };
    const isNamed = leads.some(({ reader, place, isPath }) =>
      // A bare name may be that of a file which the test creates itself.
      place === path ? path.includes("/") : isPath && mentionsName(reader, path),
    );
    if (use === "possible") return isDocument && !isNamed ? undefined : { ...candidate, doubt: "read-by-product" };
    // A product that computes such names may compute the folder too.
    if (this.productComputesNameLike(path, others)) return { ...candidate, doubt: "read-by-product" };
    if (!isNamed) return { ...candidate, doubt: "read-at-all" };
    return this.isProductFolder(folderOf(path), others) ? { ...candidate, doubt: "read-by-product" } : candidate;
  }

  /** Tests that may compute the path of a file whose folder they do not name. */
  private testsHintingAt(path: string): SampleReader[] {
    const name = posix.basename(path);
    if (name.startsWith(".") || (!path.includes("/") && SETTINGS.test(path) && !NAMED_AS_EXPECTED.test(name)))
      return [];
    const code = this.tests.all.filter((reader) => isProgram(reader.path));
    const isAmongCode = this.isAmongCode(path);
    return code.filter((reader) => {
      const isBeside = isUnder(path, folderOf(reader.path));
      const endings = [...reader.endings.keys()].filter((ending) => name.endsWith(ending));
      const isSpelled = endings.length > 0 || reader.paths.get(name) === true;
      if (NAMED_AS_EXPECTED.test(path)) return isBeside || isSpelled;
      // Libraries for snapshots keep them in a folder that is named after the test file.
      if (isBeside && this.isTest(reader.path) && path.includes(`/${posix.parse(reader.path).name}/`)) return true;
      if (isBeside && folderOf(reader.path) === folderOf(path)) return isSpelled;
      return (
        !isAmongCode && isSpelled && !(endings.length > 0 && endings.every((ending) => COMMON_ENDING.test(ending)))
      );
    });
  }

  private productComputesNameLike(path: string, others: Readers): boolean {
    const computes = ({ endings }: SampleReader) =>
      [...endings].some(([ending, isPath]) => isPath && path.endsWith(ending));
    return others.all.some((reader) => computes(reader) && isProduct(reader));
  }

  /** Whether the product computes such names, and has the file's folder and stem as strings to compute them from. */
  private productHasAllPartsOf(path: string, others: Readers): boolean {
    const hasWord = (word: string) => others.naming(word).some(isProduct);
    const folder = posix.basename(folderOf(path));
    const hasFolder = hasWord(folder) || hasWord(folder.replace(/s$/, ""));
    return hasFolder && hasWord(stemOf(path)) && this.productComputesNameLike(path, others);
  }

  private isAmongCode(path: string): boolean {
    return foldersAbove(path).some((folder) => folder !== "" && this.codeFolders.has(folder));
  }

  /**
   * Tests that may get a data folder's name from a setting or a variable. They read a file that names the folder, or
   * they compute names with the file's ending while the product computes none.
   */
  private async testsToldOfFolder(path: string): Promise<SampleReader[]> {
    if (!path.includes("/") || /(^|\/)\./.test(path) || this.isAmongCode(path)) return [];
    const others = await this.otherReaders();
    const lists = others.mentionsOf(path).filter(({ reader }) => this.isReadOnlyByTests(reader.path, others));
    const readingList = lists.flatMap((list) => this.tests.mentionsOf(list.reader.path)).map(({ reader }) => reader);
    const computesName = (reader: SampleReader) =>
      isProgram(reader.path) && [...reader.endings.keys()].some((ending) => path.endsWith(ending));
    if (others.all.filter(isProduct).some(computesName)) return readingList;
    return [...readingList, ...this.tests.all.filter(computesName)];
  }

  /** Whether a file of settings is named by the tests, and by nothing else. */
  private isReadOnlyByTests(path: string, others: Readers): boolean {
    if (isProgram(path) || MANIFEST.test(path) || others.mentionsOf(path).length > 0) return false;
    return this.tests.mentionsOf(path).some(({ place }) => place === path);
  }

  private useByProduct(path: string, others: Readers): "certain" | "possible" | "none" {
    // Samples may name each other, and a file of the tests' own may list them.
    const speaksForProduct = (reader: SampleReader) =>
      !this.shareDataFolder(reader.path, path, others) && !this.isReadOnlyByTests(reader.path, others);
    const leads = this.leadingTo(path, others.mentionsOf(path), others).filter(
      ({ reader }) => isProgram(reader.path) || speaksForProduct(reader),
    );
    const isCertain = leads.some(({ reader, place, isPath }) => {
      if (place === path) return isProduct(reader) || reader.path.endsWith("package.json");
      return isProduct(reader) && isPath && (mentionsName(reader, path) || !this.picksOthers(reader, place));
    });
    const name = posix.basename(path);
    const product = others.all.filter(isProduct);
    const withoutEnding = path.replace(/\.json$/, "");
    const takesByEnding = (reader: SampleReader) =>
      folderOf(reader.path) === folderOf(path) &&
      [...reader.endings].some(([ending, isPath]) => isPath && name.endsWith(ending));
    const imports = (reader: SampleReader) =>
      withoutEnding !== path &&
      reader.imported.has(stemOf(path)) &&
      [...reader.paths.keys()].some((mentioned) => `/${withoutEnding}`.endsWith(`/${mentioned}`));
    if (isCertain || product.some((reader) => takesByEnding(reader) || imports(reader))) return "certain";
    if (this.productHasAllPartsOf(path, others)) return "certain";

    const folders = foldersAbove(path).filter((folder) => !this.isProductFolder(folder, others));
    const words = [name, stemOf(path), ...folders.map((folder) => posix.basename(folder))];
    const isWordUsed = words.some((word) => others.naming(word).some(isProduct));
    const isNamedInSettings = others
      .naming(name)
      .some((reader) => mentionsName(reader, path) && speaksForProduct(reader));
    const isEndingUsed = product.some((reader) => isUnder(path, folderOf(reader.path)) && mentionsName(reader, path));
    return leads.length > 0 || isWordUsed || isNamedInSettings || isEndingUsed ? "possible" : "none";
  }

  /** Whether a reader that names a folder also says which files in it it wants. */
  private picksOthers(reader: SampleReader, folder: string): boolean {
    return this.tree.paths.some((path) => isUnder(path, folder) && mentionsName(reader, path));
  }

  private shareDataFolder(path: string, other: string, others: Readers): boolean {
    return foldersAbove(path).some((folder) => isUnder(other, folder) && !this.isProductFolder(folder, others));
  }

  private async asCode(path: string): Promise<SampleCandidate | undefined> {
    const asText = await this.asCodeReadAsText(path);
    if (asText && !asText.doubt) return asText;
    return (await this.asModuleOfCases(path)) ?? asText;
  }

  /** Cases that are written as code: a file apart from the source, in a folder that only the tests import or run. */
  private async asModuleOfCases(path: string): Promise<SampleCandidate | undefined> {
    const folder = caseFolderOf(path);
    if (folder === "" || SOURCE_FOLDER.test(folder) || /(^|\/)(src|lib)\//.test(path)) return undefined;
    const loadersAmong = (readers: Readers) => {
      const mentions = readers.mentionsOf(path).filter(({ place }) => isUnder(place, folder));
      const importers = readers.all.filter(({ imported }) => imported.has(posix.basename(folder)));
      return [...mentions.map(({ reader }) => reader), ...importers].filter((reader) => !isUnder(reader.path, folder));
    };
    const tests = loadersAmong(this.tests);
    if (tests.length === 0 || !(await looksLikeCase(this.tree, path, tests))) return undefined;
    const others = await this.otherReaders();
    const isShipped = others.mentionsOf(path).some(({ reader }) => reader.path.endsWith("package.json"));
    if (isShipped || loadersAmong(others).some(isProduct)) return undefined;
    return { path, place: folder, readers: pathsOf(tests), doubt: "loaded-at-all" };
  }

  /** Code that is input or expected output: it is in a folder that nothing imports, and that only the tests name. */
  private async asCodeReadAsText(path: string): Promise<SampleCandidate | undefined> {
    const reaches = this.tests.mentionsOf(path).filter(({ isPath }) => isPath);
    if (reaches.length === 0 || this.tree.isExecutable(path)) return undefined;
    const others = await this.otherReaders();
    const folder = folderOf(path);
    if (this.isProductFolder(folder, others)) return undefined;
    const leads = this.leadingTo(path, reaches, others);
    const isOutsider = ({ reader }: PathMention) =>
      (isProduct(reader) || reader.path.endsWith("package.json")) && !this.shareDataFolder(reader.path, path, others);
    const [nearest] = leads;
    if (!nearest || this.leadingTo(path, others.mentionsOf(path), others).some(isOutsider)) return undefined;
    if (this.tests.all.some(({ imported }) => imported.has(stemOf(path))) && nearest.place === path) return undefined;

    const candidate = { path, place: nearest.place, readers: pathsOf(leads.map(({ reader }) => reader)) };
    // If a test reads both the code of a folder and the data beside it, each such pair is one of its cases.
    const data = this.tree.paths.filter(
      (file) => folderOf(file) === folder && !isProgram(file) && !MANIFEST.test(file),
    );
    const isPaired = leads.some(
      ({ reader, place }) =>
        place !== path && mentionsName(reader, path) && data.some((file) => mentionsName(reader, file)),
    );
    return isPaired ? candidate : { ...candidate, doubt: "read-as-text" };
  }
}

/**
 * Code outside the test folders that serves the tests. Either its name says so, or it is outside the source folders and
 * imports a test library.
 */
async function helpersIn(tree: Tree, isTest: (path: string) => boolean): Promise<Set<string>> {
  const code = tree.paths.filter((path) => isProgram(path) && !isTest(path));
  const isSource = (folder: string) => SOURCE_FOLDER.test(folder) || tree.has(`${folder}/__init__.py`);
  const apart = code.filter((path) => /\/.*\.(py|[cm]?[jt]s)$/.test(path) && !foldersAbove(path).some(isSource));
  const { all } = await Readers.of(tree, apart, "source", new Set());
  const importing = all.filter(({ imported }) => TEST_LIBRARIES.some((name) => imported.has(name)));
  return new Set([...code.filter((path) => TEST_HELPER.test(path)), ...pathsOf(importing)]);
}

function isProduct({ path }: SampleReader): boolean {
  return isProgram(path) && isProductCode(path) && !TOOL.test(path);
}

function pathsOf(readers: SampleReader[]): string[] {
  return [...new Set(readers.map(({ path }) => path))];
}
