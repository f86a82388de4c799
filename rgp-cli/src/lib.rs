//! The rgp command: AMD GPU thread traces as tables.
