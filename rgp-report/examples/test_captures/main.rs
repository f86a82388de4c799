//! Writes the synthetic captures that `scripts/test-web` needs into a folder.

mod comparisons;
mod singles;

use std::error::Error;
use std::fs;
use std::path::PathBuf;

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("usage: test_captures FOLDER")?);
    for (name, capture) in singles::all().into_iter().chain(comparisons::all()) {
        let path = folder.join(name).with_extension("rgp");
        fs::create_dir_all(path.parent().unwrap_or(&folder))?;
        fs::write(path, capture.legacy())?;
    }
    Ok(())
}
