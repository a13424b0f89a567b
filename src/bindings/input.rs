//! Borrows NumPy arrays and SciPy matrices as tables, and hands results back without a copy.

use half::f16;
use ndarray::{ArrayView2, Dimension, Ix1, Ix2};
use numpy::{Element, PyArray1, PyArray2, PyReadonlyArray, PyUntypedArrayMethods};
use pyo3::prelude::*;

use super::run::Run;
use crate::{Context, Csr, Real, Result, Table, Weights};

pub type Vector<'py, T = f64> = Given<'py, T, Ix1>;
pub type Grid<'py, T = f64> = Given<'py, T, Ix2>;
pub type NewVector<'py, T = f64> = Bound<'py, PyArray1<T>>;
pub type NewGrid<'py, T = f64> = Bound<'py, PyArray2<T>>;

/// An array argument. One that is not aligned in memory, as after some unpickling, is copied.
pub struct Given<'py, T: Element, D: Dimension>(PyReadonlyArray<'py, T, D>);

impl<'py, T: Element + 'py, D: Dimension + 'py> FromPyObject<'_, 'py> for Given<'py, T, D> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let array: PyReadonlyArray<T, D> = object.extract()?;
        Ok(Self(if array.is_aligned() { array } else { object.call_method0("copy")?.extract()? }))
    }
}

impl<'py, T: Element, D: Dimension> std::ops::Deref for Given<'py, T, D> {
    type Target = PyReadonlyArray<'py, T, D>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

pub enum Arrays<'py, T: Element> {
    Dense(Grid<'py, T>),
    Sparse {
        starts: Vector<'py, i64>,
        indices: Vector<'py, i32>,
        values: Vector<'py, T>,
        columns: usize,
    },
}

/// An array, or a SciPy matrix of compressed sparse rows.
pub enum Matrix<'py> {
    Single(Arrays<'py, f32>),
    Double(Arrays<'py, f64>),
    Half(Grid<'py, f16>),
    Signed(Grid<'py, i8>),
    Unsigned(Grid<'py, u8>),
}

impl<'py> FromPyObject<'_, 'py> for Matrix<'py> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        if let Ok(array) = object.extract() {
            return Ok(Self::Double(Arrays::Dense(array)));
        }
        if let Ok(array) = object.extract() {
            return Ok(Self::Single(Arrays::Dense(array)));
        }
        let narrow = (object.extract().map(Self::Half))
            .or_else(|_| object.extract().map(Self::Signed))
            .or_else(|_| object.extract().map(Self::Unsigned));
        if narrow.is_ok() {
            return narrow;
        }
        let numpy = object.py().import("numpy")?;
        let part = |name: &str, dtype: Option<&str>| {
            numpy.call_method1("require", (object.getattr(name)?, dtype, ("C", "A")))
        };
        let (starts, indices) =
            (part("indptr", Some("int64"))?.extract()?, part("indices", Some("int32"))?.extract()?);
        let (values, (_, columns)) =
            (part("data", None)?, object.getattr("shape")?.extract::<(usize, usize)>()?);
        Ok(match values.extract() {
            Ok(values) => Self::Single(Arrays::Sparse { starts, indices, values, columns }),
            Err(_) => {
                Self::Double(Arrays::Sparse { starts, indices, values: values.extract()?, columns })
            }
        })
    }
}

impl Matrix<'_> {
    pub fn table(&self, run: &Run) -> PyResult<Table<'_>> {
        match self {
            Self::Single(arrays) => arrays.table(run),
            Self::Double(arrays) => arrays.table(run),
            Self::Half(array) => Ok(array.as_array().into()),
            Self::Signed(array) => Ok(array.as_array().into()),
            Self::Unsigned(array) => Ok(array.as_array().into()),
        }
    }
}

impl<T: Real + Element> Arrays<'_, T> {
    fn table<'a>(&'a self, run: &Run) -> PyResult<Table<'a>>
    where
        Table<'a>: From<ArrayView2<'a, T>> + From<Csr<'a, T>>,
    {
        Ok(match self {
            Self::Dense(array) => array.as_array().into(),
            Self::Sparse { starts, indices, values, columns } => {
                let (starts, indices) = (
                    bytemuck::cast_slice(starts.as_slice()?),
                    bytemuck::cast_slice(indices.as_slice()?),
                );
                let (values, columns) = (values.as_slice()?, *columns);
                let check =
                    |context: &Context| Csr::new_on(context, starts, indices, values, columns);
                run.call(indices.len() as f64, check)?.into()
            }
        })
    }
}

pub fn owned(array: &Grid) -> PyResult<ndarray::Array2<f64>> {
    Ok(crate::runtime::buffer::copy(array.as_array())?)
}

/// The values that one pass over the table reads.
pub fn size(table: &Table) -> f64 {
    table.rows() as f64 * (table.row_size() + 8) as f64
}

pub fn weights<'a>(weights: &'a Option<Vector>, table: &Table) -> PyResult<Weights<'a>> {
    Ok(Weights::new(weights.as_ref().map(|weights| weights.as_slice()).transpose()?, table.rows())?)
}

/// Runs a kernel that is generic in the type of its result, at the table's own precision.
macro_rules! in_own_type {
    ($run:expr, $table:expr, $work:expr, |$context:ident| $($kernel:ident)::+ ($($argument:expr),+)) => {
        Ok(match $table.is_single() {
            true => {
                let array = $run.call($work, |$context| $($kernel)::+::<f32>($($argument),+))?;
                array.into_pyarray($run.py()).into_any()
            }
            false => {
                let array = $run.call($work, |$context| $($kernel)::+::<f64>($($argument),+))?;
                array.into_pyarray($run.py()).into_any()
            }
        })
    };
}
pub(super) use in_own_type;

/// The value that `name` stands for.
pub fn named<V: Clone>(argument: &str, name: &str, choices: &[(&str, V)]) -> Result<V> {
    let names = || choices.iter().map(|choice| choice.0).collect::<Vec<_>>();
    let found = choices.iter().find(|choice| choice.0 == name).map(|choice| choice.1.clone());
    found.ok_or_else(|| {
        crate::Error::Invalid(format!("{argument} must be one of {:?}; got {name:?}", names()))
    })
}
