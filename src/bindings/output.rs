//! Hands results to Python without a copy.

use ndarray::Array2;
use numpy::{Element, IntoPyArray};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

pub type Object<'py> = PyResult<Bound<'py, PyAny>>;

/// A result that has a form in Python. Vectors and matrices become NumPy's arrays.
pub trait Export {
    fn export(self, py: Python) -> Object;
}

impl<T: Element> Export for Vec<T> {
    fn export(self, py: Python) -> Object {
        Ok(self.into_pyarray(py).into_any())
    }
}

impl<T: Element> Export for Array2<T> {
    fn export(self, py: Python) -> Object {
        Ok(self.into_pyarray(py).into_any())
    }
}

impl<T: Export> Export for Option<T> {
    fn export(self, py: Python) -> Object {
        self.map_or_else(|| Ok(py.None().into_bound(py)), |value| value.export(py))
    }
}

macro_rules! as_it_is {
    ($($type:ty),+) => {$(
        impl Export for $type {
            fn export(self, py: Python) -> Object {
                self.into_bound_py_any(py)
            }
        }
    )+};
}
as_it_is!(bool, usize, u64, u128, f64, &str, Py<PyAny>);

/// Builds the class of this name in `nube._kernels.records`, with the syntax of a struct.
macro_rules! record {
    ($py:expr, $class:ident { $($field:ident $(: $value:expr)?),+ $(,)? }) => {{
        let fields = pyo3::types::PyDict::new($py);
        $(
            let value = $crate::bindings::output::record!(@value $field $($value)?);
            fields.set_item(stringify!($field), $crate::bindings::output::Export::export(value, $py)?)?;
        )+
        $py.import("nube._kernels.records")?.call_method(stringify!($class), (), Some(&fields))
    }};
    (@value $field:ident) => { $field };
    (@value $field:ident $value:expr) => { $value };
}
pub(super) use record;

/// Exports a struct as the class of the given name, with the same fields.
macro_rules! exported {
    ($type:ty as $class:ident { $($field:ident),+ }) => {
        impl $crate::bindings::output::Export for $type {
            fn export(self, py: Python) -> $crate::bindings::output::Object {
                $crate::bindings::output::record!(py, $class { $($field: self.$field),+ })
            }
        }
    };
}
pub(super) use exported;

/// Evaluates the body with the type `$type` set to that of the table's results.
macro_rules! in_own_type {
    ($table:expr, |$type:ident| $body:expr) => {
        if $table.is_single() {
            type $type = f32;
            $body
        } else {
            type $type = f64;
            $body
        }
    };
}
pub(super) use in_own_type;
