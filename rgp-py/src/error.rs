//! Errors as the exceptions of `rgpy._errors`.

use pyo3::exceptions::PyBaseException;
use pyo3::import_exception;
use pyo3::prelude::*;
use rgp_analyze::{Error, ErrorKind};

import_exception!(rgpy._errors, NotFoundError);
import_exception!(rgpy._errors, FileError);
import_exception!(rgpy._errors, FormatError);
import_exception!(rgpy._errors, LimitError);
import_exception!(rgpy._errors, IncompleteError);
import_exception!(rgpy._errors, UsageError);

pub(crate) fn exception(error: Error) -> PyErr {
    let message = error.to_string();
    match error.kind() {
        ErrorKind::NotFound => NotFoundError::new_err(message),
        ErrorKind::Io | ErrorKind::Changed | ErrorKind::Interrupted => FileError::new_err(message),
        ErrorKind::Limit => LimitError::new_err(message),
        ErrorKind::Incomplete => IncompleteError::new_err(message),
        ErrorKind::Usage => UsageError::new_err(message),
        _ => FormatError::new_err(message),
    }
}

/// A file that was passed over, and why.
pub(crate) type PythonFailure = (String, Py<PyBaseException>);

pub(crate) fn failure(py: Python<'_>, name: String, error: Error) -> PythonFailure {
    (name, exception(error).into_value(py))
}
