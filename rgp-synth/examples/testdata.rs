//! Writes the files of `testdata` anew.

use std::{fs, io};

fn main() -> io::Result<()> {
    for (name, bytes) in rgp_synth::testdata_files() {
        let path = rgp_synth::testdata(&name);
        path.parent().map(fs::create_dir_all).transpose()?;
        fs::write(path, &bytes)?;
        println!("{name}: {} bytes", bytes.len());
    }
    Ok(())
}
