/** The 97.5th percentile of the normal distribution. */
const Z = 1.959963984540054;

/** Wilson's score interval for a share observed over `n` independent units, by default at 95%. */
export function wilson(share: number, n: number, z = Z): { low: number; high: number } {
  const spread = (z * z) / n;
  const centre = (share + spread / 2) / (1 + spread);
  const half = (z * Math.sqrt((share * (1 - share)) / n + spread / (4 * n))) / (1 + spread);
  return { low: share === 0 ? 0 : centre - half, high: share === 1 ? 1 : centre + half };
}
