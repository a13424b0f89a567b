//! Borrows NumPy arrays and SciPy matrices as tables.

use half::f16;
use ndarray::{Array2, ArrayView2, Dimension, Ix1, Ix2};
use numpy::{Element, PyReadonlyArray, PyUntypedArrayMethods};
use pyo3::prelude::*;

use super::run::Run;
use crate::runtime::buffer;
use crate::{Context, Csr, Real, Result, Table, Weights};

pub type Vector<'py, T = f64> = Given<'py, T, Ix1>;
pub type Grid<'py, T = f64> = Given<'py, T, Ix2>;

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
        let (starts, indices) =
            (cast(&object, "indptr", "int64")?, cast(&object, "indices", "int32")?);
        let (_, columns): (usize, usize) = object.getattr("shape")?.extract()?;
        let values: Bound<PyAny> = cast(&object, "data", None::<&str>)?;
        Ok(match values.extract() {
            Ok(values) => Self::Single(Arrays::Sparse { starts, indices, values, columns }),
            Err(_) => {
                Self::Double(Arrays::Sparse { starts, indices, values: values.extract()?, columns })
            }
        })
    }
}

/// An attribute as a contiguous array of this type, which is copied only if it has to be.
pub fn cast<'py, T: FromPyObjectOwned<'py>>(
    object: &Bound<'py, PyAny>,
    name: &str,
    dtype: impl IntoPyObject<'py>,
) -> PyResult<T> {
    let arguments = (object.getattr(name)?, dtype, ("C", "A"));
    object.py().import("numpy")?.call_method1("require", arguments)?.extract().map_err(Into::into)
}

impl Matrix<'_> {
    pub fn is_single(&self) -> bool {
        matches!(self, Self::Single(_))
    }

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
                let starts = bytemuck::cast_slice(starts.as_slice()?);
                let indices = bytemuck::cast_slice(indices.as_slice()?);
                let (values, columns) = (values.as_slice()?, *columns);
                let check =
                    |context: &Context| Csr::new_on(context, starts, indices, values, columns);
                run.call(indices.len() as f64, check)?.into()
            }
        })
    }
}

/// A copy of a record's vector.
pub fn vector_of<T: Element + Copy>(record: &Bound<PyAny>, name: &str) -> PyResult<Vec<T>> {
    Ok(buffer::collect(record.getattr(name)?.extract::<Vector<T>>()?.as_array().iter().copied())?)
}

/// A copy of a record's matrix.
pub fn matrix_of<T: Element + Real>(record: &Bound<PyAny>, name: &str) -> PyResult<Array2<T>> {
    Ok(buffer::copy(record.getattr(name)?.extract::<Grid<T>>()?.as_array())?)
}

/// The values that one pass over the table reads.
pub fn size(table: &Table) -> f64 {
    table.rows() as f64 * (table.row_size() + 8) as f64
}

pub fn weights<'a>(weights: &'a Option<Vector>, table: &Table) -> PyResult<Weights<'a>> {
    Ok(Weights::new(weights.as_ref().map(|weights| weights.as_slice()).transpose()?, table.rows())?)
}

/// The value that `name` stands for.
pub fn named<V: Clone>(argument: &str, name: &str, choices: &[(&str, V)]) -> Result<V> {
    let names = || choices.iter().map(|choice| choice.0).collect::<Vec<_>>();
    let found = choices.iter().find(|choice| choice.0 == name).map(|choice| choice.1.clone());
    found.ok_or_else(|| {
        crate::Error::Invalid(format!("{argument} must be one of {:?}; got {name:?}", names()))
    })
}
