//! Tables of waves, events, occupancy and instruction timing from AMD GPU thread traces.
