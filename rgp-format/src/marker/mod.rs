//! The markers that drivers write into the trace.
