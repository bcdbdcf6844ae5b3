/** The 97.5th percentile of the normal distribution. */
const Z = 1.959963984540054;

/** Wilson's 95% score interval for a share observed over `n` independent units. */
export function wilson(share: number, n: number): { low: number; high: number } {
  const spread = (Z * Z) / n;
  const centre = (share + spread / 2) / (1 + spread);
  const half = (Z * Math.sqrt((share * (1 - share)) / n + spread / (4 * n))) / (1 + spread);
  return { low: share === 0 ? 0 : centre - half, high: share === 1 ? 1 : centre + half };
}
