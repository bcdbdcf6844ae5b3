// The bundler replaces this module by its data, so that `--help` does not load the library.
export { commandLineDeclarations as declarations } from "../index.ts";
