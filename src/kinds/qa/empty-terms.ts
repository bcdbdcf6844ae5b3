import { termsOf } from "../../repository/code/search/terms.ts";

const ENGLISH = "a an and are as at be by for from if in is it no not of on or should that the this to when with";
const CODE = "add def else err fix func get new nil none return self set test use";

/** Terms that a description and some code can share without being about the same thing. */
export const EMPTY_TERMS = new Set(termsOf(`${ENGLISH} ${CODE}`));
