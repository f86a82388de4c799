//! Captures from Mesa's drivers, which are steered by variables and report on stderr.

mod collector;
mod holders;
mod intel;
mod ledger;
mod series;
mod stderr;
mod variables;

use std::path::{self, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;

use self::collector::Collector;
use self::intel::Measure;
use self::ledger::Verdict;
use self::variables::Variables;
use crate::doctor::software::{no_per_submit, tmp};
use crate::error::refuse;
use crate::finding::shell_word;
use crate::folder::RunFolder;
use crate::messages::{Event, Heard, needs_presents, never_armed};
use crate::process::{self, Ending};
use crate::recorder::Route;
use crate::signals::Signals;
use crate::system::{Vendor, Version, VulkanKind};
use crate::{Driver, Error, Finding, Plan, Severity, System, Trigger};

/// Mesa writes its captures here, whatever `TMPDIR` says.
const TMP: &str = "/tmp";

pub(crate) struct Mesa {
    plan: Plan,
    system: System,
    /// The release of the installed RADV, which need not be the one that the program loads.
    radv: Option<Version>,
    variables: Variables,
    /// The options of `INTEL_MEASURE`, if an Intel GPU may run the program.
    intel: Option<Vec<String>>,
}

/// What a run's output showed.
#[derive(Default)]
struct Evidence {
    heard: Heard,
    rows_dropped: bool,
    lingered: bool,
    /// Captures that appeared in `/tmp` without the program's stderr naming them.
    unannounced: Vec<PathBuf>,
}

impl Mesa {
    pub(crate) fn new(mut plan: Plan, system: System, notes: &mut Vec<Finding>) -> Result<Self, Error> {
        match &mut plan.trigger {
            Some(Trigger::Dispatches { .. }) => {
                return refuse("--dispatches is for AMD's own drivers (--driver amd); Mesa captures every submission");
            }
            Some(Trigger::File(file)) => {
                // The program may change its folder, and radeonsi takes a name that starts with a digit for a frame.
                *file = path::absolute(&file).map_err(Error::io("find", &file))?;
                if file.symlink_metadata().is_ok() {
                    return refuse(format!(
                        "the trigger file {} exists and would be deleted; name a new one",
                        file.display()
                    ));
                }
                let message = format!("`touch {}` captures the next frame.", shell_word(&file.to_string_lossy()));
                notes.push(Finding::info("trigger", message));
            }
            Some(Trigger::Key) => {
                notes.push(Finding::info("trigger", "F1 in the program's X11 window captures the next frame."))
            }
            _ => {}
        }
        // The program chooses its GPU, so both makers' drivers are told unless the machine has only one maker's.
        let has = |vendor| system.gpus_of(vendor).next().is_some();
        let only_intel = plan.driver.map_or(has(Vendor::Intel) && !has(Vendor::Amd), |driver| driver == Driver::Intel);
        let intel = match intel::options(&plan, &system) {
            options if only_intel => Some(options?),
            options => options.ok().filter(|_| plan.driver.is_none() && (has(Vendor::Intel) || !has(Vendor::Amd))),
        };
        let radv = system.vulkan(VulkanKind::Radv).and_then(|driver| driver.mesa());
        let variables = match plan.driver {
            Some(Driver::Intel) => Variables::new(),
            Some(Driver::Radeonsi) => variables::radeonsi(&plan, &system)?,
            _ => variables::radv(&plan, &system, radv, notes)?,
        };
        notes.extend(tmp(&system).filter(|finding| finding.severity > Severity::Info));
        Ok(Self { plan, system, radv, variables, intel })
    }

    fn per_submit(&self) -> bool {
        self.plan.trigger.is_none() && self.plan.driver != Some(Driver::Radeonsi)
    }

    fn command(&self) -> Command {
        let mut command = process::command(&self.plan.program).expect("only a remote plan has no program");
        for (name, value) in &self.variables {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command.stderr(Stdio::piped());
        command
    }

    /// Runs the program, with a thread each for its stderr, for the changes in `/tmp`, and for the slow work of
    /// checking and copying files, so that none of them waits for another.
    fn trace(
        &self,
        folder: &mut RunFolder,
        signals: &mut Signals,
        mut measure: Option<&mut Measure>,
    ) -> Result<(Ending, Evidence), Error> {
        let (verdicts, to_keep) = mpsc::channel();
        let collector =
            Collector::new(TMP, self.per_submit(), verdicts).map_err(Error::io("collect captures in", TMP))?;
        let mut command = self.command();
        command.envs(measure.as_deref().map(Measure::variable));
        let mut child = process::start_program(&mut command)?;
        collector.follow(child.id());

        let mut evidence = Evidence::default();
        let ending = thread::scope(|scope| {
            scope.spawn(|| collector.watch());
            scope.spawn(|| {
                to_keep.into_iter().for_each(|verdict| match verdict {
                    Verdict::Keep(file, slot) => folder.keep_trace(&file, slot),
                    Verdict::Lost(numbers, loss) => folder.lose(numbers, loss),
                });
            });
            let each_line = |line: &str| {
                let event = evidence.heard.hear(line);
                evidence.rows_dropped |= event == Some(Event::RowsDropped);
                event.map(|event| collector.hear(event)).is_some()
            };
            let tick = || measure.iter_mut().for_each(|measure| measure.tick(self.plan.trigger.as_ref()));
            let ended = stderr::pass_through(&mut child, signals, each_line, tick);
            evidence.unannounced = collector.finish(ended.as_ref().is_ok_and(|(ending, _)| ending.status != 0));
            ended.map(|(ending, lingered)| {
                evidence.lingered = lingered;
                ending
            })
        })?;
        Ok((ending, evidence))
    }

    /// Why there is no capture, where no message of the driver says so.
    fn silence(&self, heard: &Heard, ending: Ending) -> Finding {
        let old = self.radv.and_then(no_per_submit).filter(|_| self.per_submit());
        let intel = self.plan.driver == Some(Driver::Intel) || self.intel.is_some() && !self.system.gpus.is_empty();
        if ending.status != 0 {
            let message = format!("The program ended with status {} before anything was captured.", ending.status);
            Finding::error("program-failed", message).remedy("See its output above, and check that it runs by itself.")
        } else if !heard.armed && intel {
            intel::never_measured()
        } else if let Some(old) = old {
            Finding { severity: Severity::Error, ..old }
        } else if !heard.armed && self.plan.driver != Some(Driver::Radeonsi) {
            never_armed(Severity::Error)
        } else if !self.per_submit() {
            needs_presents(Severity::Error)
        } else {
            let message = "Tracing was on, but the driver saved nothing. The program submitted no graphics or compute \
                           work to that GPU, or it loads a Mesa before 25.0, or it cannot create files in /tmp.";
            Finding::error("nothing-submitted", message)
                .remedy("`rgp doctor` checks Mesa and /tmp. Before Mesa 25.0 use --frame N.")
        }
    }
}

impl Route for Mesa {
    fn run(&self, folder: &mut RunFolder, signals: &mut Signals) -> Result<(Ending, Vec<Finding>), Error> {
        let measure = self.intel.as_ref().map(|options| Measure::new(options, self.plan.trigger.as_ref()));
        let mut measure = measure.transpose().map_err(Error::io("write in", TMP))?;
        let (ending, mut evidence) = self.trace(folder, signals, measure.as_mut())?;
        let remark = measure.and_then(|measure| measure.collect(folder, &mut evidence));

        let mut findings = evidence.heard.findings(&self.system);
        findings.extend(remark);
        if folder.is_empty() && findings.iter().all(|finding| finding.severity < Severity::Error) {
            findings.push(self.silence(&evidence.heard, ending));
        } else if !self.per_submit() && findings.iter().any(|finding| finding.code == "pstate-refused") {
            findings.push(needs_presents(Severity::Warning));
        }
        if ending.status != 0 && self.per_submit() {
            let message = format!("The program ended with status {}, so its later work may be missing.", ending.status);
            folder.gaps.push(Finding::error("ended-early", message));
        }
        findings.extend(evidence.remarks());
        Ok((ending, findings))
    }
}

impl Evidence {
    fn remarks(&self) -> impl Iterator<Item = Finding> {
        let lingered = self.lingered.then(|| {
            Finding::warning(
                "still-running",
                "Something that the program started is still running, and is no longer followed.",
            )
            .remedy("If that is what uses the GPU, capture it directly, or make its launcher wait for it.")
        });
        let unannounced = self.unannounced.first().map(|first| {
            let count = self.unannounced.len() as u64;
            let message = format!(
                "Files that match no message on the program's stderr were left in /tmp: {count}, such as {}.",
                first.display()
            );
            let remedy = "If they are this program's, do not redirect its stderr: captures are counted by it.";
            Finding::warning("unannounced", message).remedy(remedy).counted(count)
        });
        lingered.into_iter().chain(unannounced)
    }
}
