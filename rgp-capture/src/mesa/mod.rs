//! Captures from Mesa's drivers, which are steered by variables and report on stderr.

mod collector;
mod intel;
mod intel_control;
mod ledger;
mod numbering;
mod open_files;
mod stderr;
mod variables;

use std::path::{self, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::thread;

use self::collector::TmpCollector;
use self::intel::MeasureLog;
use self::ledger::CaptureFate;
use self::variables::MesaVariables;
use crate::doctor::software::{no_per_submit, tmp};
use crate::error::refuse;
use crate::finding::shell_word;
use crate::folder::RunFolder;
use crate::messages::{DriverEvent, DriverLog, needs_presents, never_armed, opengl_never_armed};
use crate::process::{self, ProgramExit};
use crate::recorder::CaptureRoute;
use crate::signals::SignalRelay;
use crate::system::GpuVendor;
use crate::{CaptureDriver, CaptureError, CapturePlan, CaptureTrigger, DoctorFinding, DoctorSeverity, HostSystem};

/// Mesa writes its captures here, whatever `TMPDIR` says.
const TMP: &str = "/tmp";

pub(crate) struct MesaRoute {
    plan: CapturePlan,
    system: HostSystem,
    variables: MesaVariables,
    /// The options of `INTEL_MEASURE`, if an Intel GPU may run the program.
    intel: Option<Vec<String>>,
    /// Whether no other GPU may.
    only_intel: bool,
}

/// What a run's output showed.
#[derive(Default)]
struct RunEvidence {
    log: DriverLog,
    rows_dropped: bool,
    /// Whether something that the program started outlived it.
    still_running: bool,
    /// Captures that appeared in `/tmp` without the program's stderr naming them.
    unannounced: Vec<PathBuf>,
}

impl MesaRoute {
    pub(crate) fn new(
        mut plan: CapturePlan,
        system: HostSystem,
        notes: &mut Vec<DoctorFinding>,
    ) -> Result<Self, CaptureError> {
        match &mut plan.trigger {
            Some(CaptureTrigger::Dispatches { .. }) => {
                return refuse("--dispatches is for AMD's own drivers (--driver amd); Mesa captures every submission");
            }
            Some(CaptureTrigger::File(file)) => {
                // The program may change its folder, and radeonsi takes a name that starts with a digit for a frame.
                *file = path::absolute(&file).map_err(CaptureError::io("find", &file))?;
                if file.symlink_metadata().is_ok() {
                    return refuse(format!(
                        "the trigger file {} exists and would be deleted; name a new one",
                        file.display()
                    ));
                }
                let message = format!("`touch {}` captures the next frame.", shell_word(&file.to_string_lossy()));
                notes.push(DoctorFinding::info("trigger", message));
            }
            Some(CaptureTrigger::Key) => {
                notes.push(DoctorFinding::info("trigger", "F1 in the program's X11 window captures the next frame."))
            }
            _ => {}
        }
        // The program chooses its GPU, so both makers' drivers are told unless the machine has only one maker's.
        let has_amd = system.has_gpu_of(GpuVendor::Amd);
        let has_intel = system.has_gpu_of(GpuVendor::Intel);
        let only_intel = match plan.driver {
            Some(driver) => driver == CaptureDriver::Intel,
            None => has_intel && !has_amd,
        };
        let intel = if only_intel {
            Some(intel::options(&plan, &system)?)
        } else if plan.driver.is_none() && (has_intel || !has_amd) {
            // A setting that Intel's driver cannot take is meant for the other.
            intel::options(&plan, &system).ok()
        } else {
            None
        };
        let variables = match plan.driver {
            Some(CaptureDriver::Intel) => MesaVariables::default(),
            Some(CaptureDriver::Radeonsi) => MesaVariables::for_radeonsi(&plan, &system)?,
            _ => MesaVariables::for_radv(&plan, &system, notes)?,
        };
        notes.extend(tmp(&system).filter(|finding| finding.severity > DoctorSeverity::Info));
        Ok(Self { plan, system, variables, intel, only_intel })
    }

    fn per_submit(&self) -> bool {
        self.plan.trigger.is_none() && self.plan.driver != Some(CaptureDriver::Radeonsi)
    }

    fn command(&self) -> Command {
        let mut command = process::command(&self.plan.program).expect("only a remote plan has no program");
        self.variables.apply(&mut command);
        command.stderr(Stdio::piped());
        command
    }

    /// Runs the program, with a thread each for its stderr, for the changes in `/tmp`, and for the slow work of
    /// checking and copying files, so that none of them waits for another.
    fn trace(
        &self,
        folder: &mut RunFolder,
        signals: &mut SignalRelay,
        mut measure: Option<&mut MeasureLog>,
    ) -> Result<(ProgramExit, RunEvidence), CaptureError> {
        let (verdicts, to_keep) = mpsc::channel();
        let collector = TmpCollector::new(TMP, self.per_submit(), verdicts)
            .map_err(CaptureError::io("collect captures in", TMP))?;
        let mut command = self.command();
        if let Some(measure) = &measure {
            command.envs([measure.variable()]);
        }
        let mut child = process::start_program(&mut command)?;
        collector.follow(child.id());
        if let Some(measure) = &mut measure
            && let Some(control) = &mut measure.control
        {
            control.follow(child.id());
        }

        let mut evidence = RunEvidence { log: DriverLog::new(self.variables.settings), ..RunEvidence::default() };
        let is_armed = AtomicBool::new(false);
        let ended = thread::scope(|scope| {
            scope.spawn(|| collector.watch());
            scope.spawn(|| {
                for verdict in to_keep {
                    match verdict {
                        CaptureFate::Keep(file, slot) => folder.keep_trace(&file, slot),
                        CaptureFate::Lost(numbers, loss) => folder.lose(numbers, loss),
                    }
                }
            });
            let each_line = |line: &str| {
                let Some(event) = evidence.log.read_line(line) else { return false };
                collector.record(event);
                evidence.rows_dropped |= event == DriverEvent::RowsDropped;
                is_armed.store(evidence.log.armed, Ordering::Relaxed);
                true
            };
            let tick = || {
                if let Some(measure) = &mut measure {
                    measure.tick(is_armed.load(Ordering::Relaxed));
                }
            };
            let ended = stderr::pass_through(&mut child, signals, each_line, tick);
            let program_failed = ended.as_ref().is_ok_and(|(ending, _)| ending.status != 0);
            evidence.unannounced = collector.finish(program_failed);
            ended
        });
        let (ending, still_running) = ended?;
        evidence.still_running = still_running;
        Ok((ending, evidence))
    }

    /// Why there is no capture, where no message of the driver says so.
    fn why_no_capture(&self, log: &DriverLog, ending: ProgramExit) -> DoctorFinding {
        if ending.status != 0 {
            let message = format!("The program ended with status {} before anything was captured.", ending.status);
            let mut remedy = "See its output above, and check that it runs by itself.".to_owned();
            if !log.armed && self.plan.buffer.is_some() {
                remedy += " If it does, lower --buffer: a driver that cannot allocate it creates no device.";
            }
            return DoctorFinding::error("program-failed", message).remedy(remedy);
        }
        let may_be_intel = self.only_intel || (self.intel.is_some() && !self.system.gpus.is_empty());
        if !log.armed && may_be_intel {
            return intel::never_measured();
        }
        if self.per_submit()
            && let Some(too_old) = self.system.radv_release().and_then(no_per_submit)
        {
            return DoctorFinding { severity: DoctorSeverity::Error, ..too_old };
        }
        let is_opengl = self.plan.driver == Some(CaptureDriver::Radeonsi);
        if !log.armed {
            return if is_opengl { opengl_never_armed() } else { never_armed() };
        }
        if is_opengl {
            let remedy = "Choose an earlier frame, or create the trigger file while the program shows frames.";
            return needs_presents(DoctorSeverity::Error).remedy(remedy);
        }
        if !self.per_submit() {
            return needs_presents(DoctorSeverity::Error);
        }
        let message = "Tracing was on, but the driver saved nothing. The program submitted no graphics or compute \
                       work to that GPU, or it loads a Mesa before 25.0, or it cannot create files in /tmp.";
        DoctorFinding::error("nothing-submitted", message)
            .remedy("`rgp doctor` checks Mesa and /tmp. Before Mesa 25.0 use --frame N.")
    }
}

impl CaptureRoute for MesaRoute {
    fn run(
        &self,
        folder: &mut RunFolder,
        signals: &mut SignalRelay,
    ) -> Result<(ProgramExit, Vec<DoctorFinding>), CaptureError> {
        let mut measure = None;
        if let Some(options) = &self.intel {
            let log = MeasureLog::new(options, self.plan.trigger.as_ref(), !self.only_intel);
            measure = Some(log.map_err(CaptureError::io("write in", TMP))?);
        }
        let (ending, mut evidence) = self.trace(folder, signals, measure.as_mut())?;
        folder.settings = evidence.log.settings;
        let intel_finding = measure.and_then(|measure| measure.collect(folder, &mut evidence));

        let mut findings = evidence.log.findings(&self.system);
        findings.extend(intel_finding);
        if folder.is_empty() && findings.iter().all(|finding| finding.severity < DoctorSeverity::Error) {
            findings.push(self.why_no_capture(&evidence.log, ending));
        } else if !self.per_submit() && findings.iter().any(|finding| finding.code == "pstate-refused") {
            findings.push(needs_presents(DoctorSeverity::Warning));
        }
        if ending.status != 0 && self.per_submit() {
            let message = format!("The program ended with status {}, so its later work may be missing.", ending.status);
            folder.gaps.push(DoctorFinding::error("ended-early", message));
        }
        findings.extend(evidence.warnings());
        Ok((ending, findings))
    }
}

impl RunEvidence {
    fn warnings(&self) -> Vec<DoctorFinding> {
        let mut warnings = Vec::new();
        if self.still_running {
            let message = "Something that the program started is still running, and is no longer followed.";
            let remedy = "If that is what uses the GPU, capture it directly, or make its launcher wait for it.";
            warnings.push(DoctorFinding::warning("still-running", message).remedy(remedy));
        }
        if let Some(first) = self.unannounced.first() {
            let count = self.unannounced.len() as u64;
            let message = format!(
                "Files that match no message on the program's stderr were left in /tmp: {count}, such as {}.",
                first.display()
            );
            let remedy = "If they are this program's, do not redirect its stderr: captures are counted by it.";
            warnings.push(DoctorFinding::warning("unannounced", message).remedy(remedy).counted(count));
        }
        warnings
    }
}
