//! The native part of `rgpy`.
