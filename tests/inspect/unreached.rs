//! Parameters that a loss does not reach.

use ndgrad::autograd::{BackFuncs, wrap_forward_fn};
use ndgrad::inspect::{Unreached, unreached};
use ndgrad::prelude::*;

use super::{DEPTH, assert_says, deep, on_a_small_stack};

/// What is said of the one parameter `w`.
fn reason(forward: impl FnOnce(&Tensor) -> Tensor) -> Option<String> {
    let w = Parameter::new(Array::new([1.0, 2.0]));
    let lost = unreached(&Parameters::new().parameter("w", &w), || forward(&w.tensor()));
    assert_eq!(w.grad(), None);
    lost.first().map(Unreached::to_string)
}

#[test]
fn one_live_path_is_enough() {
    assert_eq!(reason(|w| (w * w.detach()).sum()), None);
    assert_eq!(reason(|w| w.clone()), None);
}

#[test]
fn the_detach_that_matters() {
    let (cut, line) = located!(|h: &Tensor| h.detach());
    let forward = |w: &Tensor| {
        let _logged = w.detach().mean();
        let loss = cut(&w.exp()).reshape([2, 1]).sin().sum();
        let _logged = loss.detach();
        loss
    };
    let said = reason(forward).unwrap();
    assert!(said.starts_with(&format!("w is cut off by detach at {line}")), "{said}");
    assert!(!said.contains(" or "), "{said}");
    assert_says(reason(|w| cut(&w.exp()).requires_grad().sum()).unwrap(), &[&line]);
    assert_says(reason(|w| cut(w).requires_grad().sum()).unwrap(), &[&line]);
    assert_says(reason(|w| cut(w).requires_grad()).unwrap(), &[&line]);
    assert_says(reason(cut).unwrap(), &[&line]);
}

#[test]
fn two_detaches_of_one_tensor_are_both_named() {
    let (first, line1) = located!(|h: &Tensor| h.detach());
    let (second, line2) = located!(|h: &Tensor| h.detach());
    assert_says(reason(|w| (first(w), second(w)).0.sum()).unwrap(), &[&line1, " or ", &line2]);
}

#[test]
fn the_no_grad_that_matters() {
    let (guard, guard_line) = located!(|| NoGrad::new());
    let (op, op_line) = located!(|w: &Tensor| w.exp());
    let forward = |w: &Tensor| {
        no_grad(|| w.sum());
        let outer = guard();
        let hidden = no_grad(|| op(w));
        drop(outer);
        hidden.sum()
    };
    let says =
        [&format!("w is cut off by the NoGrad at {guard_line}")[..], &format!("exp at {op_line}")];
    assert_says(reason(forward).unwrap(), &says);

    let (forward, line) = located!(|w: &Tensor| no_grad(|| w.exp()).sum());
    assert_says(reason(forward).unwrap(), &[&format!("NoGrad at {line}")]);

    // A guard around the whole call counts too, whatever other tools have run under it.
    let _forgotten = guard();
    ndgrad::inspect::check_finite(|| no_grad(|| Tensor::new(1.0))).unwrap();
    assert_says(reason(op).unwrap(), &says);
}

#[test]
fn a_name_does_not_make_a_detach() {
    let namesake = |w: &Tensor| Tensor::unary("detach", w, w.array().clone(), |g, _, _| g.clone());
    assert_eq!(reason(namesake), None);
    assert_says(reason(|w| no_grad(|| namesake(w))).unwrap(), &["cut off by the NoGrad at "]);
    // The real one would cut the graph without the guard too.
    assert_says(reason(|w| no_grad(|| w.detach())).unwrap(), &["cut off by detach at "]);
}

#[test]
fn other_reasons() {
    let round = |w: &Tensor| {
        wrap_forward_fn(
            "round",
            [w],
            &[],
            w.array().map(f32::round),
            BackFuncs::not_differentiable(),
        )
    };
    assert_says(
        reason(|w| round(w).sum()).unwrap(),
        &["cut off by round at ", "not differentiable"],
    );
    assert_says(
        reason(|w| w.exp().sin().array().sum().into()).unwrap(),
        &["w gets as far as sin at "],
    );
    assert_says(reason(|_| Tensor::new(1.0)).unwrap(), &["w is used by no tensor op"]);
}

#[test]
fn each_layer_of_a_model_has_its_own_reason() {
    let model = Mlp::new([2, 2, 2, 2, 2], &mut Rng::new(0));
    let [a, b, c, _unused] = &model.layers[..] else { unreachable!() };
    c.weight.freeze();
    let lost = unreached(&model.parameters(), || {
        let hidden = a.forward(&Tensor::ones([2])).detach();
        c.forward(&no_grad(|| b.forward(&hidden))).sum()
    });
    let expected = [
        ("0.weight", "detach"),
        ("0.bias", "detach"),
        ("2.weight", "NoGrad"),
        ("2.bias", "NoGrad"),
        ("4.weight", "is frozen"),
        ("6.weight", "no tensor op"),
        ("6.bias", "no tensor op"),
    ];
    assert_eq!(lost.len(), expected.len(), "{lost:#?}");
    for (lost, (name, reason)) in lost.iter().zip(expected) {
        assert_eq!(lost.name(), name);
        assert_says(format!("{lost:?}"), &[reason]);
    }
}

#[test]
fn a_name_cannot_steer_the_terminal() {
    let parameters = Parameters::new().parameter("a\x1b\n", &Parameter::frozen(Array::new(1.0)));
    assert_eq!(unreached(&parameters, || Tensor::new(1.0))[0].to_string(), r"a\u{1b}\n is frozen");
}

#[test]
fn a_deep_graph() {
    on_a_small_stack(|| {
        assert_says(reason(|w| deep(&deep(w).detach())).unwrap(), &["cut off by detach"]);
        let cut_at_every_step = |w: &Tensor| (0..DEPTH).fold(w.clone(), |h, _| (h * w).detach());
        assert_says(reason(cut_at_every_step).unwrap(), &["cut off by detach"]);
    });
}
