import { anyOf } from "../../common/patterns.ts";
import { isCode } from "./normalize.ts";

const SUPPORT_FOLDER =
  /(^|\/)(\.[^/]+|docs?|examples?|demos?|samples?|bench(es|marks?)?|scripts?|playground|website|site)\//;
const BUILD_FILE = /(^|\/)(setup|noxfile|_?version)\.py$|\.config\.\w+$/;
const TYPE_STUB = /\.(pyi|d\.[cm]?ts)$/;
const BESIDE_THE_PRODUCT = anyOf([SUPPORT_FOLDER, BUILD_FILE, TYPE_STUB]);

/** Code that the project's tests could be expected to cover. */
export function isProductCode(path: string): boolean {
  return isCode(path) && !BESIDE_THE_PRODUCT.test(path.replace(/src\/main\/.*\//, ""));
}
