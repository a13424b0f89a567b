//! The one error type of the crate.

use std::ops::RangeInclusive;

/// Why a call did not return a result.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Error {
    /// An argument is out of range or does not fit the others.
    #[error("{0}")]
    Invalid(String),
    /// The table holds NaN or an infinity.
    #[error(
        "X contains {} at row {row}, column {column}",
        if *.is_nan { "NaN" } else { "infinity" }
    )]
    NotFinite { row: usize, column: usize, is_nan: bool },
    /// The named result does not fit its floating-point type.
    #[error("{0} would overflow: the values of X are too large; divide X by a constant")]
    Overflow(&'static str),
    /// The system refused memory or threads.
    #[error("cannot allocate {0}")]
    OutOfMemory(String),
    /// The named iteration ran out of steps.
    #[error("{0} did not converge")]
    NoConvergence(&'static str),
    /// [`Context::cancel`](crate::Context::cancel) was called.
    #[error("interrupted")]
    Interrupted,
}

pub type Result<T> = std::result::Result<T, Error>;

/// Returns [`Error::Invalid`] with the formatted message unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        match $condition {
            true => {}
            false => return Err($crate::Error::Invalid(format!($($message)+))),
        }
    };
}
pub(crate) use ensure;

/// Fails, naming the argument, unless its value is in the range. NaN never is.
pub(crate) fn check_range(name: &str, value: f64, range: RangeInclusive<f64>) -> Result<()> {
    let (least, most) = (*range.start(), *range.end());
    let low = match least {
        f64::MIN_POSITIVE => "above 0".into(),
        _ => format!("of at least {least}"),
    };
    let high = if most < f32::MAX.into() { format!(" and at most {most}") } else { String::new() };
    ensure!(range.contains(&value), "{name} must be a finite number {low}{high}; got {value}");
    Ok(())
}
