/** How often a test may find a difference that is not there. */
export const ALPHA = 0.05;

/** How often a test is to find one that is, where a number of tasks is worked out. */
export const POWER = 0.8;
