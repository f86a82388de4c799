//! Instruction timing: on streams written token by token, on modelled frames, and on real captures.

mod built;
mod by_hand;
mod kernels;
mod profiler;
mod whole;
