/** How often a test may find a difference that is not there. */
export const ALPHA = 0.05;

/** How often a test should find a real difference. Estimates of the tasks needed aim at this. */
export const POWER = 0.8;

/**
 * The part of `ALPHA` for all the looks at a run before it ends. The test at its end needs nearly all of `ALPHA`, so an
 * early look must be strict, as in Haybittle and Peto's rule for clinical trials.
 */
export const EARLY_ALPHA = 0.01;
