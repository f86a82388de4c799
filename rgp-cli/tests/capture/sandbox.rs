//! A folder in which to run the command, with stand-ins for programs and drivers.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::thread::sleep;
use std::time::{Duration, Instant};

use rgp_synth::{Capture, Gfx, Place, StreamBuilder};
use tempfile::TempDir;

use crate::machine::Machine;

/// What a stand-in for a program on RADV can call. `save N [FILE]` writes `wN.rgp` as Mesa does: to a name of the
/// second, announced before it is closed.
const DRIVER: &str = r#"
FILE=/tmp/${NAME}_2026.01.02_03.04.05.rgp
armed() { echo "radv: Thread trace support is enabled (initial buffer size: 32 MiB)." >&2; }
announce() { echo "RGP capture saved to '$1'" >&2; }
save() { { head -c 100 "w$1.rgp"; announce "${2:-$FILE}"; tail -c +101 "w$1.rgp"; } > "${2:-$FILE}"; }
apart() { save "$1" "/tmp/${NAME}_2026.01.02_03.05.0$1$2.rgp"; }
await() { i=0; until [ -e "$1" ] || [ $((i += 1)) -gt 3000 ]; do sleep 0.01; done; }
"#;

/// A capture of one wave that lasts `microseconds`.
pub(crate) fn wave(microseconds: u64) -> Capture {
    let mut stream = StreamBuilder::gfx11();
    stream.realtime(1000).wave_start(Place::slot(0)).wait(microseconds * 2000).wave_end(Place::slot(0));
    Capture::new(Gfx::Gfx11, [stream.realtime(1000 + microseconds * 100).finish()])
}

pub(crate) struct Sandbox {
    folder: TempDir,
    /// The stand-in's process name, which no other test has.
    pub name: String,
    pub machine: Machine,
}

impl Sandbox {
    /// Has the captures `w1.rgp` to `w9.rgp`, and runs on a healthy machine with an AMD GPU.
    pub(crate) fn new() -> Self {
        Self::on(Machine::healthy())
    }

    pub(crate) fn on(machine: Machine) -> Self {
        let folder = tempfile::Builder::new().prefix("standin").tempdir().unwrap();
        let name = folder.path().file_name().unwrap().to_str().unwrap().to_owned();
        let sandbox = Self { folder, name, machine };
        for n in 1..=9 {
            fs::write(sandbox.path(format!("w{n}.rgp")), wave(n).legacy()).unwrap();
        }
        sandbox
    }

    pub(crate) fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The names in a folder, sorted.
    pub(crate) fn list(&self, folder: impl AsRef<Path>) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().to_string_lossy().into_owned()).collect();
        names.sort();
        names
    }

    /// Puts a stand-in on `PATH`. A shell writes it, as a file that this process had open could be busy in a fork.
    pub(crate) fn install(&self, name: &str, script: &str) {
        let path = self.path(name);
        let text = format!("#!/bin/sh\n{DRIVER}\n{script}\n");
        assert!(
            Command::new("sh")
                .args(["-c", r#"printf %s "$1" > "$0""#])
                .arg(&path)
                .arg(text)
                .status()
                .unwrap()
                .success()
        );
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// `rgp` with these words, in a clean environment whose `PATH` has the stand-ins first.
    pub(crate) fn rgp(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_rgp"));
        command.current_dir(&self.folder).env_clear().env("NAME", &self.name);
        command.env("PATH", format!("{}:/usr/bin:/bin", self.folder.path().display()));
        let mut words = words.split_whitespace();
        let subcommand = words.next().unwrap();
        command.arg(subcommand);
        if matches!(subcommand, "capture" | "doctor") {
            command.arg("--root").arg(self.machine.root());
        }
        command.args(words);
        command
    }

    /// `rgp capture` around a stand-in that runs the script.
    pub(crate) fn capturing(&self, options: &str, script: &str) -> Command {
        self.install("app", script);
        self.rgp(&format!("capture --output out {options} -- app"))
    }

    pub(crate) fn capture(&self, options: &str, script: &str) -> Done {
        run(&mut self.capturing(options, script))
    }

    /// The stand-in's files in `/tmp`.
    pub(crate) fn left_in_tmp(&self) -> Vec<PathBuf> {
        let names = self.list("/tmp").into_iter().filter(|name| name.starts_with(&format!("{}_", self.name)));
        names.map(|name| Path::new("/tmp").join(name)).collect()
    }

    /// Checks that a collected file is the one that the stand-in wrote as `wN.rgp`.
    pub(crate) fn assert_holds(&self, file: impl AsRef<Path>, n: u64) {
        assert!(fs::read(self.path(&file)).unwrap() == wave(n).legacy(), "{} is not w{n}", file.as_ref().display());
    }

    /// How many captures a run's marker says were lost.
    pub(crate) fn lost(&self, run: &str) -> usize {
        let marker = fs::read_to_string(self.path(run).join("INCOMPLETE.txt")).unwrap_or_default();
        marker.lines().filter_map(|line| line.split_once(" lost ")?.0.parse::<usize>().ok()).sum()
    }

    pub(crate) fn await_file(&self, name: &str) {
        let began = Instant::now();
        while !self.path(name).exists() {
            assert!(began.elapsed() < Duration::from_secs(60), "{name} never appeared");
            sleep(Duration::from_millis(10));
        }
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        for file in self.left_in_tmp() {
            fs::remove_file(file).ok();
        }
    }
}

pub(crate) struct Done(pub Output);

pub(crate) fn run(command: &mut Command) -> Done {
    Done(command.output().unwrap())
}

impl Done {
    pub(crate) fn stdout(&self) -> String {
        String::from_utf8_lossy(&self.0.stdout).into_owned()
    }

    /// Both streams, with the breaks of wrapped lines undone.
    pub(crate) fn text(&self) -> String {
        let all = self.stdout() + &String::from_utf8_lossy(&self.0.stderr);
        all.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    #[track_caller]
    pub(crate) fn exits(&self, status: i32) -> &Self {
        assert_eq!(self.0.status.code(), Some(status), "{}", self.text());
        self
    }

    #[track_caller]
    pub(crate) fn says(&self, text: &str) -> &Self {
        assert!(self.text().contains(text), "no {text:?} in: {}", self.text());
        self
    }

    #[track_caller]
    pub(crate) fn never_says(&self, text: &str) -> &Self {
        assert!(!self.text().contains(text), "{text:?} in: {}", self.text());
        self
    }
}
