//! The twelve steps, a module each: `cargo test --test steps step01` grades step 1.
//! The array's seven stages come before them, as `array01` and so on.
//!
//! The tests of a step use that step and the ones before it, never a later one. Every expected
//! number was worked by hand, and the working stands beside it. NOTES.md has a chapter on each step.

#[macro_use]
#[path = "steps/checks.rs"]
mod checks;

#[allow(dead_code)] // Its `main`.
#[path = "../examples/by_hand.rs"]
mod by_hand;
#[path = "../examples/mnist/train.rs"]
mod mnist;

use checks::{check, check_grad, check_refuses};
use ndgrad::autograd::{BackFuncs, Recipe, backprop, topological_sort, wrap_forward_fn};
use ndgrad::ops::{log_back, multiply_back0, multiply_back1, unbroadcast};
use ndgrad::prelude::*;

fn leaf(values: impl Into<Array>) -> Tensor {
    Tensor::new(values).requires_grad()
}

fn parent_positions(recipe: &Recipe) -> Vec<usize> {
    recipe.parents().map(|(position, _)| position).collect()
}

#[track_caller]
fn recipe_of(tensor: &Tensor) -> &Recipe {
    tensor.recipe().expect("an argument needs a gradient, so the result needs a recipe")
}

fn ten_to_fifteen() -> Array {
    Array::new([[10.0, 11.0, 12.0], [13.0, 14.0, 15.0]])
}

#[track_caller]
fn check_small_product(matmul: fn(&Array, &Array) -> Array, advice: &str) {
    let a = Array::new([[1.0, 10.0, 100.0], [2.0, 0.0, -1.0]]);
    let b = Array::new([[1.0, 2.0, 3.0, 4.0], [5.0, 6.0, 7.0, 8.0], [9.0, 0.0, 1.0, 2.0]]);
    // Row 0 spells each column of b from the bottom up. Row 1 is twice b's first row less its last.
    check(&matmul(&a, &b), [[951.0, 62.0, 173.0, 284.0], [-7.0, 4.0, 5.0, 6.0]], advice);
}

/// Strides. Until the odometer works, elements are read one at a time, with `get`.
mod array01 {
    use super::*;

    #[test]
    fn each_axis_steps_over_those_after_it() {
        let advice = "Layout::dense: a stride is the product of the sizes after its axis";
        let a = Array::zeros([2, 3, 4]);
        // 3·4, 4 and 1.
        expect!(a.strides(), [12, 4, 1], "{advice}");
        expect!(a.shape(), [2, 3, 4], "Layout::dense: the shape stays as it is");
        expect!(Array::zeros([5]).strides(), [1], "{advice}");
        expect!(
            Array::from_vec(vec![7.0], [0usize; 0]).item(),
            7.0,
            "Layout::dense: the offset is 0"
        );
    }

    #[test]
    fn an_index_leads_to_its_element() {
        // Each element is its own position: 1·12 + 2·4 + 3, and 1·12 + 0·4 + 2.
        let a = Array::from_vec(Vec::from_iter(0..24), [2, 3, 4]);
        let advice = "Layout::position: add up each entry of the index times its stride";
        expect!([a.get([1, 2, 3]), a.get([1, 0, 2])], [23, 14], "{advice}");
    }

    #[test]
    fn a_transpose_has_other_strides() {
        // The strides are [1, 3]: position 2·1 + 0·3.
        let advice = "Layout::position: use the strides, and not the shape";
        expect!(ten_to_fifteen().t().get([2, 0]), 12.0, "{advice}");
    }
}

/// Views.
mod array02 {
    use super::*;

    #[test]
    fn each_axis_takes_its_stride_along() {
        let a = Array::zeros([2, 3, 4]).permute([1, 2, 0]);
        expect!(a.shape(), [3, 4, 2], "permute_to: axis i of the result is axis axes[i]");
        // They were [12, 4, 1].
        expect!(a.strides(), [4, 1, 12], "permute_to: reorder the strides as you do the sizes");
    }

    #[test]
    fn a_slice_starts_later() {
        let a = ten_to_fifteen().slice(0, 1..2);
        expect!(a.shape(), [1, 3], "slice_to: the axis has as many elements as the range");
        // The offset is 1·3.
        let advice = "slice_to: the offset grows by start·stride, and Layout::position must add it";
        expect!(a.get([0, 1]), 14.0, "{advice}");
        let advice = "slice_to: add to the offset that is there already";
        expect!(a.slice(1, 2..3).get([0, 0]), 15.0, "{advice}");
    }

    #[test]
    fn a_step_multiplies_the_stride() {
        // 1, 3 and 5.
        let a = Array::from(0..7).slice_step(0, 1..6, 2);
        expect!(a.shape(), [3], "slice_to: 1..6 in steps of 2 is 1, 3 and 5, so round up");
        expect!(a.strides(), [2], "slice_to: the stride is multiplied by the step");
        expect!(a.get([0]), 1, "slice_to: move the offset by the old stride, not the new one");
        expect!(a.slice_step(0, .., 2).get([1]), 5, "slice_to: multiply the stride; do not set it");
    }

    #[test]
    fn a_view_of_a_view_keeps_the_offset() {
        // [[11, 12], [14, 15]], transposed.
        let a = ten_to_fifteen().slice(1, 1..3).permute([1, 0]);
        expect!(a.get([0, 1]), 14.0, "permute_to: keep the offset");
    }
}

/// The odometer, and the reshape that needs it.
mod array03 {
    use super::*;

    #[test]
    fn the_last_axis_turns_fastest() {
        let a = Array::from_fn([2, 3], |index| 10 * index[0] + index[1]);
        let advice = "Odometer::advance: turn the last axis, and carry when it reaches its size";
        expect!(a.to_vec(), [0, 1, 2, 10, 11, 12], "{advice}");
    }

    #[test]
    fn the_position_follows_the_strides() {
        let advice = "Odometer::advance: a turn adds the stride, and a carry takes size·stride off";
        check(&ten_to_fifteen().t(), [[10.0, 13.0], [11.0, 14.0], [12.0, 15.0]], advice);
        check(&ten_to_fifteen().slice(1, 1..3), [[11.0, 12.0], [14.0, 15.0]], advice);
    }

    #[test]
    fn a_carry_may_cause_another() {
        // The strides are [1, 2, 4].
        let a = Array::from_vec(Vec::from_iter(0..8), [2, 2, 2]).permute([2, 1, 0]);
        let advice = "Odometer::advance: after [0, 1, 1] comes [1, 0, 0], so carry in a loop";
        expect!(Vec::from_iter(a.iter()), [0, 4, 2, 6, 1, 5, 3, 7], "{advice}");
    }

    #[test]
    fn a_reshape_keeps_the_row_major_order() {
        let a = ten_to_fifteen();
        let advice = "reshape_to: a dense layout of the new shape";
        check(&a.reshape([3, 2]), [[10.0, 11.0], [12.0, 13.0], [14.0, 15.0]], advice);
        let advice = "reshape_to: a transpose is not in row-major order, so make it contiguous";
        check(&a.t().reshape([6]), [10.0, 13.0, 11.0, 14.0, 12.0, 15.0], advice);
        let advice = "reshape_to: a contiguous array may have an offset; keep it";
        check(&a.slice(0, 1..2).reshape([3]), [13.0, 14.0, 15.0], advice);
    }
}

/// Broadcasting, and `zip`.
mod array04 {
    use super::*;

    #[test]
    fn a_repeated_axis_has_stride_0() {
        let advice = "broadcast_stride: line up from the right; an added axis has stride 0";
        expect!(Array::zeros([3]).expand([2, 3]).strides(), [0, 1], "{advice}");
        expect!(ten_to_fifteen().t().expand([4, 3, 2]).strides(), [0, 1, 3], "{advice}");
        let advice = "broadcast_stride: an axis of size 1 gets stride 0 too";
        expect!(Array::zeros([2, 1]).expand([2, 3]).strides(), [1, 0], "{advice}");
    }

    #[test]
    fn zip_pairs_elements_by_index() {
        let (a, b) =
            (Array::new([[1.0, 2.0], [3.0, 4.0]]), Array::new([[10.0, 30.0], [50.0, 70.0]]));
        let advice = "zip_as: f takes an element of self, then one of other";
        check(&b.zip(&a, |x, y| x - y), [[9.0, 28.0], [47.0, 66.0]], advice);
        // 10 − 1, 50 − 2, 30 − 3 and 70 − 4.
        let advice = "zip_as: read through iter(), since the buffer may be in another order";
        check(&(b.t() - a), [[9.0, 48.0], [27.0, 66.0]], advice);
    }

    #[test]
    fn zip_broadcasts_both_sides() {
        let (column, row) = (Array::new([[10.0], [20.0]]), Array::new([1.0, 2.0, 3.0]));
        let advice = "zip_as: expand both sides to the shape that they broadcast to";
        check(&(&column + &row), [[11.0, 12.0, 13.0], [21.0, 22.0, 23.0]], advice);
        check(&(Array::new(6.0) / row), [6.0, 3.0, 2.0], advice);
    }

    #[test]
    fn zip_refuses_shapes_that_do_not_broadcast() {
        let advice = "zip_as: get the shape from broadcast_shapes, which checks it";
        check_refuses(|| _ = Array::zeros([2]) + Array::zeros([3]), "cannot broadcast", advice);
    }
}

/// Reductions.
mod array05 {
    use super::*;

    #[test]
    fn one_axis_is_dropped_or_kept() {
        let a = ten_to_fifteen();
        let advice = "reduce_axis: element [o, j, i] is at (o·len + j)·inner + i; combine over j";
        // 10 + 13, 11 + 14 and 12 + 15; then 10 + 11 + 12 and 13 + 14 + 15.
        check(&a.sum_over(keepdim(0)), [[23.0, 25.0, 27.0]], advice);
        check(&a.sum_over(keepdim(1)), [[33.0], [42.0]], advice);
        check(&a.sum_over(1), [33.0, 42.0], "reduce: end with a reshape to axes.out_shape");
        let advice = "reduce_axis: read through to_vec(), since the buffer may be in another order";
        check(&a.t().sum_over(0), [33.0, 42.0], advice);
    }

    #[test]
    fn a_middle_axis_and_several_axes() {
        let a = Array::new([[[1.0, 2.0], [3.0, 4.0]], [[5.0, 6.0], [7.0, 8.0]]]);
        // 1 + 3, 2 + 4, 5 + 7 and 6 + 8.
        let advice = "reduce_axis: o is the outer loop, and i the inner one";
        check(&a.sum_over(1), [[4.0, 6.0], [12.0, 14.0]], advice);
        // 1 + 2 + 5 + 6 and 3 + 4 + 7 + 8.
        let advice = "reduce: take each axis in turn, from the result of the one before";
        check(&a.sum_over([0, 2]), [14.0, 22.0], advice);
        check(&a.sum(), 36.0, advice);
    }

    #[test]
    fn any_function_may_combine() {
        let a = Array::new([-3.0, -2.0, -5.0]);
        let advice = "pairwise: use `combine`, and start from the elements, not from 0";
        check(&a.max(), -2.0, advice);
        check(&a.prod(), -30.0, advice);
    }

    #[test]
    fn no_elements_give_the_empty_value() {
        check(
            &Array::zeros([2, 0]).prod_over(1),
            [1.0, 1.0],
            "reduce: fill the result with `empty`",
        );
    }

    #[test]
    fn a_long_sum_keeps_its_small_terms() {
        let advice = "pairwise: a running total rounds at each step; combine two halves instead";
        check(&Array::full([100_000], 0.1).sum(), 10_000.0, advice);
    }
}

/// The naive matmul.
mod array06 {
    use super::*;

    #[test]
    fn a_row_times_a_column() {
        let (a, b) = (Array::new([[1.0, 2.0, 3.0]]), Array::new([[4.0], [5.0], [6.0]]));
        // 1·4 + 2·5 + 3·6.
        check(&a.matmul_naive(&b), [[32.0]], "naive: add up all k products");
    }

    #[test]
    fn three_different_sizes() {
        check_small_product(
            Array::matmul_naive,
            "naive: a row of a has k elements, and one of b has n",
        );
    }
}

/// The blocked matmul. These tests see its results and not its speed.
mod array07 {
    use super::*;

    #[test]
    fn less_than_one_block() {
        check_small_product(
            Array::matmul_blocked,
            "blocked: a block may be cut short on both sides",
        );
    }

    #[test]
    fn several_blocks_with_ragged_edges() {
        let index_sums = |shape: [usize; 2]| Array::from_fn(shape, |at| (at[0] + at[1]) as f32);
        let product = index_sums([3, 130]).matmul_blocked(&index_sums([130, 70]));
        // Σₚ (i + p)(p + j) = 130·i·j + (i + j)·Σp + Σp², where Σp = 129·130/2 = 8385, and
        // Σp² = 129·130·259/6 = 723,905.
        let want = |at: &[usize]| (130 * at[0] * at[1] + 8385 * (at[0] + at[1]) + 723_905) as f32;
        let advice = "blocked: each block adds to the result, and its rows and columns start at \
                      its own corner of b";
        check(&product, Array::from_fn([3, 70], want), advice);
    }
}

/// Backward functions on plain arrays.
mod step01 {
    use super::*;

    #[test]
    fn log_back_divides_by_the_input() {
        let x = Array::new([1.0, 2.0, 8.0]);
        let grad = log_back(&Array::new([3.0, 5.0, 2.0]), &x.log(), &x);
        // 3/1, 5/2, 2/8.
        check(&grad, [3.0, 2.5, 0.25], "log_back: multiply grad_out by the slope of ln at x, 1/x");
    }

    fn grad() -> Array {
        Array::new([[1.0, 2.0, 3.0], [10.0, 20.0, 30.0]])
    }

    #[test]
    fn unbroadcast_keeps_a_gradient_that_already_fits() {
        check(&unbroadcast(&grad(), &[2, 3]), grad(), "unbroadcast: here there is nothing to sum");
    }

    #[test]
    fn unbroadcast_sums_away_added_axes() {
        let advice = "unbroadcast: sum over the leading axes that broadcasting added";
        check(&unbroadcast(&grad(), &[3]), [11.0, 22.0, 33.0], advice);
        check(&unbroadcast(&grad(), &[]), 66.0, advice);
    }

    #[test]
    fn unbroadcast_sums_stretched_axes_and_keeps_them() {
        let advice = "unbroadcast: sum over each axis of size 1, and keep that axis";
        check(&unbroadcast(&grad(), &[2, 1]), [[6.0], [60.0]], advice);
        check(&unbroadcast(&grad(), &[1, 3]), [[11.0, 22.0, 33.0]], advice);
    }

    #[test]
    fn unbroadcast_does_both_at_once() {
        let grad = Array::new([[[1.0, 2.0], [3.0, 4.0]], [[5.0, 6.0], [7.0, 8.0]]]);
        // 1 + 2 + 5 + 6 and 3 + 4 + 7 + 8.
        let advice = "unbroadcast: shapes line up from the right";
        check(&unbroadcast(&grad, &[2, 1]), [[14.0], [22.0]], advice);
    }

    #[test]
    fn each_factor_gets_the_other() {
        let (x, y) = (Array::new([2.0, 3.0]), Array::new([5.0, 7.0]));
        let (grad_out, out) = (Array::new([1.0, 10.0]), &x * &y);
        let (grad_x, grad_y) = (multiply_back0, multiply_back1);
        check(&grad_x(&grad_out, &out, &x, &y), [5.0, 70.0], "multiply_back0: grad_out·y");
        check(&grad_y(&grad_out, &out, &x, &y), [2.0, 30.0], "multiply_back1: grad_out·x");
    }

    #[test]
    fn a_broadcast_factor_gets_a_sum() {
        let (x, y) = (Array::new([[2.0], [3.0]]), Array::new([4.0, 5.0, 6.0]));
        let out = &x * &y;
        // 1·4 + 2·5 + 3·6, and ten times that.
        let advice = "multiply_back0: multiply first, then unbroadcast to the shape of x";
        check(&multiply_back0(&grad(), &out, &x, &y), [[32.0], [320.0]], advice);
        // 1·2 + 10·3, then twice and three times that.
        let advice = "multiply_back1: multiply first, then unbroadcast to the shape of y";
        check(&multiply_back1(&grad(), &out, &x, &y), [32.0, 64.0, 96.0], advice);
    }
}

/// A small graph by hand. ln(a·b·ln c) = ln a + ln b + ln ln c, so each element of the result has
/// the slopes 1/a, 1/b and 1/(c·ln c).
mod step02 {
    use super::by_hand::forward_and_back;
    use super::*;

    #[test]
    fn the_graph_by_hand() {
        let (a, b) = (Array::new([1.0, 2.0, 3.0]), Array::new([2.0, 3.0, 1.0]));
        let [grad_a, grad_b, grad_c] = forward_and_back(&a, &b, &Array::new([10.0]));
        check(&grad_a, [1.0, 0.5, 0.333333], "forward_and_back: the gradient of a is 1/a");
        check(&grad_b, [0.5, 0.333333, 1.0], "forward_and_back: the gradient of b is 1/b");
        // 3 / (10·ln 10).
        check(&grad_c, [0.13028834], "forward_and_back: c reaches all three elements of g");
    }

    #[test]
    fn any_input_may_be_the_broadcast_one() {
        let (b, c) = (Array::new([[4.0], [5.0]]), Array::new([5.0, 4.0]));
        let [grad_a, grad_b, grad_c] = forward_and_back(&Array::new(8.0), &b, &c);
        // The result is 2 × 2: a is used four times, and each element of b and of c twice.
        let advice = "forward_and_back: give each backward function its own op's out and arguments";
        check(&grad_a, 0.5, advice);
        check(&grad_b, [[0.5], [0.4]], advice);
        // 2 / (5·ln 5) and 2 / (4·ln 4).
        check(&grad_c, [0.248534, 0.360674], advice);
    }
}

/// `Recipe`.
mod step03 {
    use super::*;

    fn recipe(args: &[&Tensor]) -> Recipe {
        Recipe::new("op", args, &[], BackFuncs::<f32>::new())
    }

    /// A tensor that needs a gradient. Leaves come in step 5.
    fn tracked(value: f32) -> Tensor {
        Tensor::from_recipe(Array::new(value), recipe(&[]))
    }

    #[test]
    fn it_keeps_every_argument() {
        let recipe = recipe(&[&Tensor::new(2.0), &tracked(3.0)]);
        let values: Vec<f32> = recipe.args().iter().map(Tensor::item).collect();
        expect!(values, [2.0, 3.0], "keep constants too: a backward function needs their values");
    }

    #[test]
    fn parents_are_the_arguments_that_need_a_gradient() {
        let (constant, x) = (Tensor::new(2.0), tracked(3.0));
        let advice = "`parents` holds the positions in `args` of those that need a gradient";
        expect!(parent_positions(&recipe(&[&constant, &x])), [1], "{advice}");
        expect!(parent_positions(&recipe(&[&x, &constant, &x])), [0, 2], "{advice}");
        expect!(parent_positions(&recipe(&[&constant])), [], "{advice}");
    }

    #[test]
    fn a_parent_is_the_very_tensor_that_was_passed() {
        let x = tracked(3.0);
        let is_same = recipe(&[&x]).args()[0].id() == x.id();
        assert!(is_same, "Recipe::new: store a clone of the tensor itself, not a new tensor");
    }

    #[test]
    fn it_keeps_the_name_the_settings_and_the_line() {
        let (kwargs, back) = (&[("axes", &[0, 2] as _)], BackFuncs::<f32>::new());
        let (recipe, line) = (Recipe::new("sum", &[], kwargs, back), line!());
        expect!(recipe.func(), "sum", "Recipe::new: keep the name");
        expect!(recipe.kwargs(), [("axes", "[0, 2]".into())], "format each value with {{:?}}");
        expect!(recipe.location().line(), line, "use Location::caller(), outside any closure");
    }
}

/// `BackFuncs`, the table of backward functions.
mod step04 {
    use super::*;

    /// A table with a function at each of `positions`, which returns its position.
    fn table(positions: &[usize]) -> BackFuncs {
        let mut table = BackFuncs::new();
        for &position in positions {
            table.add(position, move |_, _, _| Array::new(position as f32));
        }
        table
    }

    fn answer(table: &BackFuncs, position: usize) -> Option<f32> {
        let unused = Array::new(0.0);
        table.get(position).map(|back| back(&unused, &unused, &[]).item())
    }

    #[test]
    fn functions_may_be_added_in_any_order() {
        for order in [[0, 1, 2], [2, 0, 1], [2, 1, 0]] {
            let answers = [0, 1, 2].map(|position| answer(&table(&order), position));
            let advice = "BackFuncs::add: grow the table as needed, and never shrink or shift it";
            expect!(
                answers,
                [Some(0.0), Some(1.0), Some(2.0)],
                "{advice}; the order was {order:?}"
            );
        }
    }

    #[test]
    fn a_missing_function_is_none() {
        expect!(answer(&table(&[1]), 0), None, "BackFuncs::get: nothing was added at position 0");
        expect!(
            answer(&table(&[1]), 2),
            None,
            "BackFuncs::get: position 2 is past the end of the table"
        );
    }

    #[test]
    fn a_second_function_replaces_the_first() {
        let mut table = table(&[0]);
        table.add(0, |_, _, _| Array::new(9.0));
        expect!(
            [0, 1].map(|position| answer(&table, position)),
            [Some(9.0), None],
            "BackFuncs::add: replace, and do not insert"
        );
    }

    #[test]
    fn a_recipe_looks_up_by_position() {
        let (x, y) = (Tensor::new(2.0), Tensor::new(5.0));
        let back = BackFuncs::binary(multiply_back0, multiply_back1);
        let recipe = Recipe::new("multiply", &[&x, &y], &[], back);
        let (grad_out, out) = (Array::new(3.0), Array::new(10.0));
        check(&recipe.grad_of(0, &grad_out, &out), 15.0, "position 0 is multiply_back0: 3·y");
        check(&recipe.grad_of(1, &grad_out, &out), 6.0, "position 1 is multiply_back1: 3·x");
    }
}

/// `Tensor`: leaves, and their gradients.
mod step05 {
    use super::*;

    #[test]
    fn a_leaf_needs_a_gradient_and_has_no_recipe() {
        let x = Tensor::new([1.0, 2.0]).requires_grad();
        check(x.array(), [1.0, 2.0], "requires_grad: the values stay as they are");
        assert!(x.needs_grad(), "requires_grad: a leaf has a node");
        assert!(x.recipe().is_none(), "requires_grad: no op made a leaf, so it has no recipe");
        assert!(x.grad().is_none(), "requires_grad: the gradient starts as None, not as zeros");
    }

    #[test]
    fn asking_twice_changes_nothing() {
        let x = leaf(1.0);
        let advice = "requires_grad: keep a node that is already there, or the graph is cut";
        assert!(x.clone().requires_grad().id() == x.id(), "{advice}");
    }

    #[test]
    fn gradients_add_up_until_they_are_cleared() {
        let x = leaf([0.0, 0.0]);
        x.accumulate_grad(Array::new([1.0, 2.0]));
        check_grad(&x, [1.0, 2.0], "accumulate_grad: store the first gradient as it is");
        x.clone().accumulate_grad(Array::new([10.0, 20.0]));
        check_grad(&x, [11.0, 22.0], "accumulate_grad: add to what is there; do not overwrite");
        x.zero_grad();
        x.accumulate_grad(Array::new([5.0, 6.0]));
        check_grad(&x, [5.0, 6.0], "accumulate_grad: after zero_grad, start afresh");
    }

    #[test]
    fn checked_node_refuses_a_gradient_of_the_wrong_shape() {
        let advice = "accumulate_grad: get the node from checked_node, which checks the shape";
        check_refuses(|| leaf([0.0, 0.0]).accumulate_grad(Array::new(1.0)), "does not fit", advice);
    }
}

/// Two ops in longhand.
mod step06 {
    use super::by_hand::{log_forward, multiply_forward};
    use super::*;

    #[test]
    fn log_fills_in_all_four_parts() {
        let x = leaf([1.0, 4.0]);
        let y = log_forward(&x);
        check(y.array(), [0.0, 1.38629], "log_forward: the array is the logarithm of x's");
        assert!(y.needs_grad() && y.grad().is_none(), "it needs a gradient, and has none yet");
        let recipe = recipe_of(&y);
        expect!(recipe.func(), "log", "log_forward: the recipe has the op's name");
        expect!(recipe.args().len(), 1, "log_forward: the recipe has one argument");
        assert!(recipe.args()[0].id() == x.id(), "log_forward: the recipe's argument is x itself");
        let grad = recipe.grad_of(0, &Array::new([3.0, 2.0]), y.array());
        check(&grad, [3.0, 0.5], "log_forward: the recipe's backward function is log_back");
    }

    #[test]
    fn multiply_records_both_factors() {
        let z = multiply_forward(&leaf([2.0, 3.0]), &leaf([5.0, 7.0]));
        check(z.array(), [10.0, 21.0], "multiply_forward: the array is the product");
        let (recipe, grad_out) = (recipe_of(&z), Array::new([1.0, 10.0]));
        expect!(
            (recipe.func(), parent_positions(recipe)),
            ("multiply", vec![0, 1]),
            "multiply_forward: the name, and both factors as parents"
        );
        let advice = "multiply_forward: multiply_back0 goes with x, and multiply_back1 with y";
        check(&recipe.grad_of(0, &grad_out, z.array()), [5.0, 70.0], advice);
        check(&recipe.grad_of(1, &grad_out, z.array()), [2.0, 30.0], advice);
    }

    #[test]
    fn a_number_may_stand_on_either_side() {
        let x = leaf([2.0, 3.0]);
        for (z, position) in [(multiply_forward(&x, 4.0), 0), (multiply_forward(4.0, &x), 1)] {
            check(z.array(), [8.0, 12.0], "multiply_forward: a number broadcasts");
            let advice = "multiply_forward: the arguments keep their order, the number included";
            expect!(parent_positions(recipe_of(&z)), [position], "{advice}");
            let grad = recipe_of(&z).grad_of(position, &Array::new([1.0, 10.0]), z.array());
            check(&grad, [4.0, 40.0], advice);
        }
    }

    #[test]
    fn constants_make_a_constant() {
        let (x, advice) = (Tensor::new(2.0), "no argument needs a gradient, so record nothing");
        assert!(!log_forward(&x).needs_grad(), "log_forward: {advice}");
        assert!(!multiply_forward(&x, 3.0).needs_grad(), "multiply_forward: {advice}");
    }
}

/// `wrap_forward_fn`, which calls `record_if_needed`.
mod step07 {
    use super::by_hand::{log_forward, multiply_forward};
    use super::*;

    #[test]
    fn one_argument_that_needs_a_gradient_is_enough() {
        let x = leaf(2.0);
        expect!((&x * &x).needs_grad(), true, "record_if_needed: x·x needs a gradient, as x does");
        let advice = "record_if_needed: x·4 needs a gradient, though 4 does not. Ask whether `any` \
                      argument needs one, not whether `all` do";
        expect!((&x * 4.0).needs_grad(), true, "{advice}");
        expect!((4.0 * &x).needs_grad(), true, "{advice}");
    }

    #[test]
    fn the_wrapped_ops_equal_the_longhand_ones() {
        let (x, y, constant) = (leaf([2.0, 3.0]), leaf([5.0, 7.0]), Tensor::new([1.0, 4.0]));
        let name = |id| [("x", &x), ("y", &y)].iter().find(|n| n.1.id() == id).map_or("?", |n| n.0);
        let all_about = |out: &Tensor| {
            let recipe = out.recipe().map(|recipe| {
                let grad = |position| {
                    let grad = recipe.grad_of(position, y.array(), out.array());
                    (grad.shape().to_vec(), grad.to_vec())
                };
                let parents =
                    recipe.parents().map(|(at, parent)| (at, name(parent.id()), grad(at)));
                (recipe.func(), Vec::from_iter(parents))
            });
            (out.shape().to_vec(), out.to_vec(), recipe)
        };
        let advice = "record_if_needed: the shape, the values, the op's name and the parents must \
                      be those that step 6 gives for";
        for (op, wrapped, longhand) in [
            ("x.log()", x.log(), log_forward(&x)),
            ("constant.log()", constant.log(), log_forward(&constant)),
            ("x * y", &x * &y, multiply_forward(&x, &y)),
            ("x * 4", &x * 4.0, multiply_forward(&x, 4.0)),
            ("4 * x", 4.0 * &x, multiply_forward(4.0, &x)),
            ("constant * 4", &constant * 4.0, multiply_forward(&constant, 4.0)),
        ] {
            expect!(all_about(&wrapped), all_about(&longhand), "{advice} {op}");
        }
    }

    #[test]
    fn any_array_function_can_be_wrapped() {
        let x = leaf([1.0, 2.0]);
        let back = BackFuncs::unary(|grad_out, _, x| grad_out * 3.0 * x * x);
        let y = wrap_forward_fn("power", [&x], &[("n", &3)], x.array().powf(3.0), back);
        check(y.array(), [1.0, 8.0], "record_if_needed: the tensor holds `out`");
        expect!(
            recipe_of(&y).kwargs(),
            [("n", "3".into())],
            "record_if_needed: pass on the kwargs"
        );
        // 10·3·1² and 1·3·2².
        let grad = recipe_of(&y).grad_of(0, &Array::new([10.0, 1.0]), y.array());
        check(&grad, [30.0, 12.0], "record_if_needed: pass on the backward functions");
    }

    #[test]
    fn an_op_that_is_not_differentiable_gives_a_constant() {
        let x = leaf([1.4, 2.6]);
        let out = x.array().map(f32::round);
        let y = wrap_forward_fn("round", [&x], &[], out, BackFuncs::not_differentiable());
        check(y.array(), [1.0, 3.0], "record_if_needed: a constant holds `out` too");
        assert!(!y.needs_grad(), "record_if_needed: look at back_funcs.differentiable");
    }

    #[test]
    fn the_recipe_names_the_callers_line() {
        let (y, line) = (leaf(1.0).log(), line!());
        let advice = "record_if_needed: call Recipe::new outside any closure";
        expect!(recipe_of(&y).location().line(), line, "{advice}");
    }
}

/// The topological sort, and `backprop`. So far, only `log` and `*` can go backward.
mod step08 {
    use std::fs;
    use std::path::Path;
    use std::sync::Arc;
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    use ndgrad::inspect::Graph;

    use super::*;

    /// The sorted graph behind the last of `named`, by name.
    fn sorted(named: &[(char, &Tensor)]) -> String {
        let name = |id| named.iter().find(|(_, tensor)| tensor.id() == id).map_or('?', |n| n.0);
        topological_sort(named[named.len() - 1].1).iter().map(|tensor| name(tensor.id())).collect()
    }

    #[test]
    fn the_sort_puts_parents_first_and_leaves_out_constants() {
        let x = leaf(2.0);
        let h = &x * 3.0;
        let y = h.log();
        expect!(
            sorted(&[('x', &x), ('h', &h), ('y', &y)]),
            "xhy",
            "topological_sort: y = log h, and h = 3x"
        );
        expect!(
            sorted(&[('x', &x)]),
            "x",
            "topological_sort: the end node is part of its own graph"
        );
    }

    #[test]
    fn the_sort_handles_a_short_and_a_long_path_to_one_tensor() {
        let x = leaf(2.0);
        let h = x.log();
        let k = h.log();
        for (graph, y) in [("h·k", &h * &k), ("k·h", &k * &h)] {
            let order = sorted(&[('x', &x), ('h', &h), ('k', &k), ('y', &y)]);
            let advice = "list a tensor once, and only when all its parents are listed";
            expect!(order, "xhky", "topological_sort: y = {graph}, k = log h, h = log x: {advice}");
        }
    }

    #[test]
    fn backprop_agrees_with_step_2() {
        let (a, b, c) = (leaf([1.0, 2.0, 3.0]), leaf([2.0, 3.0, 1.0]), leaf([10.0]));
        backprop(&(&a * &b * c.log()).log(), Array::new([1.0, 2.0, 3.0]));
        // The slopes 1/a, 1/b and 1/(c·ln c), times [1, 2, 3]. For c that sums to 6 / (10·ln 10).
        let advice = "walk_back: start from end_grad, and give each parent its share";
        check_grad(&a, [1.0, 1.0, 1.0], advice);
        check_grad(&b, [0.5, 0.666667, 3.0], advice);
        check_grad(&c, [0.260577], advice);
    }

    #[test]
    fn gradients_add_where_paths_meet() {
        let x = leaf(3.0);
        let h = 2.0 * &x;
        (&h * &h * &h).backward();
        // 8x³ has slope 24x².
        check_grad(
            &x,
            216.0,
            "walk_back: h is used three times; add its gradients, do not overwrite",
        );
    }

    #[test]
    fn each_backward_function_runs_once() {
        let (x, calls) = (leaf(3.0), Arc::new(AtomicUsize::new(0)));
        let counter = Arc::clone(&calls);
        let h = Tensor::unary("identity", &x, x.array().clone(), move |grad_out, _, _| {
            counter.fetch_add(1, Relaxed);
            grad_out.clone()
        });
        (&h * &h * &h).backward();
        expect!(calls.load(Relaxed), 1, "walk_back: pass a gradient on only when it is complete");
    }

    #[test]
    fn only_leaves_and_those_that_ask_keep_a_gradient() {
        let x = leaf(3.0);
        let (h, k) = (2.0 * &x, 5.0 * &x);
        k.retain_grad();
        (&h * &k).backward();
        assert!(h.grad().is_none(), "walk_back: leave it to `finished` to store a gradient");
        check_grad(&k, 6.0, "walk_back: give every tensor to `finished`, and not only the leaves");
    }

    #[test]
    fn a_second_pass_adds_the_same_again() {
        let x = leaf(3.0);
        let y = (2.0 * &x).log() * 36.0;
        y.backward();
        y.backward();
        // 36/x, twice.
        check_grad(&x, 24.0, "walk_back: keep the gradients in transit in a table of its own");
    }

    /// Leaves the trace and the page in target/tmp, where `cargo lab --check` points to them.
    #[test]
    fn the_pass_can_be_traced() {
        let (x, w) = (leaf([1.0, 2.0]), leaf(3.0));
        let h = &x * &w;
        let y = &h * h.log();
        let graph = Graph::new(&y).name("x", &x).name("w", &w).name("h", &h).name("y", &y);
        let graph = graph.end_grad(&Array::new([1.0, 10.0])).values().grads();
        let trace = graph.trace();
        let count = |words| trace.matches(words).count();
        let advice = "walk_back: for the trace, call `extras::notify_share(position, parent, \
                      &share, || pending.get(&parent.id()))` for each share, just before you add it";
        expect!(count(" (argument "), 5, "{advice}");
        expect!(count("paths meet at h"), 1, "{advice}");
        let advice = "unbroadcast: the trace should show the one sum, for w. After a sum, and only \
                      then, call `extras::notify_unbroadcast(grad, &summed)`";
        expect!(count("unbroadcast ["), 1, "{advice}");

        let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
        fs::create_dir_all(folder).unwrap();
        fs::write(folder.join("step08.txt"), trace).unwrap();
        fs::write(folder.join("step08.html"), graph.to_html()).unwrap();
    }

    /// A recursive sort overflows the stack here, which ends the whole run of tests.
    #[test]
    fn a_deep_graph_needs_a_sort_without_recursion() {
        let x = leaf(3.0);
        (0..50_000).fold(x.clone(), |y, _| y * 1.0).backward();
        check_grad(&x, 1.0, "walk_back: every link of this chain has slope 1");
    }
}

/// The backward functions of the other ops.
mod step09 {
    use super::*;

    fn matrix() -> Tensor {
        leaf([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]])
    }

    fn send_back(out: Tensor, grad_out: impl Into<Array>) {
        out.backward_with(&grad_out.into());
    }

    /// The gradients of a column x and a row y in `op(x, y)`, when the result's is [[1, 2], [3, 4]].
    fn column_and_row(x: [f32; 2], y: [f32; 2], op: fn(&Tensor, &Tensor) -> Tensor) -> [Tensor; 2] {
        let (x, y) = (leaf(x.map(|value| [value])), leaf(y));
        send_back(op(&x, &y), [[1.0, 2.0], [3.0, 4.0]]);
        [x, y]
    }

    #[test]
    fn negative() {
        let x = leaf([5.0, -7.0]);
        send_back(-&x, [1.0, 2.0]);
        check_grad(&x, [-1.0, -2.0], "negative_back: the slope is −1 everywhere");
    }

    #[test]
    fn exp() {
        let x = leaf([0.0, 3f32.ln()]);
        send_back(x.exp(), [5.0, 2.0]);
        check_grad(&x, [5.0, 6.0], "exp_back: the slope is eˣ, here 1 and 3");
    }

    #[test]
    fn reshape() {
        let x = matrix();
        send_back(x.reshape([3, 2]), [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]);
        let advice = "reshape_back: the same order, in the shape of x";
        check_grad(&x, [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]], advice);
    }

    #[test]
    fn permute() {
        let x = leaf(Array::zeros([2, 2, 2]));
        send_back(x.permute([1, 2, 0]), [[[1.0, 2.0], [3.0, 4.0]], [[5.0, 6.0], [7.0, 8.0]]]);
        // x[i, j, k] went to out[j, k, i].
        let advice = "permute_back: use the inverse permutation, not the same one again";
        check_grad(&x, [[[1.0, 3.0], [5.0, 7.0]], [[2.0, 4.0], [6.0, 8.0]]], advice);
    }

    #[test]
    fn expand() {
        let x = leaf([[0.0], [0.0]]);
        send_back(x.expand([2, 2, 2]), [[[1.0, 2.0], [3.0, 4.0]], [[5.0, 6.0], [7.0, 8.0]]]);
        // 1 + 2 + 5 + 6 and 3 + 4 + 7 + 8.
        check_grad(&x, [[14.0], [22.0]], "expand_back: each element gets the sum over its copies");
    }

    #[test]
    fn sum() {
        let advice = "sum_back: each term gets the gradient of the sum that it went into";
        let [x, y, z] = [matrix(), matrix(), matrix()];
        send_back(x.sum(), 7.0);
        check_grad(&x, [[7.0; 3]; 2], advice);
        send_back(y.sum_over(-1), [1.0, 2.0]);
        check_grad(&y, [[1.0; 3], [2.0; 3]], advice);
        send_back(z.sum_over(keepdim(0)), [[1.0, 2.0, 3.0]]);
        check_grad(&z, [[1.0, 2.0, 3.0]; 2], advice);
    }

    #[test]
    fn add() {
        let [x, y] = column_and_row([5.0, 6.0], [7.0, 8.0], |x, y| x + y);
        check_grad(&x, [[3.0], [7.0]], "add_back0: grad_out, unbroadcast to x");
        check_grad(&y, [4.0, 6.0], "add_back1: grad_out, unbroadcast to y");
    }

    #[test]
    fn subtract() {
        let [x, y] = column_and_row([5.0, 6.0], [7.0, 8.0], |x, y| x - y);
        check_grad(&x, [[3.0], [7.0]], "add_back0, which subtract shares: the slope is 1");
        check_grad(&y, [-4.0, -6.0], "subtract_back1: the slope is −1");
    }

    #[test]
    fn divide() {
        let [x, y] = column_and_row([8.0, 12.0], [2.0, 4.0], |x, y| x / y);
        // 1/2 + 2/4 and 3/2 + 4/4.
        check_grad(&x, [[1.0], [2.5]], "divide_back0: the slope is 1/y");
        // −(1·8 + 3·12)/2² and −(2·8 + 4·12)/4².
        check_grad(&y, [-11.0, -4.0], "divide_back1: the slope is −x/y²");
    }

    #[test]
    fn maximum() {
        // x loses to y at [0, 1], ties at [1, 1], and wins at [0, 0] and [1, 0].
        let [x, y] = column_and_row([2.0, 5.0], [1.0, 5.0], |x, y| x.maximum(y));
        // 1 + 0 and 3 + 4/2.
        check_grad(&x, [[1.0], [5.0]], "maximum_back0: all for a win, half for a tie, else none");
        // 0 + 0 and 2 + 4/2.
        check_grad(&y, [0.0, 4.0], "maximum_back1: all for a win, half for a tie, else none");
    }

    #[test]
    fn getitem() {
        let x = leaf([5.0, 6.0, 7.0]);
        send_back(x.getitem(Array::from([2, 0, 2, 2])), [1.0, 2.0, 3.0, 4.0]);
        // Element 2 gets 1 + 3 + 4.
        check_grad(&x, [2.0, 0.0, 8.0], "getitem_back: add, since an index may repeat");

        let x = matrix();
        x.getitem(-1).sum().backward();
        let advice = "getitem_back: grad_out may be a view, here a broadcast one";
        check_grad(&x, [[0.0; 3], [1.0; 3]], advice);
    }

    #[test]
    fn argmax_goes_forward_only() {
        let x = leaf([5.0, 7.0, 6.0]);
        send_back(x.getitem(x.argmax(0)), 3.0);
        check_grad(&x, [0.0, 3.0, 0.0], "getitem_back: the index that argmax chose is a constant");
    }

    #[test]
    fn matmul_1_of_matrices() {
        let (x, y) = (matrix(), leaf([[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]));
        send_back(x.matmul(&y), [[1.0, 10.0], [0.0, 2.0]]);
        // Row 0 is y's first column plus ten times its second; row 1 is twice the second.
        check_grad(&x, [[21.0, 43.0, 65.0], [4.0, 8.0, 12.0]], "matmul_back0: grad_out · yᵀ");
        // Column 0 is x's first row; column 1 is ten times that plus twice the second.
        check_grad(&y, [[1.0, 18.0], [2.0, 30.0], [3.0, 42.0]], "matmul_back1: xᵀ · grad_out");
    }

    #[test]
    fn matmul_2_of_vectors() {
        let advice = "matmul_back0 and matmul_back1: use as_matrices, and reshape the gradient back at the end";
        let (u, m, v) = (leaf([1.0, 10.0]), matrix(), leaf([1.0, 0.0, 2.0]));
        send_back(u.matmul(&m).matmul(&v), 2.0);
        // Twice M·v, twice the outer product of u and v, and twice u·M.
        check_grad(&u, [14.0, 32.0], advice);
        check_grad(&m, [[2.0, 0.0, 4.0], [20.0, 0.0, 40.0]], advice);
        check_grad(&v, [82.0, 104.0, 126.0], advice);
    }

    #[test]
    fn matmul_3_of_batches() {
        // Two rows, [2, 1, 1, 2], against two columns, [2, 2, 1], give all four dot products.
        let (x, y) =
            (leaf([[[[1.0, 2.0]]], [[[3.0, 4.0]]]]), leaf([[[5.0], [6.0]], [[7.0], [8.0]]]));
        send_back(x.matmul(&y).reshape([2, 2]), [[1.0, 10.0], [0.0, 2.0]]);
        // [5, 6] + 10·[7, 8], and 2·[7, 8].
        let advice = "matmul_back0: batch axes broadcast, so unbroadcast";
        check_grad(&x, [[[[75.0, 86.0]]], [[[14.0, 16.0]]]], advice);
        // [1, 2], and 10·[1, 2] + 2·[3, 4].
        let advice = "matmul_back1: batch axes broadcast, so unbroadcast";
        check_grad(&y, [[[1.0], [2.0]], [[16.0], [28.0]]], advice);
    }
}

/// `Linear` and `Mlp`.
mod step10 {
    use super::*;

    fn layer() -> Linear {
        let layer = Linear::new(3, 2, &mut Rng::new(0));
        set(&layer, [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]], [0.5, -0.5]);
        layer
    }

    fn set(layer: &Linear, weight: impl Into<Array>, bias: impl Into<Array>) {
        layer.weight.set(weight.into());
        bias_of(layer).set(bias.into());
    }

    fn bias_of(layer: &Linear) -> &Parameter {
        layer.bias.as_ref().expect("a new layer has a bias")
    }

    #[test]
    fn linear_is_a_product_and_a_sum() {
        let x = Tensor::new([[1.0, 0.0, 1.0], [0.0, 2.0, 0.0]]);
        let advice = "Linear::forward: x · weightᵀ + bias";
        check(layer().forward(&x).array(), [[4.5, 9.5], [4.5, 9.5]], advice);
        let advice = "Linear::forward: the bias may be None";
        check(layer().without_bias().forward(&x).array(), [[4.0, 10.0], [4.0, 10.0]], advice);
    }

    #[test]
    fn gradients_reach_the_parameters() {
        let (layer, x) = (layer(), leaf([[1.0, 0.0, 1.0], [0.0, 2.0, 0.0]]));
        let y = layer.forward(&x);
        let advice = "Linear::forward: compute with tensors, not arrays, or the graph is cut";
        assert!(y.needs_grad(), "{advice}");
        y.backward_with(&Array::new([[1.0, 2.0], [3.0, 4.0]]));
        // grad_outᵀ · x; the sums of grad_out's columns; grad_out · weight.
        check_grad(&layer.weight.tensor(), [[1.0, 6.0, 1.0], [2.0, 8.0, 2.0]], advice);
        check_grad(&bias_of(&layer).tensor(), [4.0, 6.0], advice);
        check_grad(&x, [[9.0, 12.0, 15.0], [19.0, 26.0, 33.0]], advice);
    }

    #[test]
    fn linear_lists_its_own_parameters() {
        let layer = layer();
        expect!(
            layer.parameters().names(),
            ["weight", "bias"],
            "Linear::parameters: list the weight, then the bias"
        );
        layer.parameters().get("bias").expect("it is listed").set(Array::new([7.0, 8.0]));
        let advice = "Linear::parameters: list the layer's own handles, not new parameters";
        check(&bias_of(&layer).array(), [7.0, 8.0], advice);
        expect!(
            layer.without_bias().parameters().names(),
            ["weight"],
            "Linear::parameters: the bias may be None"
        );
    }

    #[test]
    fn mlp_has_a_relu_between_layers_and_nowhere_else() {
        let model = Mlp::new([2, 2, 1], &mut Rng::new(0));
        set(&model.layers[0], [[1.0, 1.0], [1.0, -1.0]], [0.0, 1.0]);
        set(&model.layers[1], [[-2.0, 3.0]], [0.5]);
        // [−1, 4] → [3, −4] → [3, 0] → −6 + 0.5.
        let advice =
            "Mlp::forward: a ReLU between layers, but not before the first or after the last";
        check(model.forward(&Tensor::new([[-1.0, 4.0]])).array(), [[-5.5]], advice);
    }

    #[test]
    fn mlp_lists_the_parameters_of_every_layer() {
        let parameters = Mlp::new([4, 3, 2, 1], &mut Rng::new(0)).parameters();
        let names = ["0.weight", "0.bias", "2.weight", "2.bias", "4.weight", "4.bias"];
        expect!(parameters.names(), names, "Mlp::parameters: layer i is the child named 2i");
        // (4·3 + 3) + (3·2 + 2) + (2·1 + 1).
        expect!(parameters.count(), 26, "Mlp::parameters: list every layer once");
    }
}

/// The loss, the guard, the optimizer and the loader.
mod step11 {
    use ndgrad::autograd::is_grad_enabled;

    use super::by_hand::{log_forward, multiply_forward};
    use super::*;

    #[test]
    fn cross_entropy_is_minus_the_log_of_the_labels_probability() {
        // The probabilities are [1/8, 2/8, 5/8] and [1/4, 2/4, 1/4].
        let logits = leaf(Array::new([[1.0, 2.0, 5.0], [3.0, 6.0, 3.0]]).log());
        let losses = cross_entropy(&logits, &Array::from([0, 2]));
        // ln 8 and ln 4.
        check(losses.array(), [2.07944, 1.38629], "cross_entropy: one loss each, with no mean");
        losses.backward_with(&Array::new([8.0, 4.0]));
        let advice = "cross_entropy: the slope is the probabilities, less 1 at the label";
        check_grad(&logits, [[-7.0, 2.0, 5.0], [1.0, 2.0, -3.0]], advice);
    }

    #[test]
    fn cross_entropy_checks_its_labels() {
        check_refuses(
            || _ = cross_entropy(&Tensor::zeros([2, 3]), &Array::from([0])),
            "cross_entropy: logits of shape [2, 3] do not fit labels of shape [1]",
            "cross_entropy: start with check_labels",
        );
    }

    #[test]
    fn cross_entropy_survives_large_logits() {
        let logits = leaf([[1000.0, 0.0], [-1000.0, -2000.0]]);
        let losses = cross_entropy(&logits, &Array::from([1, 0]));
        let advice = "cross_entropy: eˣ overflows; subtract each row's own maximum first";
        check(losses.array(), [1000.0, 0.0], advice);
        losses.sum().backward();
        check_grad(&logits, [[1.0, -1.0], [0.0, 0.0]], advice);
    }

    #[test]
    fn guards_nest() {
        let outer = NoGrad::new();
        let with_one = is_grad_enabled();
        drop(NoGrad::new());
        let after_inner = is_grad_enabled();
        drop(outer);
        assert!(!with_one, "NoGrad::new: recording must stop");
        assert!(!after_inner, "NoGrad::drop: an outer guard is still alive, so count the guards");
        assert!(is_grad_enabled(), "NoGrad::drop: recording must resume after the last guard");
    }

    #[test]
    fn ops_under_a_guard_give_constants() {
        let x = leaf(2.0);
        for (function, out) in [
            ("log_forward, of step 6,", no_grad(|| log_forward(&x))),
            ("multiply_forward, of step 6,", no_grad(|| multiply_forward(&x, 3.0))),
            ("record_if_needed, of step 7,", no_grad(|| x.exp())),
        ] {
            assert!(!out.needs_grad(), "{function} must ask is_grad_enabled()");
        }
    }

    /// The value of a parameter that starts at 10, after each of two steps with gradient 2.
    fn two_steps(settings: fn(Sgd) -> Sgd) -> Array {
        let w = Parameter::new(Array::new(10.0));
        let mut sgd = settings(Sgd::new([&w], 0.5));
        let step = |_| {
            w.tensor().set_grad(Array::new(2.0));
            sgd.step();
            w.array().item()
        };
        (0..2).map(step).collect()
    }

    #[test]
    fn sgd_1_steps_against_the_gradient() {
        check(&two_steps(|sgd| sgd), [9.0, 8.0], "sgd_step: value −= rate·grad");
    }

    #[test]
    fn sgd_2_skips_a_parameter_without_a_gradient() {
        let (unused, w) = (Parameter::new(Array::new(1.0)), Parameter::new(Array::new(1.0)));
        w.tensor().set_grad(Array::new(2.0));
        Sgd::new([&unused, &w], 0.25).step();
        check(&unused.array(), 1.0, "sgd_step: no gradient, no step");
        check(&w.array(), 0.5, "sgd_step: go on to the parameters after one that is skipped");
    }

    #[test]
    fn sgd_3_has_momentum_and_weight_decay() {
        // The velocity is 2, then 0.9·2 + 2.
        let advice = "sgd_step: velocity = momentum·velocity + grad, kept for the next step";
        check(&two_steps(|sgd| sgd.momentum(0.9)), [9.0, 7.1], advice);
        // The gradient becomes 2 + 0.1·10, then 2 + 0.1·8.5.
        let advice = "sgd_step: add decay·value to the gradient, if the slot decays";
        check(&two_steps(|sgd| sgd.weight_decay(0.1)), [8.5, 7.075], advice);
        check(&two_steps(|sgd| sgd.weight_decay(0.1).decay_only(|_, _| false)), [9.0, 8.0], advice);
        // The velocity is 3, then 0.9·3 + 2.85.
        let advice = "sgd_step: the decay goes into the velocity too";
        check(&two_steps(|sgd| sgd.momentum(0.9).weight_decay(0.1)), [8.5, 5.725], advice);
    }

    /// Five examples in batches of two. Example i has the label i and the inputs [10i, 10i + 1].
    fn loader() -> DataLoader {
        DataLoader::new(Array::from_fn([5, 2], |i| (10 * i[0] + i[1]) as f32), Array::from(0..5), 2)
    }

    #[test]
    fn the_last_batch_holds_what_is_left() {
        let labels: Vec<_> = loader().iter().map(|(_, labels)| labels.to_vec()).collect();
        let advice = "DataLoader::batch: batch i starts at i·batch_size, and the last may be short";
        expect!(labels, [vec![0, 1], vec![2, 3], vec![4]], "{advice}");
    }

    #[test]
    fn shuffling_keeps_inputs_with_their_labels() {
        let mut seen = Vec::new();
        for (inputs, labels) in loader().shuffled(&mut Rng::new(1)) {
            let want = labels.cast::<f32>().unsqueeze(1) * 10.0 + Array::new([0.0, 1.0]);
            check(&inputs, want, "DataLoader::batch: pick the same rows of inputs and of targets");
            seen.extend(labels.iter());
        }
        assert!(!seen.is_sorted(), "DataLoader::batch: take the examples that `order` names");
        seen.sort();
        expect!(seen, [0, 1, 2, 3, 4], "DataLoader::batch: each example comes once");
    }
}

/// Training, and testing.
mod step12 {
    use ndgrad::autograd::is_grad_enabled;
    use ndgrad::data::Mnist;

    use super::mnist::{Batch, accuracy, train_epoch};
    use super::*;

    /// One input and two classes, with the logits [w₀·x, w₁·x].
    fn model(w0: f32, w1: f32) -> Linear {
        let model = Linear::new(1, 2, &mut Rng::new(0)).without_bias();
        model.weight.set(Array::new([[w0], [w1]]));
        model
    }

    fn batch<const N: usize>(inputs: [f32; N], labels: [usize; N]) -> Batch {
        (Tensor::new(inputs.map(|x| [x])), Array::from(labels))
    }

    #[test]
    fn an_epoch_takes_one_step_for_each_batch() {
        let (model, ln3) = (model(0.0, 0.0), 3f64.ln());
        let mut sgd = Sgd::new(model.parameters(), 0.0);
        let batches = [batch([1.0, 1.0], [0, 0]), batch([1.0], [1])];
        let losses = train_epoch(&model, &mut sgd, batches, [ln3, 4.0]);
        // First the probabilities are [1/2, 1/2], the loss is ln 2 and the gradient [−1/2, 1/2].
        // At rate ln 3 the weights become ±(ln 3)/2, so next they are [3/4, 1/4], with loss ln 4.
        let advice = "train_epoch: each batch's mean loss, before a step at that batch's rate";
        check(&Array::new(losses), [2f32.ln(), 4f32.ln()], advice);
        // The second gradient is [3/4, −3/4], and 0.549306 − 4·3/4 = −2.450694.
        let advice = "train_epoch: clear the gradients before each backward pass";
        check(&model.weight.array(), [[-2.450694], [2.450694]], advice);
    }

    #[test]
    fn an_epoch_stops_at_a_loss_that_is_not_finite() {
        let model = model(1.0, 2.0);
        let mut sgd = Sgd::new(model.parameters(), 0.0);
        let batches = [batch([f32::NAN], [0]), batch([1.0], [0])];
        let losses = train_epoch(&model, &mut sgd, batches, [1.0, 1.0]);
        assert!(
            matches!(losses[..], [loss] if loss.is_nan()),
            "train_epoch: note the loss, then stop: {losses:?}"
        );
        check(&model.weight.array(), [[1.0], [2.0]], "train_epoch: take no step from such a loss");
    }

    #[test]
    fn accuracy_counts_images_and_not_batches() {
        // This model guesses 0 for a positive input, and 1 for a negative one.
        let batches = [batch([1.0, -1.0, 2.0], [0, 1, 0]), batch([-3.0], [0])];
        let advice = "accuracy: three of four are right; the batches' own shares would average 0.5";
        expect!(accuracy(&model(1.0, -1.0), batches), 0.75, "{advice}");
    }

    #[test]
    fn accuracy_records_no_graph() {
        struct Watchful;
        impl Module for Watchful {
            fn forward(&self, x: &Tensor) -> Tensor {
                assert!(!is_grad_enabled(), "accuracy: run the model under no_grad");
                x.clone()
            }
            fn parameters(&self) -> Parameters {
                Parameters::new()
            }
        }
        expect!(accuracy(&Watchful, [batch([1.0], [0])]), 1.0, "accuracy: the one guess is right");
    }

    #[test]
    fn your_engine_learns_to_read_real_digits() {
        let Mnist { train, test, .. } = Mnist::from_bytes(
            include_bytes!("../examples/mnist/data/t10k-images-idx3-ubyte.gz"),
            include_bytes!("../examples/mnist/data/t10k-labels-idx1-ubyte.gz"),
        )
        .unwrap();
        let to_batch = |(pixels, labels): (Array<u8>, _)| {
            (Tensor::new(pixels.flatten(1, 2).cast::<f32>() / 255.0), labels)
        };
        let mut rng = Rng::new(0);
        let model = Mlp::new([784, 16, 10], &mut rng);
        let mut sgd = Sgd::new(model.parameters(), 0.0).momentum(0.9);

        // One short pass, so that the test is quick even without optimisation.
        let loader = DataLoader::new(train.images, train.labels, 25);
        train_epoch(&model, &mut sgd, loader.shuffled(&mut rng).map(to_batch), [0.03; 100]);
        let loader = DataLoader::new(test.images, test.labels, 500);
        let share = accuracy(&model, loader.iter().take(1).map(to_batch));
        assert!(
            share > 0.75,
            "guessing scores 0.1, and 2,500 digits should teach 0.75, not {share}"
        );
    }
}
