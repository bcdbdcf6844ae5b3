/** How often a test may find a difference that is not there. */
export const ALPHA = 0.05;

/** How often a test should find a real difference. Estimates of the tasks needed aim at this. */
export const POWER = 0.8;
