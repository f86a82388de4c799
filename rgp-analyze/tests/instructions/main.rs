//! Instruction timing: on streams written token by token, on modelled frames, and on real captures.

mod by_hand;
mod profiler;
mod whole;
