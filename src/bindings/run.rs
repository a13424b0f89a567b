//! Runs a kernel without the GIL, watching for Ctrl-C, and turns its errors into exceptions.

use std::panic::{AssertUnwindSafe, catch_unwind};

use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

use super::output::{Export, Object, record};
use crate::simd::Level;
use crate::{Context, Error, Result, runtime};

pyo3::create_exception!(nube._nube, NotFiniteError, PyValueError);

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        match error {
            Error::Invalid(_) | Error::Overflow(_) | Error::NoConvergence(_) => {
                PyValueError::new_err(message)
            }
            Error::OutOfMemory(_) => PyMemoryError::new_err(message),
            Error::Interrupted => PyKeyboardInterrupt::new_err(()),
            Error::NotFinite { column, is_nan, .. } => Python::attach(|py| {
                let error = NotFiniteError::new_err(message);
                let value = error.value(py);
                let outcome = value.setattr("column", column).and(value.setattr("is_nan", is_nan));
                outcome.err().unwrap_or(error)
            }),
        }
    }
}

/// Mirrors `nube._base.runtime.Run`.
#[derive(FromPyObject)]
pub struct Run<'py> {
    threads: Option<usize>,
    progress: Bound<'py, PyAny>,
}

impl<'py> Run<'py> {
    pub fn py(&self) -> Python<'py> {
        self.progress.py()
    }

    /// `work` is a rough count of the job's multiply-adds.
    pub fn call<O: Send>(
        &self,
        work: f64,
        job: impl FnOnce(&Context) -> Result<O> + Send,
    ) -> PyResult<O> {
        let (mut job, mut output) = (Some(job), None);
        self.call_once(work, &mut |context| {
            output = job.take().map(|job| job(context)).transpose()?;
            Ok(())
        })?;
        Ok(output.expect("the job has run"))
    }

    /// As [`call`](Self::call), with the result in its Python form.
    pub fn give<O: Export + Send>(
        &self,
        work: f64,
        job: impl FnOnce(&Context) -> Result<O> + Send,
    ) -> Object<'py> {
        self.call(work, job)?.export(self.py())
    }

    /// Not generic, so that it is compiled once for all the kernels.
    fn call_once(
        &self,
        work: f64,
        job: &mut (dyn FnMut(&Context) -> Result<()> + Send),
    ) -> PyResult<()> {
        // Pools are borrowed and returned under the GIL, so no fork can catch their lock held.
        let context = Context::for_work(self.threads, work)?;
        let (progress, mut raised) = (self.progress.as_unbound(), None);
        let watch = || {
            if raised.is_none() {
                raised = Python::try_attach(|py| {
                    py.check_signals().and_then(|()| show(progress.bind(py), &context)).err()
                })
                .flatten();
            }
            if raised.is_some() {
                context.cancel();
            }
        };
        let outcome = self.py().detach(|| {
            catch_unwind(AssertUnwindSafe(|| context.supervise(|| job(&context), watch)))
        });
        raised.map_or(Ok(()), Err)?;
        let panicked = |_| PyRuntimeError::new_err("nube met an internal error; please report it");
        outcome.map_err(panicked)??;
        if let Some(last) = context.progress() {
            context.report(last.stage, last.total, last.total);
        }
        show(&self.progress, &context)
    }
}

fn show(progress: &Bound<PyAny>, context: &Context) -> PyResult<()> {
    if let Some(now) = context.progress().filter(|_| !progress.is_none()) {
        progress.call1((now.stage, now.done, now.total))?;
    }
    Ok(())
}

#[pyfunction]
pub fn simd_levels(py: Python) -> Object {
    let names = Level::available().into_iter().map(Level::name);
    let available = pyo3::types::PyList::new(py, names)?.into_any().unbind();
    record!(py, SimdLevels { in_use: Level::current().name(), available })
}

#[pyfunction]
pub fn default_threads() -> usize {
    runtime::default_threads()
}

#[pyfunction]
pub fn set_thread_limit(threads: usize) {
    runtime::set_thread_limit(threads);
}
