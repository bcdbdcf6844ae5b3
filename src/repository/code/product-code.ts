import { isCode } from "./essence.ts";

const BESIDE_THE_PRODUCT =
  /(^|\/)(\.[^/]+|docs?|examples?|demos?|samples?|bench(es|marks?)?|scripts?|playground|website|site)\/|(^|\/)(setup|noxfile|_?version)\.py$|\.config\.\w+$|\.(pyi|d\.[cm]?ts)$/;

/** Code that the project's tests could be expected to try. */
export function isProductCode(path: string): boolean {
  return isCode(path) && !BESIDE_THE_PRODUCT.test(path.replace(/src\/main\/.*\//, ""));
}
