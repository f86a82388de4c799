use std::fs::{self, File};
use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use rgp_format::container::{ContainerErrorKind, Source};
use tempfile::NamedTempFile;

use crate::build::{Legacy, tokens};

const STREAM_BYTES: usize = 5 << 20;

fn mapped() -> (NamedTempFile, Source) {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(&Legacy::mesa(12).stream(0, &tokens(STREAM_BYTES)).0).unwrap();
    let source = Source::open(file.path()).unwrap();
    assert_eq!(source.check_unchanged(), Ok(()));
    (file, source)
}

#[test]
fn a_file_that_shrinks_reads_as_zeros_and_is_reported() {
    let (file, source) = mapped();
    let stream = source.profile().unwrap().streams.remove(0);
    file.as_file().set_len(0).unwrap();
    assert_eq!((stream.bytes[STREAM_BYTES - 1], stream.bytes[0]), (0, 0));
    assert_eq!(source.profile().unwrap_err().kind(), ContainerErrorKind::Changed);
    // The flag outlasts the file.
    drop(file);
    assert_eq!(source.check_unchanged().unwrap_err().kind(), ContainerErrorKind::Changed);
}

#[test]
fn a_file_that_grows_has_changed_and_one_that_is_replaced_has_not() {
    let (mut file, source) = mapped();
    file.write_all(b"more").unwrap();
    assert_eq!(source.check_unchanged().unwrap_err().kind(), ContainerErrorKind::Changed);
    let (file, source) = mapped();
    fs::remove_file(file.path()).unwrap();
    fs::write(file.path(), b"another").unwrap();
    assert_eq!(source.check_unchanged(), Ok(()));
}

#[test]
#[allow(unsafe_code)]
fn a_fault_in_someone_elses_mapping_still_ends_the_process() {
    const CHILD: &str = "RGP_TEST_FOREIGN_FAULT";
    if let Some(path) = std::env::var_os(CHILD) {
        let _guarded = Source::open(&path).unwrap();
        let file = File::options().read(true).write(true).open(path).unwrap();
        // SAFETY: the read below is meant to fault, in a process of its own that leaves no core file.
        let map = unsafe {
            libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
            memmap2::Mmap::map(&file).unwrap()
        };
        file.set_len(0).unwrap();
        std::process::exit(map[STREAM_BYTES].into());
    }
    let (file, _) = mapped();
    let mut child = Command::new(std::env::current_exe().unwrap());
    let output = child.arg("someone_elses_mapping").env(CHILD, file.path()).output().unwrap();
    assert_eq!(output.status.signal(), Some(libc::SIGBUS));
}

#[test]
fn a_named_pipe_is_read_to_its_end() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("pipe");
    assert!(Command::new("mkfifo").arg(&path).status().unwrap().success());
    std::thread::scope(|scope| {
        scope.spawn(|| fs::write(&path, Legacy::whole().0).unwrap());
        assert_eq!(Source::open(&path).unwrap().profile().unwrap().streams.len(), 2);
    });
}
