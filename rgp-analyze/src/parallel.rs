//! Threads. `RAYON_NUM_THREADS` sets their number; small jobs never start them.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// Our pool, or `None` if threads cannot be started. Rayon's global pool hangs in a forked child, whose copy of it has
/// no threads, so each process gets a pool of its own.
fn pool() -> Option<&'static ThreadPool> {
    static POOL: Mutex<Option<(u32, &'static ThreadPool)>> = Mutex::new(None);
    let mut pool = lock(&POOL);
    if pool.is_none_or(|(process, _)| process != std::process::id()) {
        let new = ThreadPoolBuilder::new().thread_name(|index| format!("rgp-{index}")).build().ok()?;
        *pool = Some((std::process::id(), Box::leak(Box::new(new))));
    }
    pool.map(|(_, pool)| pool)
}

/// The threads that a job may use.
pub(crate) fn threads(is_large: bool) -> usize {
    if !is_large {
        1
    } else if rayon::current_thread_index().is_some() {
        rayon::current_num_threads()
    } else {
        pool().map_or(1, ThreadPool::current_num_threads)
    }
}

/// Maps `items` in order, on all threads if the job `is_large`. A caller's own rayon pool is used if it runs us.
pub(crate) fn map<T: Send, U: Send>(items: Vec<T>, is_large: bool, f: impl Fn(T) -> U + Sync) -> Vec<U> {
    if items.len() < 2 || threads(is_large) == 1 {
        return items.into_iter().map(f).collect();
    }
    in_pool(|| items.into_par_iter().with_max_len(1).map(&f).collect())
}

/// Runs both, at the same time if the job `is_large`.
pub(crate) fn join<A: Send, B: Send>(
    is_large: bool,
    a: impl FnOnce() -> A + Send,
    b: impl FnOnce() -> B + Send,
) -> (A, B) {
    if threads(is_large) == 1 { (a(), b()) } else { in_pool(|| rayon::join(a, b)) }
}

fn in_pool<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    match rayon::current_thread_index().is_none().then(pool).flatten() {
        Some(pool) => pool.install(work),
        None => work(),
    }
}

/// Runs `worker` once on each of up to `max_threads` threads.
pub(crate) fn on_each_thread(max_threads: usize, is_large: bool, worker: impl Fn() + Sync) {
    map(vec![(); max_threads.min(threads(is_large))], is_large, |()| worker());
}

/// A poisoned lock is no reason for a second panic: the first one is already on its way to the caller.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Numbered tasks that are prepared on any thread but finished in order.
///
/// Tasks are claimed in order and whoever claims one is running, so waiting for a turn cannot deadlock, provided that
/// a task starts no parallel work of its own.
pub(crate) struct Turns {
    count: usize,
    claimed: AtomicUsize,
    finished: AtomicUsize,
    stopped: AtomicBool,
}

/// A claimed task. Dropping it unfinished, as an error or a panic does, stops the later ones.
pub(crate) struct Turn<'a> {
    turns: &'a Turns,
    pub(crate) number: usize,
}

impl Turns {
    pub(crate) fn new(count: usize) -> Self {
        Self { count, claimed: 0.into(), finished: 0.into(), stopped: false.into() }
    }

    pub(crate) fn unclaimed(&self) -> usize {
        if self.stopped.load(Ordering::Relaxed) {
            0
        } else {
            self.count.saturating_sub(self.claimed.load(Ordering::Relaxed))
        }
    }

    /// Takes on a task that was handed over.
    pub(crate) fn resume(&self, number: usize) -> Turn<'_> {
        Turn { turns: self, number }
    }

    pub(crate) fn claim(&self) -> Option<Turn<'_>> {
        let number = self.claimed.fetch_add(1, Ordering::Relaxed);
        (number < self.count && !self.stopped.load(Ordering::Relaxed)).then(|| Turn { turns: self, number })
    }
}

impl Turn<'_> {
    /// Leaves the task to whoever [`resume`](Turns::resume)s it, and gives its number.
    pub(crate) fn hand_over(self) -> usize {
        std::mem::ManuallyDrop::new(self).number
    }

    pub(crate) fn has_come(&self) -> bool {
        self.turns.finished.load(Ordering::Acquire) == self.number
    }

    /// Waits for the earlier tasks; false if one of them stopped the rest. Tasks take microseconds, so sleeping would
    /// cost more than it saves, unless the wait is for something slow such as a pipe.
    pub(crate) fn wait(&self) -> bool {
        for tries in 0u64.. {
            if self.has_come() || self.turns.stopped.load(Ordering::Relaxed) {
                break;
            }
            if tries < 10_000 {
                std::thread::yield_now()
            } else {
                std::thread::sleep(std::time::Duration::from_millis(1))
            }
        }
        self.has_come()
    }

    pub(crate) fn finish(self) {
        self.turns.finished.store(self.number + 1, Ordering::Release);
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        if self.turns.finished.load(Ordering::Relaxed) <= self.number {
            self.turns.stopped.store(true, Ordering::Relaxed);
        }
    }
}

/// Runs `prepare` for `0..count` on all threads, each with a buffer of its own, and `finish` for each in order.
pub(crate) fn in_order<B: Default, E: Send>(
    count: usize,
    is_large: bool,
    prepare: impl Fn(usize, &mut B) + Sync,
    finish: impl FnMut(usize, &mut B) -> Result<(), E> + Send,
) -> Result<(), E> {
    let turns = Turns::new(count);
    let shared = Mutex::new((finish, Ok(())));
    on_each_thread(count, is_large, || {
        let mut buffer = B::default();
        while let Some(turn) = turns.claim() {
            prepare(turn.number, &mut buffer);
            if turn.wait() {
                let (finish, result) = &mut *lock(&shared);
                *result = finish(turn.number, &mut buffer);
                if result.is_ok() {
                    turn.finish();
                }
            }
        }
    });
    shared.into_inner().unwrap_or_else(PoisonError::into_inner).1
}
