//! Large, infinite and overflowing numbers; and work that must not be lost.

use ndgrad::inspect::{Graph, check_finite, gradcheck};

use super::*;
use crate::common::catch;

const INF: f32 = f32::INFINITY;

#[test]
fn equal_elements_have_no_spread_however_large() {
    for (value, count) in [(12345.678, 100), (0.1, 7), (-3.3e20, 1000), (12345.678, 5000)] {
        let x = leaf(Array::full([2, count], value));
        assert_eq!([x.array().std(1).item(), x.std(1).item()], [0.0; 2], "{value}");
        assert_eq!(x.var_over(1, 0).to_vec(), [0.0; 2]);
        let normed = [
            LayerNorm::new(count).forward(&x),
            BatchNorm::new(2).forward(&x.t()),
            ndgrad::nn::GroupNorm::new(1, 2).forward(&x.unsqueeze(0)),
        ];
        assert!(normed.iter().all(|out| out.eq(0.0).all()), "{value}");
    }
}

/// The gradient of `f` by `backward`, which must also be what `grad` gives.
fn slopes(x: impl Into<Array>, f: fn(&Tensor) -> Tensor) -> Vec<f32> {
    let x = leaf(x);
    f(&x).backward();
    assert_eq!(ndgrad::grad(&f(&x), &x).to_vec(), grad(&x));
    grad(&x)
}

#[test]
fn the_shares_of_a_logsumexp_add_up_to_one() {
    for large in [1e6, -1e9, 3e38] {
        assert_eq!(slopes([large, large], Tensor::logsumexp), [0.5, 0.5]);
    }
    let rows = [[-INF, -INF], [0.0, 0.0]];
    assert_eq!(slopes(rows, |x| x.logsumexp_over(1).logsumexp()), [0.0, 0.0, 0.5, 0.5]);
}

#[test]
fn a_certain_and_right_answer_has_no_binary_loss() {
    let logits = leaf([-INF, INF]);
    let losses = bce_with_logits(&logits, Array::new([0.0, 1.0]));
    losses.sum().backward();
    assert_eq!([losses.to_vec(), grad(&logits)], [[0.0; 2]; 2]);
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
        let w = Parameter::new(Array::new([-INF, 0.0]));
        w.tensor().set_grad(Array::new([0.0, 1.0]));
        make(&w).step();
        assert!(w.array().allclose(Array::new([-INF, -0.5]), 0.0, 1e-5), "{w:?}");
    }
}

#[test]
fn a_sum_of_integers_fits_or_says_to_cast() {
    let panic = catch(|| Array::from([200u8, 100, 7]).sum()).unwrap_err();
    assert!(panic.message.contains("307 does not fit in u8; cast"), "{panic:?}");
    assert_eq!(panic.file, file!());
    assert_eq!(Array::from([200u8, 100, 7]).cast::<u32>().sum().item(), 307);
    // Only the total has to fit.
    assert_eq!(Array::from([[100i8, 1], [100, 2], [-90, 3]]).sum_over(0).to_vec(), [110, 6]);
    assert!(catch(|| Array::from([i64::MIN, -1]).sum()).is_err());
}

#[test]
fn a_result_too_large_for_memory_names_its_op_and_shapes() {
    // 4·10¹⁸ bytes, which no machine can promise.
    let row = Array::new(1.0).expand(1_000_000_000);
    let column = row.unsqueeze(1);
    let panic = catch(|| &column - &row).unwrap_err();
    assert!(panic.message.starts_with("subtract: there is no memory"), "{panic:?}");
    assert!(panic.message.ends_with("from shapes [1000000000, 1] and [1000000000]"));
    let others: [&dyn Fn() -> Array; 3] =
        [&|| column.matmul(&column.t()), &|| column.where_(&Array::from(true), &row), &|| {
            Array::zeros([1_000_000_000; 2])
        }];
    for panic in others.map(|op| catch(op).unwrap_err()).iter().chain([&panic]) {
        assert!(panic.message.contains("no memory") && panic.file == file!(), "{panic:?}");
    }
}

#[test]
fn diagnoses_leave_another_threads_gradients_alone() {
    let w = Tensor::from(Array::from(1.0f64)).requires_grad();
    std::thread::scope(|scope| {
        let trainer = scope.spawn(|| (0..20_000).for_each(|_| (&w * 1.0).backward()));
        while !trainer.is_finished() {
            check_finite(|| &w * 3.0).unwrap();
            assert!(Graph::new(&(&w * 3.0)).trace().contains("gradient in: 3"));
            gradcheck(|x| &x[0] * &w, &[Array::from(2.0)]).unwrap();
        }
    });
    assert_eq!(w.grad().unwrap().item(), 20_000.0);
}

#[test]
fn freezing_for_a_moment_loses_nothing() {
    let w = Parameter::new(Array::new(3.0));
    let (y, grad) = (&w * &w, || w.grad().map(|grad| grad.item()));
    w.freeze();
    w.unfreeze();
    y.backward();
    assert_eq!(grad(), Some(6.0));

    w.freeze();
    y.backward(); // As in PyTorch, an older graph adds nothing to a frozen parameter.
    assert_eq!(grad(), None);
    w.unfreeze();
    assert_eq!(grad(), Some(6.0));

    w.freeze();
    w.zero_grad();
    w.unfreeze();
    assert_eq!(grad(), None);
}

#[test]
fn a_long_chain_of_ops_that_capture_their_input_can_be_dropped() {
    let mut y = leaf(1.0);
    for _ in 0..100_000 {
        let input = y.clone();
        y = Tensor::unary("same", &y, y.array().clone(), move |g, _, _| g * input.array());
    }
    assert_eq!(y.item(), 1.0);
}
