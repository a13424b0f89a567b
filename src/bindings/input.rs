//! Borrows NumPy arrays and SciPy matrices as tables.

use half::f16;
use ndarray::{Array2, Dimension, Ix1, Ix2};
use numpy::{Element, PyReadonlyArray, PyUntypedArrayMethods};
use pyo3::prelude::*;

use super::run::Run;
use crate::data::{Typed, typed};
use crate::runtime::buffer;
use crate::{Context, Csr, Error, Real, Result, Table, Weights};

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

/// An array, or a SciPy matrix of compressed sparse rows.
pub enum Matrix<'py> {
    Double(Grid<'py>),
    Single(Grid<'py, f32>),
    Half(Grid<'py, f16>),
    Signed(Grid<'py, i8>),
    Unsigned(Grid<'py, u8>),
    Sparse {
        starts: Vector<'py, i64>,
        indices: Vector<'py, i32>,
        values: Typed<Vector<'py, f32>, Vector<'py>>,
        columns: usize,
    },
}

impl<'py> FromPyObject<'_, 'py> for Matrix<'py> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let dense = (object.extract().map(Self::Double))
            .or_else(|_| object.extract().map(Self::Single))
            .or_else(|_| object.extract().map(Self::Half))
            .or_else(|_| object.extract().map(Self::Signed))
            .or_else(|_| object.extract().map(Self::Unsigned));
        if dense.is_ok() {
            return dense;
        }
        let starts = cast(&object, "indptr", "int64")?;
        let indices = cast(&object, "indices", "int32")?;
        let (_, columns): (usize, usize) = object.getattr("shape")?.extract()?;
        let data: Bound<PyAny> = cast(&object, "data", None::<&str>)?;
        let values =
            data.extract().map(Typed::Single).or_else(|_| data.extract().map(Typed::Double));
        Ok(Self::Sparse { starts, indices, values: values?, columns })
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
        matches!(self, Self::Single(_) | Self::Sparse { values: Typed::Single(_), .. })
    }

    pub fn table(&self, run: &Run) -> PyResult<Table<'_>> {
        Ok(match self {
            Self::Double(array) => array.as_array().into(),
            Self::Single(array) => array.as_array().into(),
            Self::Half(array) => array.as_array().into(),
            Self::Signed(array) => array.as_array().into(),
            Self::Unsigned(array) => array.as_array().into(),
            Self::Sparse { starts, indices, values, columns } => typed!(values, |values| {
                let starts = bytemuck::cast_slice(starts.as_slice()?);
                let indices = bytemuck::cast_slice(indices.as_slice()?);
                let (values, columns) = (values.as_slice()?, *columns);
                let check = |context: &Context| Csr::new(context, starts, indices, values, columns);
                run.call(indices.len() as f64, check)?.into()
            }),
        })
    }
}

/// A record's field.
pub fn field<'py, T: FromPyObjectOwned<'py>>(
    record: &Bound<'py, PyAny>,
    name: &str,
) -> PyResult<T> {
    record.getattr(name)?.extract().map_err(Into::into)
}

/// A copy of a record's vector.
pub fn vector_of<T: Element + Copy>(record: &Bound<PyAny>, name: &str) -> PyResult<Vec<T>> {
    Ok(buffer::collect(field::<Vector<T>>(record, name)?.as_array().iter().copied())?)
}

/// A copy of a record's matrix.
pub fn matrix_of<T: Element + Real>(record: &Bound<PyAny>, name: &str) -> PyResult<Array2<T>> {
    Ok(buffer::copy(field::<Grid<T>>(record, name)?.as_array())?)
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
    let Some((_, value)) = choices.iter().find(|choice| choice.0 == name) else {
        let names = Vec::from_iter(choices.iter().map(|choice| choice.0));
        return Err(Error::Invalid(format!("{argument} must be one of {names:?}; got {name:?}")));
    };
    Ok(value.clone())
}
