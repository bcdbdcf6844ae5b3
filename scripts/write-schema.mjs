import { writeFileSync } from "node:fs";
import { settingsJsonSchema } from "../dist/settings/settings.js";

writeFileSync(
  new URL("../settings.schema.json", import.meta.url),
  `${JSON.stringify(settingsJsonSchema(), null, 2)}\n`,
);
