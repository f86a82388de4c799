//! Chooses the route to a capture, and runs the program along it.

use std::path::PathBuf;

use crate::error::refuse;
use crate::folder::RunFolder;
#[cfg(target_os = "linux")]
use crate::mesa::Mesa;
use crate::panel::Panel;
use crate::process::Ending;
use crate::signals::Signals;
use crate::{Driver, Error, Finding, Plan, Size, System};

/// One way of getting captures.
pub(crate) trait Route {
    /// Runs the program once and puts its captures in the folder.
    fn run(&self, folder: &mut RunFolder, signals: &mut Signals) -> Result<(Ending, Vec<Finding>), Error>;
}

/// Runs a program and collects its captures, any number of times.
///
/// The program shares this process's standard streams. While it runs, the signals that ask a process to end, and
/// `SIGUSR1` and `SIGUSR2`, go to it instead; afterwards they have their default effect. Make one run at a time.
///
/// ```no_run
/// use rgp_capture::{Plan, Recorder, System};
///
/// let plan = Plan::new(["./app", "--steps", "10"], "captures");
/// let run = Recorder::new(plan, System::read("/"))?.run()?;
/// println!("{} collected, {} lost", run.captures.len(), run.lost());
/// # Ok::<(), rgp_capture::Error>(())
/// ```
pub struct Recorder {
    route: Box<dyn Route>,
    notes: Vec<Finding>,
    output: PathBuf,
    room: u64,
}

impl Recorder {
    /// Checks that the driver can do what the plan asks. Nothing is started or written yet.
    pub fn new(plan: Plan, system: System) -> Result<Self, Error> {
        let (output, room) = (plan.output.clone(), plan.max_disk.0);
        if plan.program.is_empty() && plan.remote.is_none() {
            return refuse("there is no program to run; name it after `--`, as in `rgp capture -- ./app`");
        }
        let only_amds = system.has_only_amds_driver();
        let needs_panel = plan.remote.is_some() || plan.android || plan.process.is_some() || plan.timeout.is_some();
        let mut notes = Vec::new();
        let route: Box<dyn Route> = match plan.driver {
            Some(Driver::Amd) => Box::new(Panel::new(plan, &mut notes)?),
            Some(_) if needs_panel => {
                return refuse("--remote, --android, --process and --timeout are for AMD's own drivers, not for Mesa");
            }
            None if needs_panel || only_amds || cfg!(not(target_os = "linux")) => {
                Box::new(Panel::new(plan, &mut notes)?)
            }
            #[cfg(target_os = "linux")]
            _ => Box::new(Mesa::new(plan, system, &mut notes)?),
            #[cfg(not(target_os = "linux"))]
            _ => return refuse("Mesa's drivers capture on Linux only; leave the driver out to use AMD's"),
        };
        Ok(Self { route, notes, output, room })
    }

    /// What the user should know before the first run, such as how to trigger a capture.
    pub fn notes(&self) -> &[Finding] {
        &self.notes
    }

    /// Runs the program once, into a new folder.
    pub fn run(&mut self) -> Result<Run, Error> {
        let mut signals = Signals::catch().map_err(Error::io("pass signals on to", "the program"))?;
        let mut folder = RunFolder::create(&self.output, self.room)?;
        match self.route.run(&mut folder, &mut signals) {
            Ok((ending, findings)) => {
                self.room = folder.room;
                folder.close(ending, findings)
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

/// The account of one run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Run {
    /// The run's folder. There is none if nothing was captured or lost.
    pub folder: Option<PathBuf>,
    /// The program's exit status, or 128 plus the signal that ended it.
    pub status: i32,
    /// Whether a signal asked this process to end.
    pub interrupted: bool,
    /// The captures that were collected, in the order in which they were made.
    pub captures: Vec<PathBuf>,
    /// Their size together.
    pub size: Size,
    /// What is missing. If anything is, the folder has an [`INCOMPLETE_MARKER`](crate::INCOMPLETE_MARKER).
    pub losses: Vec<Finding>,
    /// The driver's messages explained, and why there is no capture if there is none.
    pub findings: Vec<Finding>,
}

impl Run {
    /// How many captures are known to be lost.
    pub fn lost(&self) -> u64 {
        self.losses.iter().filter_map(|loss| loss.count).sum()
    }

    /// Whether something was captured and nothing is missing.
    pub fn is_complete(&self) -> bool {
        !self.captures.is_empty() && self.losses.is_empty()
    }
}
