//! Survives a mapped file that shrinks.
//!
//! Reading a page past the new end raises SIGBUS, which would kill a whole batch or notebook. For our own mappings
//! the handler puts zeros there and sets a flag. Every other SIGBUS goes to the handler that was there before.

#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::{mem, ptr};

/// A guarded range. A signal handler may take no lock, so these are plain atomics in a fixed table.
#[derive(Debug)]
struct GuardSlot {
    /// 0 while the slot is free. It is set first and cleared last.
    start: AtomicUsize,
    /// 0 unless the range is guarded.
    end: AtomicUsize,
    tripped: AtomicBool,
}

static SLOTS: [GuardSlot; 4096] =
    [const { GuardSlot { start: AtomicUsize::new(0), end: AtomicUsize::new(0), tripped: AtomicBool::new(false) } };
        4096];

struct Installed {
    previous: libc::sigaction,
    page_bytes: usize,
}

static INSTALLED: OnceLock<Option<Installed>> = OnceLock::new();

/// Guards a mapping for as long as it lives. It must be dropped before the mapping.
#[derive(Debug)]
pub(super) struct Guard(&'static GuardSlot);

impl Guard {
    /// `None` if the handler cannot be installed or every slot is taken.
    pub(super) fn new(mapping: &memmap2::Mmap) -> Option<Self> {
        INSTALLED.get_or_init(install).as_ref()?;
        let range = mapping.as_ptr_range();
        let slot =
            SLOTS.iter().find(|slot| slot.start.compare_exchange(0, range.start.addr(), SeqCst, SeqCst).is_ok())?;
        slot.tripped.store(false, SeqCst);
        slot.end.store(range.end.addr(), SeqCst);
        Some(Self(slot))
    }

    /// Whether zeros were read in place of the file.
    pub(super) fn tripped(&self) -> bool {
        self.0.tripped.load(SeqCst)
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        self.0.end.store(0, SeqCst);
        self.0.start.store(0, SeqCst);
    }
}

type Handler = extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);

fn install() -> Option<Installed> {
    // SAFETY: all zeros is a valid `sigaction`, both pointers are to live values, and `handle` has the signature
    // that `SA_SIGINFO` asks for.
    unsafe {
        let page_bytes = usize::try_from(libc::sysconf(libc::_SC_PAGESIZE)).ok()?;
        let mut action: libc::sigaction = mem::zeroed();
        let mut previous: libc::sigaction = mem::zeroed();
        action.sa_sigaction = handle as Handler as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        (libc::sigaction(libc::SIGBUS, &action, &mut previous) == 0).then_some(Installed { previous, page_bytes })
    }
}

extern "C" fn handle(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // Until `install` has returned, the fault simply happens again.
    let Some(Some(Installed { previous, page_bytes })) = INSTALLED.get() else { return };
    // SAFETY: the kernel passes a valid `siginfo_t` to a handler installed with `SA_SIGINFO`.
    let address = unsafe { (*info).si_addr() }.addr();
    for slot in &SLOTS {
        // Reading `end` on both sides of `start` shows that the two belong to the same mapping.
        let end = slot.end.load(SeqCst);
        let start = slot.start.load(SeqCst);
        if start != 0 && (start..end).contains(&address) && slot.end.load(SeqCst) == end {
            slot.tripped.store(true, SeqCst);
            let page = address & !(page_bytes - 1);
            let flags = libc::MAP_FIXED | libc::MAP_PRIVATE | libc::MAP_ANON;
            // SAFETY: the range is the tail of a mapping of ours, which the faulting thread is borrowing. It stays
            // readable, and is unmapped with the rest. `mmap` is a bare system call that takes no lock.
            let zeros =
                unsafe { libc::mmap(ptr::without_provenance_mut(page), end - page, libc::PROT_READ, flags, -1, 0) };
            if zeros != libc::MAP_FAILED {
                return;
            }
        }
    }
    // SAFETY: `previous` came from the kernel, so apart from the two constants it holds a function of the signature
    // that its flags state. `sigaction` and `raise` may be called in a handler.
    unsafe {
        match previous.sa_sigaction {
            libc::SIG_DFL | libc::SIG_IGN => {
                libc::sigaction(signal, previous, ptr::null_mut());
                libc::raise(signal);
            }
            handler if previous.sa_flags & libc::SA_SIGINFO != 0 => {
                mem::transmute::<usize, Handler>(handler)(signal, info, context);
            }
            handler => mem::transmute::<usize, extern "C" fn(c_int)>(handler)(signal),
        }
    }
}
