//! How graphs are built, kept and walked.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

use ndgrad::autograd::{BackFuncs, is_grad_enabled, topological_sort, wrap_forward_fn};
use ndgrad::prelude::*;

use crate::common::{catch, grad, leaf};

#[test]
fn a_second_backward_adds_the_same_again() {
    let x = leaf([1.0, 2.0]);
    let square = &x * &x;
    square.retain_grad();
    let y = (&square * 3.0).sum();
    assert!(x.grad().is_none());
    y.backward();
    let first = x.grad().unwrap();
    y.backward();
    assert_eq!((first.to_vec(), grad(&x)), (vec![6.0, 12.0], vec![12.0, 24.0]));
    assert_eq!(grad(&square), [6.0, 6.0]);
    x.zero_grad();
    assert!(x.grad().is_none());
}

#[test]
fn only_leaves_keep_a_gradient_unless_asked() {
    let (x, constant) = (leaf(2.0), Tensor::new(5.0));
    let h = &x * &constant;
    let y = &h * &h;
    y.backward();
    assert_eq!(grad(&x), [100.0]);
    assert!(h.grad().is_none() && y.grad().is_none() && constant.grad().is_none());
    assert_eq!([&x, &constant, &h].map(Tensor::is_leaf), [true, true, false]);
    assert_eq!([&x, &constant, &h].map(Tensor::needs_grad), [true, false, true]);
}

#[test]
fn a_leaf_can_be_the_end_and_one_element_counts_as_a_scalar() {
    let x = leaf([[4.0]]);
    x.backward();
    assert_eq!(x.grad(), Some(Array::new([[1.0]])));
    x.set_grad(Array::new([[7.0]]));
    x.accumulate_grad(Array::new([[2.0]]));
    assert_eq!(grad(&x), [9.0]);
}

#[test]
fn requires_grad_does_not_cut_a_graph() {
    let x = leaf(2.0);
    (x.clone().requires_grad() * 3.0).requires_grad().backward();
    assert_eq!(grad(&x), [3.0]);
}

#[test]
fn gradients_that_start_as_one_array_stay_apart() {
    let (x, y, sent) = (leaf([0.0, 0.0]), leaf([0.0, 0.0]), Array::new([1.0, 2.0]));
    (&x + &y).backward_with(&sent);
    (&x + &x).backward_with(&sent);
    assert_eq!([grad(&x), grad(&y), sent.to_vec()], [[3.0, 6.0], [1.0, 2.0], [1.0, 2.0]]);
}

#[test]
fn an_update_never_changes_what_a_graph_saved() {
    let (w, mut input) = (Parameter::new(Array::new([2.0])), Array::new([5.0]));
    let y = w.tensor() * &w * &input;
    let mut sgd = Sgd::new([&w], 1.0);
    y.backward();
    sgd.step();
    input.fill_(0.0);
    w.add_(&Array::new([4.0]), 0.5);
    assert_eq!(w.array().item(), -16.0); // 2 − 20 + 2
    sgd.zero_grad();
    y.backward();
    assert_eq!((y.item(), w.grad().unwrap().item()), (20.0, 20.0));
}

#[test]
fn a_recipe_outlives_backward_and_tells_how_the_tensor_was_made() {
    let x = leaf([[1.0, 2.0]]);
    let (product, line) = (Tensor::new(3.0) * &x, line!());
    let y = product.sum_over(keepdim(-1));
    y.backward();

    let sum = y.recipe().unwrap();
    assert_eq!(sum.kwargs(), [("axes", "[1]".into()), ("keepdim", "true".into())]);
    assert_eq!(sum.to_string(), format!("sum(axes=[1], keepdim=true) at {}", sum.location()));
    let recipe = sum.args()[0].recipe().unwrap();
    assert_eq!((recipe.location().file(), recipe.location().line()), (file!(), line));
    assert_eq!(
        Vec::from_iter(recipe.parents().map(|(at, parent)| (at, parent.id()))),
        [(1, x.id())]
    );
    assert_eq!(recipe.args()[0].item(), 3.0);
    assert_eq!(
        format!("{recipe:?}"),
        format!("Recipe(multiply at {}, parents=[1])", recipe.location())
    );
}

#[test]
fn dropping_one_user_of_a_graph_leaves_it_whole_for_another() {
    let x = leaf(2.0);
    let h = &x * 3.0 * 5.0;
    let (kept, dropped) = (&h * 7.0, h.exp().log());
    drop((h, dropped));
    kept.backward();
    assert_eq!(grad(&x), [105.0]);
}

#[test]
fn debug_shows_the_tensor_and_not_its_graph() {
    let x = leaf([1.0, 2.0]);
    assert_eq!(format!("{:?}", x.detach()), "Tensor([1. 2.], shape=[2])");
    assert_eq!(format!("{x:?}"), "Tensor([1. 2.], shape=[2], requires_grad)");
    assert_eq!(format!("{:?}", -(&x + 1.0)), "Tensor([-2. -3.], shape=[2], func=negative)");
    assert_eq!(format!("{x:.2}"), "[1.00 2.00]");
}

#[test]
fn constants_record_nothing() {
    let x = leaf(1.0);
    let sign = wrap_forward_fn("sign", [&x], &[], Array::new(1.0), BackFuncs::not_differentiable());
    for constant in [Tensor::new(1.0).exp() + 2.0, no_grad(|| x.exp()), x.detach(), sign] {
        assert!(!constant.needs_grad() && constant.recipe().is_none() && constant.id() == 0);
    }
}

#[test]
fn no_grad_nests_survives_a_panic_and_stays_on_its_thread() {
    let (outer, inner) = (NoGrad::new(), NoGrad::new());
    no_grad(|| ());
    assert!(!is_grad_enabled() && thread::spawn(is_grad_enabled).join().unwrap());
    drop(outer);
    assert!(!is_grad_enabled());
    drop(inner);
    assert!(is_grad_enabled());
    catch(|| no_grad(|| panic!())).unwrap_err();
    assert!(is_grad_enabled());
}

#[test]
fn an_older_graph_runs_backward_under_no_grad() {
    let x = leaf(3.0);
    let y = &x * &x;
    no_grad(|| y.backward());
    assert_eq!(grad(&x), [6.0]);
}

#[test]
fn backward_functions_get_the_result_and_every_argument() {
    // Each digit of the gradient shows one of the four things that were passed.
    let digits =
        |g: &Array, out: &Array, x: &Array, y: &Array| g * 1000.0 + out * 100.0 + x * 10.0 + y;
    let (x, y) = (leaf(3.0), leaf(4.0));
    Tensor::binary("digits", &x, &y, Array::new(2.0), digits, digits).backward();
    assert_eq!([grad(&x), grad(&y)], [[1234.0]; 2]);
}

/// `x + y`, counting the calls of each backward function.
fn counted_add(x: &Tensor, y: &Tensor, calls: &Arc<[AtomicUsize; 2]>) -> Tensor {
    let mut back = BackFuncs::new();
    for position in [1, 0] {
        let calls = Arc::clone(calls);
        back.add(position, move |grad_out, _, _| {
            calls[position].fetch_add(1, Relaxed);
            grad_out.clone()
        });
    }
    wrap_forward_fn("counted_add", [x, y], &[], x.array() + y.array(), back)
}

#[test]
fn no_backward_function_runs_for_a_constant() {
    let calls = Arc::default();
    counted_add(&Tensor::new(1.0), &leaf(2.0), &calls).backward();
    assert_eq!(calls.each_ref().map(|count| count.load(Relaxed)), [0, 1]);
}

#[test]
fn each_backward_function_runs_once_however_many_paths_there_are() {
    let (x, calls) = (leaf(1.0), Arc::default());
    (0..16).fold(x.clone(), |y, _| counted_add(&y, &y, &calls)).backward();
    assert_eq!(grad(&x), [65536.0]);
    assert_eq!(calls.each_ref().map(|count| count.load(Relaxed)), [16, 16]);
}

#[test]
fn random_graphs_are_sorted_and_their_paths_counted() {
    let mut rng = Rng::new(0);
    for _ in 0..200 {
        // With sums alone, a gradient is the number of paths, which can also be counted forwards.
        let (mut nodes, mut paths) = (vec![leaf(0.0), Tensor::new(0.0)], vec![1.0, 0.0]);
        for _ in 0..15 {
            let (a, b) = (rng.below(nodes.len()), rng.below(nodes.len()));
            nodes.push(&nodes[a] + &nodes[b]);
            paths.push(paths[a] + paths[b]);
        }
        let end = &nodes[16] + &nodes[0];
        end.backward();
        assert_eq!(grad(&nodes[0]), [paths[16] + 1.0]);

        let mut seen = Vec::new();
        for tensor in topological_sort(&end) {
            assert!(tensor.needs_grad() && !seen.contains(&tensor.id()));
            let mut parents = tensor.recipe().into_iter().flat_map(|recipe| recipe.parents());
            assert!(parents.all(|(_, parent)| seen.contains(&parent.id())));
            seen.push(tensor.id());
        }
    }
}

#[test]
fn a_chain_of_a_million_ops_needs_no_stack() {
    let work = || {
        let x = leaf(1.0);
        let chain = || (0..1_000_000).fold(x.clone(), |y, _| -y);
        chain().backward();
        assert_eq!(grad(&x), [1.0]);
        drop(chain());
        // Chains in which each tensor is held twice, and is the second argument.
        drop((0..100_000).fold(x.clone(), |y, _| &y * &y));
        drop((0..100_000).fold(x.clone(), |y, _| 1.0 - y));
    };
    thread::Builder::new().stack_size(256 << 10).spawn(work).unwrap().join().unwrap();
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
