//! A chance or a score, and how it is written.

use serde::Serialize;

/// A best score or chance.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Amount {
    /// The score of a level with no chance, which is exact.
    Whole(u64),
    /// A probability or an expected score. It is 0 only if the true value is.
    Real(f64),
}

/// Below this, what [`at_least_tiny`] adds may show in a value's digits.
const RELIABLE: f64 = 1e-300;

/// Keeps a number that is known to be positive from underflowing to 0, which would make a solvable level unsolvable.
/// A weighted mean of such numbers is then too high by at most `f64::MIN_POSITIVE`.
pub fn at_least_tiny(positive: f64) -> f64 {
    positive.max(f64::MIN_POSITIVE)
}

/// Adds one outcome to an expected value.
#[inline(always)]
pub fn add_outcome(sum: f64, probability: f64, value: f64) -> f64 {
    // The floor is 0 for a value of 0, and takes no branch.
    (sum + probability * value).max(value.min(f64::MIN_POSITIVE))
}

impl Amount {
    /// The nearest `f64`.
    pub fn to_f64(self) -> f64 {
        match self {
            Amount::Whole(whole) => whole as f64,
            Amount::Real(real) => real,
        }
    }

    /// Whether all that is known is that it lies between 0 and 1e-300.
    pub fn is_underflow(self) -> bool {
        matches!(self, Amount::Real(real) if real > 0.0 && real < RELIABLE)
    }

    /// The amount with this many decimal places, or with an exponent where those would hide it or make up digits.
    pub fn to_text(self, places: usize) -> String {
        match self {
            Amount::Whole(whole) => whole.to_string(),
            _ if self.is_underflow() => format!("less than {RELIABLE:e}"),
            Amount::Real(real) if real > 0.0 && real < 0.1f64.powi(places.min(6) as i32) => format!("{real:.2e}"),
            Amount::Real(real) if real >= 1e12 => format!("{real:.11e}"),
            Amount::Real(real) => format!("{real:.places$}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_amount_is_shown_as_zero_or_with_digits_that_it_lacks() {
        let texts =
            [0.0, 0.25, 2e-6, 9.0949e-13, f64::MIN_POSITIVE, 9007199254740993.0].map(|it| Amount::Real(it).to_text(6));
        assert_eq!(texts, ["0.000000", "0.250000", "0.000002", "9.09e-13", "less than 1e-300", "9.00719925474e15"]);
        assert_eq!(Amount::Whole(9007199254740993).to_text(6), "9007199254740993");
    }
}
