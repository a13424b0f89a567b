//! Borrows NumPy arrays and SciPy matrices as tables, and hands results back without a copy.

use ndarray::{Array, Dimension, Ix1, Ix2};
use numpy::{Element, IntoPyArray, PyArray1, PyArray2, PyReadonlyArray, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::{Csr, Real, Result, Table, Weights};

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

pub enum Typed<'py, T: Element> {
    Dense(Grid<'py, T>),
    Sparse {
        starts: Vector<'py, i64>,
        indices: Vector<'py, i32>,
        values: Vector<'py, T>,
        columns: usize,
    },
}

pub enum Matrix<'py> {
    Single(Typed<'py, f32>),
    Double(Typed<'py, f64>),
}

/// Evaluates the body with `$table` bound to the matrix as a table of its own type.
macro_rules! with_table {
    ($matrix:expr, |$table:ident| $body:expr) => {
        match &$matrix {
            $crate::bindings::input::Matrix::Single(typed) => {
                let $table = &typed.table()?;
                $body
            }
            $crate::bindings::input::Matrix::Double(typed) => {
                let $table = &typed.table()?;
                $body
            }
        }
    };
}
pub(super) use with_table;

impl<'py> FromPyObject<'_, 'py> for Matrix<'py> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        if let Ok(array) = object.extract() {
            return Ok(Self::Double(Typed::Dense(array)));
        }
        if let Ok(array) = object.extract() {
            return Ok(Self::Single(Typed::Dense(array)));
        }
        let numpy = object.py().import("numpy")?;
        let part = |name: &str, dtype: Option<&str>| {
            numpy.call_method1("require", (object.getattr(name)?, dtype, "CA"))
        };
        let (starts, indices) =
            (part("indptr", Some("int64"))?.extract()?, part("indices", Some("int32"))?.extract()?);
        let (values, (_, columns)) =
            (part("data", None)?, object.getattr("shape")?.extract::<(usize, usize)>()?);
        Ok(match values.extract() {
            Ok(values) => Self::Single(Typed::Sparse { starts, indices, values, columns }),
            Err(_) => {
                Self::Double(Typed::Sparse { starts, indices, values: values.extract()?, columns })
            }
        })
    }
}

impl<T: Real + Element> Typed<'_, T> {
    pub fn table(&self) -> PyResult<Table<'_, T>> {
        Ok(match self {
            Self::Dense(array) => array.as_array().into(),
            Self::Sparse { starts, indices, values, columns } => {
                let (starts, indices) = (
                    bytemuck::cast_slice(starts.as_slice()?),
                    bytemuck::cast_slice(indices.as_slice()?),
                );
                Csr::new(starts, indices, values.as_slice()?, *columns)?.into()
            }
        })
    }
}

pub fn owned(array: &Grid) -> PyResult<ndarray::Array2<f64>> {
    Ok(crate::linalg::buffer::copy(array.as_array())?)
}

/// The values that one pass over the table reads.
pub fn size<T: Real>(table: &Table<T>) -> f64 {
    table.rows() as f64 * (table.row_size() + 8) as f64
}

pub fn weights<'a, T: Real>(
    weights: &'a Option<Vector>,
    table: &Table<T>,
) -> PyResult<Weights<'a>> {
    Ok(Weights::new(weights.as_ref().map(|weights| weights.as_slice()).transpose()?, table.rows())?)
}

/// An array whose type depends on the table's.
pub fn either<'py, T: Element, D: Dimension>(
    py: Python<'py>,
    array: Array<T, D>,
) -> Bound<'py, PyAny> {
    array.into_pyarray(py).into_any()
}

/// The value that `name` stands for.
pub fn named<V: Clone>(argument: &str, name: &str, choices: &[(&str, V)]) -> Result<V> {
    let names = || choices.iter().map(|choice| choice.0).collect::<Vec<_>>();
    let found = choices.iter().find(|choice| choice.0 == name).map(|choice| choice.1.clone());
    found.ok_or_else(|| {
        crate::Error::Invalid(format!("{argument} must be one of {:?}; got {name:?}", names()))
    })
}
