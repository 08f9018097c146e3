//! Pictures made of Braille characters, each of which holds two by four dots.

use super::terminal::{Colour, Ink, WIDTH, commas};

/// `rows` lines of `columns` characters, with a dot wherever `is_set(x, y)`, from the top left.
pub fn dots(columns: usize, rows: usize, is_set: impl Fn(usize, usize) -> bool) -> Vec<String> {
    // The dot that each bit of a Braille character stands for.
    const BITS: [(usize, usize); 8] =
        [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3)];
    let character = |column: usize, row: usize| {
        let set = BITS.map(|(x, y)| u32::from(is_set(2 * column + x, 4 * row + y)));
        let bits = set.iter().rfold(0, |bits, bit| 2 * bits + bit);
        char::from_u32(0x2800 + bits).filter(|_| bits != 0).unwrap_or(' ')
    };
    (0..rows).map(|row| (0..columns).map(|column| character(column, row)).collect()).collect()
}

/// The loss of each step, on a logarithmic scale. There must be at least one.
pub fn loss_curve(losses: &[f32], colour: Colour) -> String {
    const MARGIN: usize = 8;
    const COLUMNS: usize = WIDTH - MARGIN - 4;
    const ROWS: usize = 10;

    // Each column of dots shows the mean of its share of the steps. Zero has no logarithm.
    let log_mean = |x: usize| {
        let [start, end] = [x, x + 1].map(|x| x * losses.len() / (2 * COLUMNS));
        let share = &losses[start..end.max(start + 1)];
        let sum: f64 = share.iter().copied().map(f64::from).sum();
        (sum / share.len() as f64).max(1e-9).ln()
    };
    let logs: Vec<f64> = (0..2 * COLUMNS).map(log_mean).collect();
    let top = logs.iter().copied().fold(f64::MIN, f64::max);
    let span = logs.iter().map(|log| top - log).fold(0.1, f64::max);
    let depth = |x: usize| ((top - logs[x]) / span * (4 * ROWS - 1) as f64).round() as usize;
    let curve = dots(COLUMNS, ROWS, |x, y| {
        let (here, before) = (depth(x), depth(x.saturating_sub(1)));
        y == here || (here.min(before) < y && y < here.max(before))
    });

    let mut lines = vec![colour.paint(Ink::Bold, "Training loss (logarithmic scale)")];
    for (row, line) in curve.iter().enumerate() {
        let loss = (top - span * row as f64 / (ROWS - 1) as f64).exp();
        let (label, axis) =
            if row % 3 == 0 { (short(loss), '┤') } else { (String::new(), '│') };
        lines.push(format!("{label:>MARGIN$} {axis}{}", colour.paint(Ink::Cyan, line.trim_end())));
    }
    lines.push(format!("{:MARGIN$} └{}", "", "─".repeat(COLUMNS)));
    let (last, room) = (format!("step {}", commas(losses.len())), COLUMNS - "step 1".len());
    lines.push(format!("{:MARGIN$}  step 1{last:>room$}", ""));
    lines.join("\n")
}

fn short(loss: f64) -> String {
    if (0.001..1000.0).contains(&loss) { format!("{loss:.3}") } else { format!("{loss:.1e}") }
}
