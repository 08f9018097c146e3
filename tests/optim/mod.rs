//! Optimizers, clipping and schedules. The long literals are what PyTorch 2.13 gives in f64.

use ndgrad::prelude::*;

use crate::common::assert_close;

/// Three steps on two parameters. The second has no gradient in the second step, and the rate
/// falls to 0.05 for the third.
fn three_steps<O: Optimizer>(make: impl Fn([&Parameter; 2]) -> O) -> Array {
    let [a, b] = [[1.0, -2.0], [3.0, 4.0]].map(|values| Parameter::new(Array::new(values)));
    let mut optimizer = make([&a, &b]);
    for (step, grad) in [[0.5, -2.0], [1.0, 0.25], [-3.0, 1e-8]].into_iter().enumerate() {
        optimizer.zero_grad();
        a.tensor().accumulate_grad(Array::new(grad));
        if step != 1 {
            b.tensor().accumulate_grad(Array::new(grad));
        }
        if step == 2 {
            optimizer.set_learning_rate(optimizer.learning_rate() / 2.0);
        }
        optimizer.step();
    }
    Array::concat([a.array(), b.array()], 0)
}

#[test]
fn sgd_steps_as_in_pytorch() {
    assert_close(&three_steps(|both| Sgd::new(both, 0.1)), [1.0, -1.825, 3.1, 4.2], 2e-7);
    let got = three_steps(|both| Sgd::new(both, 0.1).momentum(0.9).weight_decay(0.01));
    assert_close(&got, [0.8856678745, -1.5672132, 3.0716765, 4.282102], 2e-7);
}

#[test]
fn adam_steps_as_in_pytorch() {
    let got = three_steps(|both| Adam::new(both, 0.1));
    assert_close(&got, [0.8203933618, -1.820617999, 2.931195935, 4.133502912], 2e-7);
    let got = three_steps(|both| AdamW::new(both, 0.1));
    assert_close(&got, [0.8180935704, -1.815800575, 2.926747435, 4.127454912], 2e-7);
    let got = three_steps(|both| Adam::new(both, 0.1).betas(0.5, 0.8).eps(0.1).weight_decay(0.2));
    assert_close(&got, [0.847953408, -1.830047053, 2.938772369, 4.085723911], 2e-7);
}

#[test]
fn decay_can_be_limited_to_some_parameters() {
    let [matrix, vector] = [Array::new([[8.0]]), Array::new([8.0])].map(Parameter::new);
    (matrix.tensor() * &vector * 0.0).backward();
    let values = || [matrix.array().item(), vector.array().item()];
    // The gradients are 0, so a value shrinks by rate·decay = ¼ or not at all.
    Sgd::new([&matrix, &vector], 0.5).weight_decay(0.5).decay_only(|name, _| name == "1").step();
    assert_eq!(values(), [8.0, 6.0]);
    let adam = AdamW::new([&matrix, &vector], 0.5).weight_decay(0.5);
    adam.decay_only(|_, value| value.ndim() == 2).step();
    assert_eq!(values(), [6.0, 6.0]);
}

#[test]
fn a_weight_that_two_layers_share_is_stepped_once() {
    let rng = &mut Rng::new(0);
    let [first, mut second] = [(); 2].map(|()| Linear::new(1, 1, rng).without_bias());
    let weight = first.weight.clone();
    second.weight = weight.clone();
    let model = Sequential::new(first).then(second);
    assert_eq!(
        (model.parameters().names(), model.parameters().count()),
        (vec!["0.weight".into()], 1)
    );

    weight.set(Array::new([[3.0]]));
    model.forward(&Tensor::new([1.0])).backward(); // The output is w², so the gradient is 6.
    Sgd::new(model.parameters(), 0.25).step();
    assert_eq!(weight.array().item(), 1.5);
    Adam::new(model.parameters(), 0.25).step(); // Adam's first step is as long as its rate.
    assert_close(&weight.array(), [[1.25]], 1e-6);
    assert_eq!(clip_grad_norm(model.parameters(), 3.0), 6.0);
    assert_close(&weight.grad().unwrap(), [[3.0]], 1e-6);
}

#[test]
fn a_frozen_parameter_stays_put_until_it_is_unfrozen() {
    let [a, b] = [2.0, 4.0].map(|value| Parameter::new(Array::new(value)));
    let mut sgd = Sgd::new([&a, &b], 0.25).weight_decay(1.0);
    let mut step = || {
        sgd.zero_grad();
        (a.tensor() * &b).backward();
        sgd.step();
        [a.array().item(), b.array().item()]
    };
    Parameters::from([&a]).freeze();
    assert_eq!(step(), [2.0, 2.5]); // b −= (2 + 4)/4
    Parameters::from([&a]).unfreeze();
    assert_eq!(step(), [0.875, 1.375]); // Each loses (2.5 + 2)/4.
}

#[test]
fn views_as_values_and_gradients_are_stepped_element_by_element() {
    let shared = Array::new([[1.0, 2.0], [3.0, 4.0]]);
    let [a, b] = [shared.t(), Array::new([5.0]).expand([2, 2])].map(Parameter::new);
    a.tensor().set_grad(Array::new([10.0, 20.0]).expand([2, 2]));
    b.tensor().set_grad(shared.t());
    Sgd::new([&a, &b], 1.0).momentum(0.5).step();
    assert_eq!(a.array(), Array::new([[-9.0, -17.0], [-8.0, -16.0]]));
    assert_eq!(b.array(), Array::new([[4.0, 2.0], [3.0, 1.0]]));
    assert_eq!(shared.to_vec(), [1.0, 2.0, 3.0, 4.0]);
}

#[test]
fn no_state_decays_into_subnormal_numbers() {
    let w = Parameter::new(Array::new([1.0]));
    let optimizers: [(Box<dyn Optimizer>, &[&str]); 3] = [
        (Box::new(Adam::new([&w], 1e-3)), &["0.exp_avg", "0.exp_avg_sq"]),
        (Box::new(AdamW::new([&w], 1e-3).betas(0.9, 0.95)), &["0.exp_avg", "0.exp_avg_sq"]),
        (Box::new(Sgd::new([&w], 1e-3).momentum(0.9)), &["0.momentum_buffer"]),
    ];
    for (mut optimizer, names) in optimizers {
        let state = Vec::from_iter(names.iter().map(|name| optimizer.state().get(name).unwrap()));
        for step in 0..=2000 {
            w.tensor().set_grad(Array::new([if step == 0 { 0.01 } else { 0.0 }]));
            optimizer.step();
            for value in state.iter().map(|state| state.array().item()) {
                assert!(value.is_normal() || (value == 0.0 && step > 500), "{value:e} at {step}");
            }
        }
    }
}

#[test]
fn clipping_scales_all_gradients_by_one_factor() {
    let [a, b, unused] = [Array::zeros(2), Array::new(0.0), Array::zeros(1)].map(Parameter::new);
    a.tensor().set_grad(Array::new([3.0, -4.0]));
    b.tensor().set_grad(Array::new(12.0));
    let all = Parameters::from([&a, &unused, &b]);
    assert_eq!(clip_grad_norm(&all, 14.0), 13.0);
    assert_eq!(a.grad().unwrap().to_vec(), [3.0, -4.0]);
    assert_eq!(clip_grad_norm(&all, 2.0), 13.0);
    assert_close(&a.grad().unwrap(), [0.461538426, -0.615384568], 1e-7);
    assert_close(&b.grad().unwrap(), 1.846153704, 1e-7);
    assert!(unused.grad().is_none());
}

#[test]
fn clipping_tames_a_gradient_whose_square_overflows() {
    let w = Parameter::new(Array::zeros(2));
    w.tensor().set_grad(Array::new([3e20, -4e20]));
    assert_close(&Array::from(clip_grad_norm([&w], 1.0)), 5e20, 1e-6);
    assert_close(&w.grad().unwrap(), [0.6, -0.8], 1e-6);
}

#[test]
fn schedules_give_pytorchs_rates() {
    let check = |schedule: Schedule, want: &[f64]| {
        assert_close(&Array::from_iter((0..want.len()).map(|step| schedule.at(step))), want, 1e-10)
    };
    // CosineAnnealingLR, StepLR, and LinearLR followed by CosineAnnealingLR.
    let cosine = Schedule::cosine(0.1, 0.01, 5);
    check(cosine, &[0.1, 0.09140576475, 0.06890576475, 0.04109423525, 0.01859423525, 0.01]);
    check(Schedule::step(0.1, 2, 0.3), &[0.1, 0.1, 0.03, 0.03, 0.009, 0.009]);
    let warmed = Schedule::cosine(0.1, 0.01, 3).warm_up(4);
    check(warmed, &[0.025, 0.05, 0.075, 0.1, 0.1, 0.0775, 0.0325, 0.01]);

    // PyTorch's cosine would climb again; ours stays down.
    assert_eq!([cosine.at(8), Schedule::cosine(0.1, 0.01, 0).at(0)], [0.01, 0.01]);
    check(Schedule::constant(0.1).warm_up(2), &[0.05, 0.1, 0.1, 0.1]);
}

#[test]
fn adam_follows_tiny_gradients_when_eps_is_tinier() {
    // With a steady gradient g, every step is rate·g / (g + eps).
    for (eps, step) in [(1e-15, 0.1 / 1.1), (0.0, 0.1)] {
        let w = Parameter::new(Array::new(0.0));
        let mut adam = Adam::new(&vec![w.clone()], 0.1).eps(eps);
        (&w * 1e-14).backward();
        (0..3).for_each(|_| adam.step());
        assert!(w.array().allclose(-3.0 * step, 1e-4, 0.0), "{w:?} with eps {eps}");
    }
}

#[test]
fn an_infinite_parameter_stays_so() {
    type Make = fn(&Parameter) -> Box<dyn Optimizer>;
    let optimizers: [Make; 4] = [
        |w| Box::new(Sgd::new([w], 0.5)),
        |w| Box::new(Sgd::new([w], 0.5).momentum(0.9)),
        |w| Box::new(Adam::new([w], 0.5)),
        |w| Box::new(AdamW::new([w], 0.5)),
    ];
    for make in optimizers {
        let w = Parameter::new(Array::new([f32::NEG_INFINITY, 0.0]));
        w.tensor().set_grad(Array::new([0.0, 1.0]));
        make(&w).step();
        assert!(w.array().allclose(Array::new([f32::NEG_INFINITY, -0.5]), 0.0, 1e-5), "{w:?}");
    }
}
