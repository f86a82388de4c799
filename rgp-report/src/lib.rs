//! HTML reports and Perfetto traces of AMD GPU thread traces.
