// Bundles the helper that goes into exported images, where none of our dependencies is installed.
import { build } from "rolldown";

await build({
  input: "dist/formats/image/helper/main.js",
  platform: "node",
  // What loads these is never called there.
  external: ["web-tree-sitter"],
  output: { file: "dist/bundle/helper.mjs", codeSplitting: false, minify: true },
});
