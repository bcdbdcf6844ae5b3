export function normalCdf(x: number): number {
  if (Math.abs(x) > 8) return Number(x > 0);
  let sum = x;
  let term = x;
  for (let odd = 3; Math.abs(term) > 1e-17 * Math.abs(sum); odd += 2) {
    term *= (x * x) / odd;
    sum += term;
  }
  return 0.5 + (sum * Math.exp((-x * x) / 2)) / Math.sqrt(2 * Math.PI);
}

/** The CDF of Student's t, by the finite series for whole degrees of freedom. */
function tCdf(x: number, freedom: number): number {
  const angle = Math.atan(x / Math.sqrt(freedom));
  const sine = Math.sin(angle);
  const cosine = Math.cos(angle);
  const isOdd = freedom % 2 === 1;
  let sum = 0;
  for (let power = Number(isOdd), term = isOdd ? cosine : 1; power <= freedom - 2; power += 2) {
    sum += term;
    term *= (cosine * cosine * (power + 1)) / (power + 2);
  }
  return 0.5 + (isOdd ? (angle + sine * sum) / Math.PI : (sine * sum) / 2);
}

/** Inverts a CDF by bisection, for a share above one half. */
function inverse(cdf: (x: number) => number, share: number): number {
  let low = 0;
  let high = 1000;
  while (high - low > 1e-12) {
    const middle = (low + high) / 2;
    if (cdf(middle) < share) low = middle;
    else high = middle;
  }
  return high;
}

export const normalQuantile = (share: number) => inverse(normalCdf, share);
export const tQuantile = (share: number, freedom: number) => inverse((x) => tCdf(x, freedom), share);
