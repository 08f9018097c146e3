//! Whether to use the kernels, with which instructions and how many threads: decided once.

use std::io::Write;
use std::sync::LazyLock;

const MAX_THREADS: usize = 1024;

/// A family of vector instructions. Each includes the ones before it.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Simd {
    Portable,
    Avx2,
    Avx512,
}

impl Simd {
    const ALL: [Simd; 3] = [Simd::Portable, Simd::Avx2, Simd::Avx512];

    fn name(self) -> &'static str {
        ["portable", "avx2", "avx512"][self as usize]
    }

    fn widest_supported() -> Simd {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
            return if is_x86_feature_detected!("avx512f") { Simd::Avx512 } else { Simd::Avx2 };
        }
        Simd::Portable
    }
}

/// Whether the tuned code may run at all. With `NDGRAD_KERNELS=off`, only the plain code does.
#[inline]
pub fn enabled() -> bool {
    static ENABLED: LazyLock<bool> =
        LazyLock::new(|| setting("NDGRAD_KERNELS", true, "on", parse_switch));
    *ENABLED
}

/// The instructions in use. The processor always supports them: `unsafe` code relies on that.
#[inline]
pub fn simd() -> Simd {
    static SIMD: LazyLock<Simd> = LazyLock::new(|| {
        let widest = Simd::widest_supported();
        setting("NDGRAD_SIMD", widest, widest.name(), |text| parse_simd(text, widest))
    });
    *SIMD
}

/// The vector instructions in use: `"avx512"`, `"avx2"` or `"portable"`; or `"none"`, if
/// `NDGRAD_KERNELS=off` has put the library on its plain code.
///
/// The default is the widest that the processor has. The environment variable `NDGRAD_SIMD`
/// picks another; a bad or unsupported value is reported on standard error and ignored.
pub fn simd_name() -> &'static str {
    if enabled() { simd().name() } else { "none" }
}

/// How many threads share a large operation, the caller's included. Results do not depend on it.
///
/// The default is one for each core. The environment variable `NDGRAD_THREADS` picks another
/// number, from 1 to 1024; a bad value is reported on standard error and ignored.
/// With `NDGRAD_KERNELS=off` there is one.
#[inline]
pub fn thread_count() -> usize {
    static THREADS: LazyLock<usize> = LazyLock::new(|| {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        setting("NDGRAD_THREADS", cores, &cores.to_string(), parse_threads)
    });
    if enabled() { *THREADS } else { 1 }
}

fn setting<T>(
    variable: &str,
    default: T,
    default_name: &str,
    parse: impl Fn(&str) -> Result<T, String>,
) -> T {
    let Some(text) = std::env::var_os(variable).filter(|text| !text.is_empty()) else {
        return default;
    };
    parse(text.to_string_lossy().trim()).unwrap_or_else(|problem| {
        let warning = format!("ndgrad: {variable}={text:?} {problem}; using {default_name}");
        // A closed standard error is no reason to stop computing.
        let _ = writeln!(std::io::stderr(), "{warning}");
        default
    })
}

fn parse_switch(text: &str) -> Result<bool, String> {
    match text.to_ascii_lowercase().as_str() {
        "on" => Ok(true),
        "off" => Ok(false),
        _ => Err("is neither on nor off".into()),
    }
}

fn parse_simd(text: &str, widest: Simd) -> Result<Simd, String> {
    match Simd::ALL.into_iter().find(|simd| simd.name().eq_ignore_ascii_case(text)) {
        Some(simd) if simd <= widest => Ok(simd),
        Some(_) => Err("is not supported by this processor".into()),
        None => Err("is not one of avx512, avx2 and portable".into()),
    }
}

fn parse_threads(text: &str) -> Result<usize, String> {
    let count = text.parse().ok().filter(|count| (1..=MAX_THREADS).contains(count));
    count.ok_or_else(|| format!("is not a whole number from 1 to {MAX_THREADS}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_supported_instructions_can_be_chosen() {
        assert_eq!(parse_simd("AVX2", Simd::Avx512), Ok(Simd::Avx2));
        assert_eq!(parse_simd("portable", Simd::Portable), Ok(Simd::Portable));
        assert!(parse_simd("avx512", Simd::Avx2).unwrap_err().contains("not supported"));
        assert!(parse_simd("sse", Simd::Avx2).unwrap_err().contains("not one of"));
    }

    #[test]
    fn a_thread_count_is_a_small_positive_number() {
        assert_eq!(parse_threads("5"), Ok(5));
        for bad in ["0", "-1", "two", "1.5", "1025"] {
            assert!(parse_threads(bad).is_err(), "{bad}");
        }
    }
}
