import { readFileSync, writeFileSync } from "node:fs";
import { relative, resolve } from "node:path";
import { build } from "rolldown";
import { declarations } from "../dist/cli/declarations.js";
import { noticesOf } from "./notices.mjs";

/** Each module of a bundle in `folder` keeps the address that it was compiled to, from which it finds the assets. */
const ownAddresses = (folder) => ({
  name: "own-addresses",
  transform: (code, file) =>
    code.replaceAll("import.meta.url", `new URL(${JSON.stringify(relative(folder, file))}, import.meta.url).href`),
});

// The helper that goes into exported images, where none of our dependencies is installed.
const helper = await build({
  input: "dist/formats/image/helper/main.js",
  platform: "node",
  // What loads these is never called there.
  external: ["web-tree-sitter"],
  plugins: [ownAddresses("dist/bundle")],
  output: { file: "dist/bundle/helper.mjs", codeSplitting: false, minify: true },
});

// The command line. Loading its hundreds of modules one by one would take most of a short command's time.
const command = await build({
  input: "dist/cli/main.js",
  platform: "node",
  // These are native, optional, or loaded on demand.
  external:
    /^(@(ai-sdk|hono|pydantic|repomix)|ai|bullmq|csv-parse|fzstd|hono|hyparquet|ioredis|libsql|pg|undici|web-tree-sitter)(\/|$)/,
  plugins: [
    {
      name: "declarations-as-data",
      // `--help` needs what the kinds and the formats declare, and must not wait for the library that holds it.
      load: (file) =>
        file === resolve("dist/cli/declarations.js")
          ? `export const declarations = ${JSON.stringify(declarations)};`
          : null,
    },
    ownAddresses("dist/cli"),
  ],
  output: { dir: "dist/cli", chunkFileNames: "chunk-[hash].js" },
});

// The page.
const page = await build({
  input: "web/main.tsx",
  platform: "browser",
  tsconfig: "web/tsconfig.json",
  // d3's modules import one another in circles.
  checks: { circularDependency: false },
  output: { file: "dist/bundle/page.js", minify: true },
});
const styles = ["base", "summary", "matrix", "attempt"].map((name) => readFileSync(`web/styles/${name}.css`, "utf8"));
writeFileSync("dist/bundle/page.css", styles.join("\n").replace(/\n\s*/g, " "));

writeFileSync("dist/THIRD-PARTY-NOTICES.txt", noticesOf([helper, command, page]));
