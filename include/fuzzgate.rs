//! The oracles of `fuzzgate.h`, for a cargo-fuzz harness: copy this file beside it, and write
//! `mod fuzzgate;`. Under another engine the checks still abort, and the figures do nothing.
#![allow(dead_code, unexpected_cfgs, unused_imports, unused_macros)]

use std::fmt::Display;
use std::fs::File;
use std::io::Write;
use std::os::unix::io::FromRawFd;

/// Ends the process with a finding of the class `check`.
pub fn fail(name: &str, detail: impl Display) -> ! {
    let message = format!("\n==fuzzgate check== {name}: {detail}\n");
    // The native engine has a copy of stderr, which the harness may have silenced.
    let log = unsafe { File::from_raw_fd(engine::fuzzgate_check_log(terminated(name).as_ptr())) };
    let _ = (&log).write_all(message.as_bytes());
    std::process::abort()
}

pub fn check(name: &str, holds: bool) {
    if !holds {
        fail(name, "it does not hold");
    }
}

/// `tolerance` is relative for numbers above 1. NaN is close to NaN alone, and an infinity to
/// itself alone.
pub fn close(a: f64, b: f64, tolerance: f64) -> bool {
    if a.is_finite() && b.is_finite() {
        (a - b).abs() <= tolerance * a.abs().max(b.abs()).max(1.0)
    } else {
        a == b || (a.is_nan() && b.is_nan())
    }
}

pub fn check_close(name: &str, a: f64, b: f64, tolerance: f64) {
    check_all_close(name, &[a], &[b], tolerance);
}

pub fn check_all_close<T: Copy + Into<f64>>(name: &str, a: &[T], b: &[T], tolerance: f64) {
    if a.len() != b.len() {
        fail(name, format!("the lengths are {} and {}", a.len(), b.len()));
    }
    for (index, (&x, &y)) in a.iter().zip(b).enumerate() {
        let (x, y): (f64, f64) = (x.into(), y.into());
        if !close(x, y, tolerance) {
            let detail = format!("{x} and {y} differ by more than {tolerance}, at index {index}");
            fail(name, detail);
        }
    }
}

/// Reports a value, which fails like a check if it is outside the limits in `fuzzgate.yaml`.
pub fn metric(name: &str, value: f64) {
    unsafe { engine::fuzzgate_metric(terminated(name).as_ptr(), value) }
}

/// Counts an attempt. A name that is never accepted makes the run inconclusive.
pub fn count(name: &str, accepted: bool) {
    unsafe { engine::fuzzgate_count(terminated(name).as_ptr(), accepted.into()) }
}

/// For a name under `must_reach` in `fuzzgate.yaml`.
pub fn reach(name: &str) {
    unsafe { engine::fuzzgate_reach(terminated(name).as_ptr()) }
}

/// A place that some input has to reach, or the run is inconclusive.
macro_rules! must_reach {
    ($name:literal) => {{
        #[used]
        static MARK: &str = concat!("\x7ffuzzgate mark\x7f", $name, "\0");
        $crate::fuzzgate::reach($name)
    }};
}
pub(crate) use must_reach;

fn terminated(name: &str) -> [u8; 64] {
    let mut bytes = [0; 64];
    let size = name.len().min(63);
    bytes[..size].copy_from_slice(&name.as_bytes()[..size]);
    bytes
}

#[cfg(fuzzgate)]
mod engine {
    unsafe extern "C" {
        pub fn fuzzgate_metric(name: *const u8, value: f64);
        pub fn fuzzgate_count(name: *const u8, accepted: i32);
        pub fn fuzzgate_reach(name: *const u8);
        pub fn fuzzgate_check_log(name: *const u8) -> i32;
    }
}

#[cfg(not(fuzzgate))]
mod engine {
    pub unsafe fn fuzzgate_metric(_name: *const u8, _value: f64) {}
    pub unsafe fn fuzzgate_count(_name: *const u8, _accepted: i32) {}
    pub unsafe fn fuzzgate_reach(_name: *const u8) {}
    pub unsafe fn fuzzgate_check_log(_name: *const u8) -> i32 {
        2
    }
}
