//! Suites and histories, as a nightly job has them.

mod history;
mod job;
mod suites;

use std::path::{Path, PathBuf};
use std::process::Command;

use rgp_synth::marker::sync;
use rgp_synth::{Driver, Frame, Gfx, Op, Pipeline, Queue, Shader, Work};
use serde_json::Value;

/// One dispatch of a benchmark.
#[derive(Clone)]
struct KernelLaunch {
    name: String,
    vgprs: u32,
    groups: u32,
    effort: f64,
}

/// The two kernels of a benchmark.
fn benchmark(name: &str) -> Vec<KernelLaunch> {
    let launch = |suffix| KernelLaunch { name: format!("{name}_{suffix}"), vgprs: 24, groups: 48, effort: 1.0 };
    vec![launch("prepare"), launch("main")]
}

/// The same, with a second kernel that needs more registers.
fn regressed(name: &str) -> Vec<KernelLaunch> {
    let mut launches = benchmark(name);
    launches[1].vgprs = 104;
    launches
}

/// The same, with a second kernel that takes so many times as long for no reason that a trace shows.
fn slowed(name: &str, effort: f64) -> Vec<KernelLaunch> {
    let mut launches = benchmark(name);
    launches[1].effort = effort;
    launches
}

/// A job's working folder.
struct JobFolder {
    folder: tempfile::TempDir,
    seed: u64,
}

struct Finished {
    status: i32,
    out: String,
    errors: String,
}

impl Finished {
    /// These columns of the JSON rows that show a change, as text and without repeats.
    fn changes(&self, columns: &[&str]) -> Vec<String> {
        let rows: Vec<Value> = serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("{}", self.errors));
        let cell = |value: &Value| value.as_str().map_or(value.to_string(), String::from);
        let rows = rows.iter().filter(|row| row["verdict"] != "same" && row["verdict"] != "unsure");
        let mut changes: Vec<_> =
            rows.map(|row| columns.iter().map(|column| cell(&row[column])).collect::<Vec<_>>().join(" ")).collect();
        changes.sort();
        changes.dedup();
        changes
    }

    #[track_caller]
    fn says(self, status: i32, text: &str) -> Self {
        let all = format!("{}{}", self.out, self.errors);
        assert!(self.status == status && all.contains(text), "status {}: {all}", self.status);
        self
    }
}

impl JobFolder {
    fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), seed: 0 }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Writes a modelled capture, with noise of its own.
    fn capture(&mut self, name: &str, launches: &[KernelLaunch]) {
        let mut frame = Frame::new(Gfx::Gfx11);
        self.seed += 1;
        frame.seed = self.seed;
        frame.driver = Driver::Pal;
        frame.noise = 0.005;
        frame.instruction_engines = 0;
        // Few slots make many rounds of waves, in which their own noise evens out.
        frame.gpu.engines = 1;
        frame.gpu.arrays = 1;
        frame.gpu.units = 1;
        let mut pipelines = std::collections::HashMap::new();
        for launch in launches {
            let work = launch.name.bytes().map(u32::from).sum::<u32>() % 31 + 1;
            let shader =
                Shader::new([Op::Load(8_000), Op::Wait, Op::Valu(work)]).vgprs(launch.vgprs).workgroup([256, 1, 1]);
            pipelines.entry(&launch.name).or_insert_with(|| frame.pipeline(Pipeline::compute(&launch.name, shader)));
        }
        frame.submit(Queue::Graphics, |commands| {
            for launch in launches {
                commands.run(Work::dispatch(pipelines[&launch.name], [launch.groups, 1, 1]).effort(launch.effort));
                commands.barrier(sync::WAIT_CS);
            }
        });
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), frame.run().0.legacy()).unwrap();
    }

    /// Four captures, with their number in place of the `#` in `pattern`.
    fn repeats(&mut self, pattern: &str, launches: &[KernelLaunch]) {
        for run in 1..=4 {
            self.capture(&pattern.replace('#', &run.to_string()), launches);
        }
    }

    fn rgp(&self, line: &str) -> Finished {
        let mut command = Command::new(env!("CARGO_BIN_EXE_rgp"));
        command.args(shlex::split(line).unwrap()).current_dir(&self.folder).env("COLUMNS", "140");
        // The folder may lie in some other repository.
        let output = command.env("GIT_CEILING_DIRECTORIES", self.folder.path().parent().unwrap()).output().unwrap();
        let [out, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Finished { status: output.status.code().unwrap(), out, errors }
    }

    /// Makes a repository in which all commits have one date, and gives their short hashes, oldest first.
    fn repository(&self, name: &str, commits: usize) -> Vec<String> {
        std::fs::create_dir_all(self.path(name)).unwrap();
        git(&self.path(name), "init --quiet");
        for number in 0..commits {
            git(&self.path(name), &format!("commit --quiet --allow-empty --message {number}"));
        }
        git(&self.path(name), "log --reverse --format=%h").lines().map(String::from).collect()
    }
}

fn git(folder: &Path, line: &str) -> String {
    let mut command = Command::new("git");
    command.args(["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]);
    command.envs(["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"].map(|name| (name, "2026-03-01T00:00:00Z")));
    let output = command.args(line.split(' ')).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "git {line}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
