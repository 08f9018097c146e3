//! Keeps the figures of the course the same as what `examples/course/figures` draws.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use crate::programs::figures::canvas::{Canvas, Ink, number};
use crate::programs::figures::{FIGURES, FOLDER};

#[test]
fn each_kept_figure_is_what_the_program_draws() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(FOLDER);
    for (file, draw) in FIGURES {
        let kept = fs::read_to_string(folder.join(file)).unwrap_or_default();
        assert!(
            kept == draw().to_svg(),
            "{FOLDER}/{file} is out of date: run `cargo run --example figures`, and look at it"
        );
    }
}

#[test]
fn the_figures_drawn_are_those_kept_and_those_in_the_book() {
    let drawn = BTreeSet::from_iter(FIGURES.iter().map(|(file, _)| file.to_string()));
    let files = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(FOLDER)).unwrap();
    let files = files.map(|file| file.unwrap().file_name().display().to_string());
    assert_eq!(BTreeSet::from_iter(files.filter(|file| file.ends_with(".svg"))), drawn);
    for file in drawn {
        let in_one = include_str!("../../../NOTES.md").contains(&format!("]({FOLDER}/{file})"));
        let in_two = include_str!("../../../examples/course/PART2.md")
            .contains(&format!("](figures/{file})"));
        assert!(in_one || in_two, "neither part shows {file}");
    }
}

#[test]
fn a_number_in_a_figure_does_not_show_its_last_bits() {
    let cases = [(1.0, "1"), (-16.0, "−16"), (0.5, "0.5"), (1.3029, "1.30"), (0.07238, "0.0724")];
    for (value, text) in cases {
        assert_eq!([f32::next_down(value), value, value.next_up()].map(number), [text; 3]);
    }
    assert_eq!([-0.0, f32::NEG_INFINITY].map(number), ["0", "−∞"]);
}

#[test]
fn text_in_a_figure_stays_text() {
    let mut canvas = Canvas::new(20.0);
    canvas.label((0.0, 0.0), Ink::Plain, "i < n && j");
    assert!(canvas.to_svg().contains(">i &lt; n &amp;&amp; j</text>"));
}
