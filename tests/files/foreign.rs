//! Checkpoints that differ from the model: renaming, skipping and transposing.

use std::path::PathBuf;

use ndgrad::checkpoint::{self, Loader, Saver};
use ndgrad::io::safetensors::{Reader, Writer};
use ndgrad::prelude::*;

use super::{Folder, assert_fails, fixture};

/// A file in which each tensor counts up from 1.
fn file(folder: &Folder, tensors: &[(&str, &[usize])]) -> PathBuf {
    let mut file = Writer::new();
    for &(name, shape) in tensors {
        let values = (1..=shape.iter().product()).map(|i: usize| i as f32);
        file.tensor(name, &Array::from_vec(values.collect(), shape));
    }
    file.save(folder.path("model")).unwrap();
    folder.path("model")
}

fn zeros(tensors: &[(&str, &[usize])]) -> Parameters {
    tensors
        .iter()
        .map(|&(name, shape)| (name.into(), Parameter::new(Array::zeros(shape))))
        .collect()
}

fn values(model: &Parameters, name: &str) -> Vec<f32> {
    model.get(name).unwrap().array().to_vec()
}

#[test]
fn a_file_like_gpt2s_loads_with_or_without_its_prefix() {
    for prefix in ["", "transformer."] {
        let folder = Folder::new();
        let [wte, fc, mask] = ["wte", "c_fc", "attn.bias"].map(|name| format!("{prefix}{name}"));
        let path = file(&folder, &[(&wte, &[2]), (&fc, &[2, 3]), (&mask, &[1, 1, 2, 2])]);
        let model = zeros(&[("wte", &[2]), ("c_fc", &[3, 2])]);
        let model = model.clone().parameter("lm_head", &model.get("wte").unwrap());
        assert_fails(Loader::new(&model).load(&path), &["unexpected", "attn.bias"]);

        // The order of the calls does not matter: renaming comes first.
        let loader = Loader::new(&model).skip(|name| name == "attn.bias");
        let loader = loader.transpose(|name| name == "c_fc").strip_prefix("transformer.");
        let left_out = loader.load_and_report(&path).unwrap();
        assert_eq!((left_out.of_file, left_out.of_model), (vec![mask], vec![]));
        assert_eq!(values(&model, "c_fc"), [1.0, 4.0, 2.0, 5.0, 3.0, 6.0]);
        assert_eq!(values(&model, "lm_head"), [1.0, 2.0]);
    }
}

#[test]
fn a_new_head_keeps_its_values_and_is_reported() {
    let folder = Folder::new();
    let path = file(&folder, &[("net.trunk", &[2]), ("net.fc", &[5])]);
    let model = zeros(&[("body", &[2]), ("fc", &[3]), ("extra", &[1])]);
    let loader = || {
        let loader = Loader::new(&model).strip_prefix("net.").skip(|name| name == "fc");
        loader.rename(|name| if name == "trunk" { "body" } else { name }.into())
    };
    assert_fails(loader().load(&path), &[r#"does not fit; missing: "extra""#]);
    assert_eq!(values(&model, "body"), [0.0; 2]);

    let left_out = loader().skip(|name| name == "extra").load_and_report(&path).unwrap();
    assert_eq!(left_out.of_file, ["net.fc"]);
    assert_eq!(left_out.of_model, ["fc", "extra"]);
    assert_eq!((values(&model, "body"), values(&model, "fc")), (vec![1.0, 2.0], vec![0.0; 3]));
}

#[test]
fn a_rule_that_goes_wrong_is_an_error_and_changes_nothing() {
    let folder = Folder::new();
    let tensors: [(&str, &[usize]); 2] = [("a", &[2, 3]), ("b", &[2])];
    let (path, model) = (file(&folder, &tensors), zeros(&tensors));
    let load = Loader::new(&model).rename(|_| "a".into()).load(&path);
    assert_fails(load, &[r#""a" and "b" would both be named "a""#]);
    let load = Loader::new(&model).transpose(|name| name == "b").load(&path);
    assert_fails(load, &[r#"cannot transpose "b" of shape [2]"#]);
    let load = Loader::new(&model).transpose(|name| name == "a").load(&path);
    assert_fails(load, &[r#""a" is [3, 2] but should be [2, 3]"#]);
    assert_eq!((values(&model, "a"), values(&model, "b")), (vec![0.0; 6], vec![0.0; 2]));
}

#[test]
fn skipping_one_name_of_a_tied_weight_loads_it_by_the_other() {
    let (folder, model) = (Folder::new(), zeros(&[("input", &[2])]));
    let model = model.clone().parameter("output", &model.get("input").unwrap());
    let path = file(&folder, &[("input", &[2]), ("output", &[9])]);
    let left_out = Loader::new(&model).skip(|n| n == "output").load_and_report(path).unwrap();
    assert_eq!((left_out.of_file, left_out.of_model), (vec!["output".into()], vec![]));
    assert_eq!(values(&model, "output"), [1.0, 2.0]);
}

#[test]
fn a_dropouts_generator_is_renamed_and_skipped_with_its_layer() {
    let (folder, layer) = (Folder::new(), |seed| Dropout::new(0.5, &mut Rng::new(seed)));
    let under = |name, layer: &Dropout| Parameters::<f32>::new().child::<Tensor>(name, layer);
    let mask = |layer: &Dropout| layer.forward(&Tensor::ones([64])).array().to_vec();
    Saver::new(under("net.drop", &layer(1))).save(folder.path("model")).unwrap();
    for (skip, seed) in [(false, 1), (true, 2)] {
        let loaded = layer(2);
        let loader = Loader::new(under("drop", &loaded)).strip_prefix("net.");
        loader.skip(move |_| skip).load(folder.path("model")).unwrap();
        assert_eq!(mask(&loaded), mask(&layer(seed)));
    }
}

#[test]
fn only_the_count_of_batches_may_be_missing() {
    let (folder, norm) = (Folder::new(), BatchNorm::new(2));
    let tensors = ["weight", "bias", "running_mean", "running_var"].map(|name| (name, &[2][..]));
    assert_fails(checkpoint::load(file(&folder, &tensors[..3]), &norm), &[r#": "running_var""#]);
    let left_out = Loader::new(norm.parameters()).load_and_report(file(&folder, &tensors));
    assert_eq!(left_out.unwrap().of_model, ["num_batches_tracked"]);
    assert_eq!(values(&norm.parameters(), "running_var"), [1.0, 2.0]);
}

#[test]
fn the_format_is_pt_unless_the_user_sets_it_and_only_the_users_comes_back() {
    let folder = Folder::new();
    let (path, saver) = (folder.path("model"), || Saver::new(zeros(&[("a", &[1])])));
    let stored = || Reader::open(&path).unwrap().metadata()["format"].clone();
    let given = || Vec::from_iter(checkpoint::metadata(&path).unwrap());
    saver().save(&path).unwrap();
    assert_eq!((stored(), given()), ("pt".into(), vec![]));
    for own in ["pt", "mine"] {
        let expected = vec![("format".to_string(), own.to_string())];
        saver().metadata("format", own).save(&path).unwrap();
        assert_eq!((stored(), given()), (own.into(), expected.clone()));
        // Another program's file, and then one of ours that does not say who set the key.
        let mut file = Writer::new();
        file.metadata("format", own).save(&path).unwrap();
        assert_eq!(given(), expected);
        file.metadata("ndgrad.format", "1").save(&path).unwrap();
        assert_eq!(given(), expected);
    }
}

/// Python's safetensors wrote the fixture, from the table in the docs of `checkpoint`.
#[test]
fn format_1_with_pt_opens_and_is_what_we_write() {
    let (folder, model) = (Folder::new(), zeros(&[("weight", &[2])]));
    let path = fixture("format-1-pt.safetensors");
    Loader::new(&model).load(&path).unwrap();
    assert_eq!(values(&model, "weight"), [1.0, -2.0]);
    assert_eq!(checkpoint::metadata(&path).unwrap(), [("step".into(), "1".into())].into());

    Saver::new(&model).metadata("step", 1).save(folder.path("ours")).unwrap();
    let [ours, kept] = [folder.path("ours"), path].map(|path| Reader::open(path).unwrap());
    assert_eq!(ours.metadata(), kept.metadata());
}

/// What is wrong with loading a file of these names into a model of those.
fn misfit(saved: &[String], own: &[String]) -> String {
    let [saved, own] =
        [saved, own].map(|names| Vec::from_iter(names.iter().map(|name| (&**name, &[1][..]))));
    let error =
        Loader::new(zeros(&own)).load(file(&Folder::new(), &saved)).unwrap_err().to_string();
    error.split_once("does not fit; ").unwrap().1.into()
}

fn blocks(prefix: &str, count: usize) -> Vec<String> {
    (0..count).flat_map(|i| ["w", "b"].map(|name| format!("{prefix}{i}.{name}"))).collect()
}

#[test]
fn a_long_misfit_shows_a_few_names_and_a_count() {
    let want = r#"missing: "1.w", "1.b", "2.w", "2.b", and 994 more"#;
    assert_eq!(misfit(&blocks("", 1), &blocks("", 500)), want);
    let want = r#"unexpected: "1.b", "1.w", "2.b", "2.w""#;
    assert_eq!(misfit(&blocks("", 3), &blocks("", 1)), want);

    let (folder, names) = (Folder::new(), blocks("", 50));
    let sized = |shape: &'static [usize]| Vec::from_iter(names.iter().map(|name| (&**name, shape)));
    let load = Loader::new(zeros(&sized(&[1]))).load(file(&folder, &sized(&[2])));
    assert_fails(load, &[r#""1.b" is [2] but should be [1], and 96 more"#]);
}

#[test]
fn a_misfit_notices_a_prefix() {
    let hint = |saved: &[String], own: &[String]| {
        misfit(saved, own).split_once("another prefix: ").map(|(_, hint)| hint.to_string())
    };
    for (theirs, ours, want) in [
        ("module.", "", r#""module." in place of "", in 24 name(s); see `Loader::strip_prefix`"#),
        ("h.", "net.é.h.", r#""" in place of "net.é.", in 24 name(s); see `Loader::rename`"#),
        (
            "submodel.h.",
            "model.h.",
            r#""submodel." in place of "model.", in 24 name(s); see `Loader::rename`"#,
        ),
    ] {
        let (mut saved, mut own) = (blocks(theirs, 12), blocks(ours, 12));
        assert_eq!(hint(&saved, &own).unwrap(), want);
        // As in a real file: a head that has no prefix, a stored mask, and a name that is left out.
        saved.extend(["head.w".into(), format!("{theirs}0.mask")]);
        own.extend(["head.w".into(), "t.w".into()]);
        assert_eq!(hint(&saved, &own).unwrap(), want);
    }
    assert_eq!(hint(&["old".into()], &["new".into()]), None);
    assert_eq!(hint(&blocks("h.", 12), &["head.w".into(), "head.b".into()]), None);
}
