//! Takes GPU captures and finds what prevents them.
