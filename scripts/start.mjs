// `npm start [-- REPO] [FLAGS]`: `repotrial try`, on the generated example unless a repository is named.
import { main } from "../dist/cli/program.js";

// npm moves to the package's folder, but the paths that the user typed are relative to where they were.
process.chdir(process.env.INIT_CWD ?? ".");
process.exitCode = await main(["try", ...process.argv.slice(2)], { fromCheckout: true });
