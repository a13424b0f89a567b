//! Run-time choice of the instruction set, which `NUBE_SIMD` can cap.

use std::sync::OnceLock;

use super::isa::*;
use crate::Result;
use crate::error::ensure;

/// Level names from narrowest to widest.
const NAMES: [&str; 4] = ["scalar", "neon", "avx2", "avx512"];

#[derive(Clone, Copy)]
pub enum Level {
    Scalar(Scalar),
    #[cfg(target_arch = "aarch64")]
    Neon(Neon),
    #[cfg(target_arch = "x86_64")]
    Avx2(V3),
    #[cfg(all(target_arch = "x86_64", feature = "avx512"))]
    Avx512(V4),
}

impl Level {
    /// The levels of this processor, narrowest first.
    pub fn available() -> Vec<Self> {
        let mut levels = vec![Self::Scalar(Scalar)];
        #[cfg(target_arch = "aarch64")]
        levels.extend(Neon::try_new().map(Self::Neon));
        #[cfg(target_arch = "x86_64")]
        levels.extend(V3::try_new().map(Self::Avx2));
        #[cfg(all(target_arch = "x86_64", feature = "avx512"))]
        levels.extend(V4::try_new().map(Self::Avx512));
        levels
    }

    /// The widest level that `NUBE_SIMD` allows, or an error if the variable names none.
    pub fn allowed() -> Result<Self> {
        let cap = std::env::var("NUBE_SIMD").unwrap_or_default().to_lowercase();
        let rank = NAMES.iter().position(|&name| name == cap);
        ensure!(cap.is_empty() || rank.is_some(), "NUBE_SIMD is {cap:?}; use one of {NAMES:?}");
        let fits = |level: &Self| rank.is_none_or(|rank| level.rank() <= rank);
        Ok(Self::available().into_iter().rfind(fits).unwrap_or(Self::Scalar(Scalar)))
    }

    /// The level in use, fixed for the life of the process.
    #[inline]
    pub fn current() -> Self {
        static CURRENT: OnceLock<Level> = OnceLock::new();
        *CURRENT.get_or_init(|| Self::allowed().unwrap_or(Self::Scalar(Scalar)))
    }

    pub fn name(self) -> &'static str {
        NAMES[self.rank()]
    }

    fn rank(self) -> usize {
        match self {
            Self::Scalar(_) => 0,
            #[cfg(target_arch = "aarch64")]
            Self::Neon(_) => 1,
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => 2,
            #[cfg(all(target_arch = "x86_64", feature = "avx512"))]
            Self::Avx512(_) => 3,
        }
    }
}
