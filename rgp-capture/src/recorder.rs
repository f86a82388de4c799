//! Chooses the route to a capture, and runs the program along it.

use std::path::PathBuf;

use crate::error::refuse;
use crate::folder::RunFolder;
#[cfg(target_os = "linux")]
use crate::mesa::MesaRoute;
use crate::panel::PanelRoute;
use crate::process::ProgramExit;
use crate::signals::SignalRelay;
use crate::{ByteSize, CaptureDriver, CaptureError, CapturePlan, DoctorFinding, HostSystem};

/// One way of getting captures.
pub(crate) trait CaptureRoute {
    /// Runs the program once and puts its captures in the folder.
    fn run(
        &self,
        folder: &mut RunFolder,
        signals: &mut SignalRelay,
    ) -> Result<(ProgramExit, Vec<DoctorFinding>), CaptureError>;
}

/// Runs a program and collects its captures, any number of times.
///
/// The program shares this process's standard streams. While it runs, the signals that ask a process to end, and
/// `SIGUSR1` and `SIGUSR2`, go to it instead; afterwards they have their default effect. Make one run at a time.
///
/// ```no_run
/// use rgp_capture::{CapturePlan, CaptureRunner, HostSystem};
///
/// let plan = CapturePlan::new(["./app", "--steps", "10"], "captures");
/// let run = CaptureRunner::new(plan, HostSystem::read("/"))?.run()?;
/// println!("{} collected, {} lost", run.captures.len(), run.lost());
/// # Ok::<(), rgp_capture::CaptureError>(())
/// ```
pub struct CaptureRunner {
    route: Box<dyn CaptureRoute>,
    notes: Vec<DoctorFinding>,
    output: PathBuf,
    bytes_left: u64,
}

impl CaptureRunner {
    /// Checks that the driver can do what the plan asks. Nothing is started or written yet.
    pub fn new(plan: CapturePlan, system: HostSystem) -> Result<Self, CaptureError> {
        let output = plan.output.clone();
        let bytes_left = plan.max_disk.0;
        if plan.program.is_empty() && plan.remote.is_none() {
            return refuse("there is no program to run; name it after `--`, as in `rgp capture -- ./app`");
        }
        let only_amd_driver = system.has_only_amds_driver();
        let needs_panel = plan.remote.is_some() || plan.android || plan.process.is_some() || plan.timeout.is_some();
        let mut notes = Vec::new();
        let route: Box<dyn CaptureRoute> = match plan.driver {
            Some(CaptureDriver::Amd) => Box::new(PanelRoute::new(plan, &mut notes)?),
            Some(_) if needs_panel => {
                return refuse("--remote, --android, --process and --timeout are for AMD's own drivers, not for Mesa");
            }
            None if needs_panel || only_amd_driver || cfg!(not(target_os = "linux")) => {
                Box::new(PanelRoute::new(plan, &mut notes)?)
            }
            #[cfg(target_os = "linux")]
            _ => Box::new(MesaRoute::new(plan, system, &mut notes)?),
            #[cfg(not(target_os = "linux"))]
            _ => return refuse("Mesa's drivers capture on Linux only; leave the driver out to use AMD's"),
        };
        Ok(Self { route, notes, output, bytes_left })
    }

    /// What the user should know before the first run, such as how to trigger a capture.
    pub fn notes(&self) -> &[DoctorFinding] {
        &self.notes
    }

    /// Runs the program once, into a new folder.
    pub fn run(&mut self) -> Result<RunReport, CaptureError> {
        let mut signals = SignalRelay::catch().map_err(CaptureError::io("pass signals on to", "the program"))?;
        let mut folder = RunFolder::create(&self.output, self.bytes_left)?;
        match self.route.run(&mut folder, &mut signals) {
            Ok((ending, findings)) => {
                self.bytes_left = folder.bytes_left;
                Ok(folder.close(ending, findings))
            }
            Err(error) => {
                if folder.is_empty() {
                    folder.abandon();
                }
                Err(error)
            }
        }
    }
}

/// What one run collected and lost.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RunReport {
    /// The run's folder. There is none if nothing was captured or lost.
    pub folder: Option<PathBuf>,
    /// The program's exit status, or 128 plus the signal that ended it.
    pub status: i32,
    /// Whether a signal asked this process to end.
    pub interrupted: bool,
    /// The captures that were collected, in the order in which they were made.
    pub captures: Vec<PathBuf>,
    /// Their size together.
    pub size: ByteSize,
    /// What is missing. If anything is, the folder has an `INCOMPLETE.txt`.
    pub losses: Vec<DoctorFinding>,
    /// The driver's messages explained, and why there is no capture if there is none.
    pub findings: Vec<DoctorFinding>,
}

impl RunReport {
    /// How many captures are known to be lost.
    pub fn lost(&self) -> u64 {
        self.losses.iter().filter_map(|loss| loss.count).sum()
    }

    /// Whether something was captured and nothing is missing.
    pub fn is_complete(&self) -> bool {
        !self.captures.is_empty() && self.losses.is_empty()
    }
}
