//! By how many MiB the peak resident memory grows while one model is built and stepped three
//! times, as `pytorch_models.py --memory` measures it. It reads Linux's `/proc`.

use ndgrad::Rng;

mod models;
#[allow(dead_code)] // The other benchmarks use the rest.
mod training;

fn peak_mebibytes() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").expect("this needs Linux");
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    peak.and_then(|kib| kib.trim().parse::<f64>().ok()).expect("the status has a peak") / 1024.0
}

fn main() {
    // A peak never falls, so a process can measure only one.
    let is_named = |(name, _): &(&str, _)| std::env::args().any(|arg| arg == *name);
    let Some((name, make)) = models::WORKLOADS.into_iter().find(is_named) else {
        return println!("Name one of {:?}.", models::WORKLOADS.map(|(name, _)| name));
    };
    let rng = &mut Rng::new(0);
    models::pinn(rng)();
    let (before, mut work) = (peak_mebibytes(), make(rng));
    (0..3).for_each(|_| work());
    println!("{name}\t{:.1}", peak_mebibytes() - before);
}
