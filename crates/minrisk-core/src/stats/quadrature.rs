//! Integrals of polynomials from a few of their values.

use std::f64::consts::PI;

/// Newton's method doubles the digits of a root each time, from a start that has one or two.
const NEWTON_STEPS: usize = 6;

/// The points in (0, 1) and their weights, which integrate every polynomial of degree under 2·`count` over it.
pub fn gauss_legendre(count: usize) -> Vec<[f64; 2]> {
    let n = count as f64;
    // The Legendre polynomial of degree n at x, and its derivative.
    let legendre = |x: f64| {
        let (before, last) = (1..count)
            .map(|k| k as f64)
            .fold((1.0, x), |(before, last), k| (last, ((2.0 * k + 1.0) * x * last - k * before) / (k + 1.0)));
        (last, n * (x * last - before) / (x * x - 1.0))
    };
    let point = |root: usize| {
        let mut x = (PI * (root as f64 + 0.75) / (n + 0.5)).cos();
        for _ in 0..NEWTON_STEPS {
            let (value, slope) = legendre(x);
            x -= value / slope;
        }
        [(1.0 - x) / 2.0, ((1.0 - x * x) * legendre(x).1.powi(2)).recip()]
    };
    (0..count).map(point).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn powers_are_integrated_exactly() {
        for count in 1..40 {
            for degree in 0..2 * count as i32 {
                let integral: f64 = gauss_legendre(count).iter().map(|[t, weight]| weight * t.powi(degree)).sum();
                assert!((integral * f64::from(degree + 1) - 1.0).abs() < 1e-12, "{count} points, degree {degree}");
            }
        }
    }
}
