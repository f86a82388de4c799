//! Machine instructions: lengths, categories and names.
