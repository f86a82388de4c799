//! `rgp shaders --extract DIR`

use std::path::Path;

use rgp_analyze::{Capture, units};

use crate::outcome::Failure;
use crate::{output, terminal};

/// Saves each code object as `object-N.elf`, N being the column `object`. Names from the capture never become paths.
pub(super) fn save(capture: &Capture, folder: &Path) -> Result<(), Failure> {
    let objects = &capture.code_objects()?.objects;
    let files = || {
        objects.iter().enumerate().map(|(number, object)| (folder.join(format!("object-{number}.elf")), &object.elf))
    };
    if let Some((path, _)) =
        files().find(|(path, elf)| path.exists() && std::fs::read(path).ok().as_deref() != Some(elf))
    {
        return Err(Failure::new(format!("{}: another file has this name; choose an empty folder", path.display())));
    }
    std::fs::create_dir_all(folder).map_err(|cause| Failure::io(folder.display(), "make the folder", &cause))?;
    files().try_for_each(|(path, elf)| output::write_to(Some(&path), |out| out.write_all(elf)))?;
    terminal::note(&format!("saved {} in {}", units::counted(objects.len() as u64, "code object"), folder.display()));
    Ok(())
}
