//! Code objects: ELF files, their metadata, and where they were loaded.
