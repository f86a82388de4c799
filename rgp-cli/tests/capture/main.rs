//! `rgp capture`, `rgp doctor` and `rgp watch`, with stand-in programs, made-up machines and the real RADV driver.
#![cfg(target_os = "linux")]

mod doctor;
mod doctor_log;
mod intel;
mod kept_files;
mod machine;
mod mesa;
mod panel;
mod process;
mod radv;
mod remedies;
mod sandbox;
mod watch;
