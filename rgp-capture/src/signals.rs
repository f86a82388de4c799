//! Passes signals on to the program, and lets this process outlive them to collect what was written.

pub(crate) use platform::{SignalRelay, ask_to_end, status_code};

#[cfg(unix)]
mod platform {
    use std::ffi::c_int;
    use std::os::unix::process::ExitStatusExt;
    use std::process::{Child, ExitStatus};
    use std::sync::atomic::{AtomicBool, Ordering};
    use std::sync::{Arc, LazyLock};
    use std::{fs, io};

    use rustix::process::{Pid, Signal, kill_process};
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    use signal_hook::iterator::SignalsInfo;
    use signal_hook::iterator::exfiltrator::WithRawSiginfo;

    /// Linux's `si_code` for a signal from the terminal's keys, which reaches the program by itself.
    const SI_KERNEL: c_int = 0x80;

    /// The signals to pass on. Those that are ignored, as under `nohup`, stay so for the program to inherit.
    static RELAYED: LazyLock<Vec<c_int>> = LazyLock::new(|| {
        let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
        let mask = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
        let all = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2];
        let is_ignored = |signal: c_int| mask.unwrap_or(0) & (1 << (signal - 1)) != 0;
        all.into_iter().filter(|&signal| !is_ignored(signal)).collect()
    });

    /// A handler cannot be removed, so between runs it does what the signal would have done.
    static BETWEEN_RUNS: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| {
        let flag = Arc::new(AtomicBool::new(true));
        for &signal in RELAYED.iter() {
            // This fails only where `Signals::catch` does, which reports it.
            let _ = signal_hook::flag::register_conditional_default(signal, flag.clone());
        }
        flag
    });

    pub(crate) struct SignalRelay {
        caught: SignalsInfo<WithRawSiginfo>,
        interrupted: Option<c_int>,
    }

    impl SignalRelay {
        pub(crate) fn catch() -> io::Result<Self> {
            let caught = SignalsInfo::new(RELAYED.iter())?;
            BETWEEN_RUNS.store(false, Ordering::SeqCst);
            Ok(Self { caught, interrupted: None })
        }

        /// Passes on what arrived to a child that was not yet waited for. Gives the last signal that asked for an end.
        pub(crate) fn relay(&mut self, child: Option<&Child>) -> Option<i32> {
            for info in self.caught.pending() {
                let from_keys = info.si_code == SI_KERNEL && matches!(info.si_signo, SIGINT | SIGQUIT);
                if !from_keys
                    && let Some(child) = child
                    && let Some(signal) = Signal::from_named_raw(info.si_signo)
                {
                    let _ = kill_process(Pid::from_child(child), signal);
                }
                if !matches!(info.si_signo, SIGUSR1 | SIGUSR2) {
                    self.interrupted = Some(info.si_signo);
                }
            }
            self.interrupted
        }
    }

    impl Drop for SignalRelay {
        fn drop(&mut self) {
            BETWEEN_RUNS.store(true, Ordering::SeqCst);
        }
    }

    /// Asks a child that was not yet waited for to end.
    pub(crate) fn ask_to_end(child: &mut Child) {
        let _ = kill_process(Pid::from_child(child), Signal::TERM);
    }

    /// The status as a shell gives it.
    pub(crate) fn status_code(status: ExitStatus) -> i32 {
        status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0))
    }
}

/// The console sends Ctrl-C to all of its processes, and there is nothing else to pass on.
#[cfg(not(unix))]
mod platform {
    use std::io;
    use std::process::{Child, ExitStatus};

    pub(crate) use NoRelay as SignalRelay;

    pub(crate) struct NoRelay;

    impl NoRelay {
        pub(crate) fn catch() -> io::Result<Self> {
            Ok(Self)
        }

        pub(crate) fn relay(&mut self, _: Option<&Child>) -> Option<i32> {
            None
        }
    }

    pub(crate) fn ask_to_end(child: &mut Child) {
        let _ = child.kill();
    }

    pub(crate) fn status_code(status: ExitStatus) -> i32 {
        status.code().unwrap_or(1)
    }
}
