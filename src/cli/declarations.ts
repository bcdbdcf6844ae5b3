import type { CommandLineDeclarations } from "../domain/command-line.ts";
import { Repotrial } from "../index.ts";

// The bundler replaces this module by its data, so that `--help` does not load the library.
export const declarations: CommandLineDeclarations = Repotrial.commandLineDeclarations;
