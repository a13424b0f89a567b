//! A table's element type, known at run time.
//!
//! Only the loops that read values are compiled for each type. Everything above them is compiled
//! once.

/// Something that exists for float32 or for float64.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Typed<S, D> {
    Single(S),
    Double(D),
}

/// Evaluates the body on the contents of a [`Typed`]. With `map`, the result keeps the variant.
macro_rules! typed {
    (map $value:expr, |$inner:pat_param| $body:expr) => {
        match $value {
            $crate::data::Typed::Single($inner) => $crate::data::Typed::Single($body),
            $crate::data::Typed::Double($inner) => $crate::data::Typed::Double($body),
        }
    };
    ($value:expr, |$inner:pat_param| $body:expr) => {
        match $value {
            $crate::data::Typed::Single($inner) => $body,
            $crate::data::Typed::Double($inner) => $body,
        }
    };
}
pub(crate) use typed;

/// The type that a table's results have.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Precision {
    Float32,
    Float64,
}

impl Precision {
    #[inline(always)]
    pub fn round(self, value: f64) -> f64 {
        if self == Self::Float32 { f64::from(value as f32) } else { value }
    }

    pub fn epsilon(self) -> f64 {
        if self == Self::Float32 { f32::EPSILON.into() } else { f64::EPSILON }
    }
}
