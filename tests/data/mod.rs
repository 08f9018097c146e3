//! Cutting a data set into parts and batches.

use ndgrad::data::split_rows;
use ndgrad::prelude::*;

/// Example `i` has the input `[i, 100 + i]`, stored as a transpose, and the target `i`.
fn loader(examples: usize, batch_size: usize) -> DataLoader {
    let inputs = Array::from_fn([2, examples], |i| (100 * i[0] + i[1]) as f32).t();
    DataLoader::new(inputs, Array::from(0..examples), batch_size)
}

/// The targets of each batch, once it is known that each came with its own input.
fn targets(batches: impl Iterator<Item = (Array, Array<usize>)>) -> Vec<Vec<usize>> {
    Vec::from_iter(batches.map(|(inputs, targets)| {
        assert_eq!(inputs, targets.cast::<f32>().unsqueeze(1) + Array::new([0.0, 100.0]));
        targets.to_vec()
    }))
}

#[test]
fn the_last_partial_batch_is_kept_unless_dropped() {
    for examples in 0..9 {
        for batch_size in [1, 2, 3, 4, 9, usize::MAX] {
            let (all, kept) = (Vec::from_iter(0..examples), loader(examples, batch_size));
            assert_eq!(targets(kept.iter()), Vec::from_iter(all.chunks(batch_size)));
            assert_eq!(kept.len(), all.chunks(batch_size).len());
            let dropped = kept.drop_last();
            assert_eq!(targets(dropped.iter()), Vec::from_iter(all.chunks_exact(batch_size)));
            assert_eq!(dropped.is_empty(), examples < batch_size);
        }
    }
}

#[test]
fn each_shuffled_pass_has_every_example_once_in_an_order_that_the_seed_fixes() {
    let (loader, mut rng) = (loader(50, 8), Rng::new(0));
    let [first, second] = [(); 2].map(|()| targets(loader.shuffled(&mut rng)).concat());
    assert_ne!(first, second);
    assert_eq!(first, targets(loader.shuffled(&mut Rng::new(0))).concat());
    for mut pass in [first, second] {
        assert!(!pass.is_sorted());
        pass.sort();
        assert_eq!(pass, Vec::from_iter(0..50));
    }
}

#[test]
fn the_examples_that_are_dropped_change_from_pass_to_pass() {
    let (loader, mut rng) = (loader(5, 3).drop_last(), Rng::new(0));
    let seen = Vec::from_iter((0..20).flat_map(|_| targets(loader.shuffled(&mut rng)).concat()));
    assert!(seen.len() == 60 && (0..5).all(|example| seen.contains(&example)));
}

#[test]
fn a_split_deals_each_row_once_and_follows_its_seed() {
    let split = |seed| {
        let (train, validation) = split_rows(50, 0.25, &mut Rng::new(seed));
        [train.to_vec(), validation.to_vec()]
    };
    assert_eq!(split(1).map(|rows| rows.len()), [37, 13]);
    let mut rows = split(1).concat();
    rows.sort();
    assert_eq!(rows, Vec::from_iter(0..50));
    assert_eq!(split(1), split(1));
    assert_ne!(split(1), split(2));
}
