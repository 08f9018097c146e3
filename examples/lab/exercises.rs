//! What the lab leaves blank, and the hint that stands in its place.

/// The number of steps.
pub const STEPS: usize = 12;

/// One function for the student to write.
pub struct Exercise {
    /// The step whose tests grade it.
    pub step: usize,
    /// Its file, from the top of the crate.
    pub file: &'static str,
    /// Its name, as `name` or `Type::name`. The file must hold exactly one such function.
    pub function: &'static str,
    /// How to go about it, and with which helpers.
    pub hint: &'static str,
}

/// Every exercise, in the order to do them.
pub const EXERCISES: &[Exercise] = &[
    Exercise {
        step: 1,
        file: "src/ops/math.rs",
        function: "log_back",
        hint: "`grad_out` says how the end changes with `out`; multiply it by how `out` changes \
            with `x`. The operators `+ - * /` work on `&Array`.",
    },
    Exercise {
        step: 1,
        file: "src/ops/broadcast.rs",
        function: "unbroadcast",
        hint: "Line `shape` up with `grad.shape()` from the right. Sum over the leading axes that \
            `shape` lacks, and over those where it has size 1. `grad.sum_over(axes)` takes a \
            `Vec<usize>`, even an empty one, and `.reshape(shape)` puts back the axes of size \
            1. Optional: to appear in traces, call `notify(|| Event::Unbroadcast { before, \
            after })` after a sum.",
    },
    Exercise {
        step: 1,
        file: "src/ops/arithmetic.rs",
        function: "multiply_back0",
        hint: "Multiply `grad_out` by the slope. `x` may have been broadcast, so finish with \
            `unbroadcast(&product, x.shape())`.",
    },
    Exercise {
        step: 1,
        file: "src/ops/arithmetic.rs",
        function: "multiply_back1",
        hint: "As `multiply_back0`, for the other factor.",
    },
    Exercise {
        step: 2,
        file: "examples/by_hand.rs",
        function: "forward_and_back",
        hint: "Compute d, e, f and g as drawn at the top of this file. Start from \
            `g.ones_like()`, and undo the ops from last to first with `log_back`, \
            `multiply_back0` and `multiply_back1`. Each takes `(grad_out, out, arguments…)` of \
            its own op, by reference.",
    },
    Exercise {
        step: 3,
        file: "src/autograd/recipe.rs",
        function: "Recipe::new",
        hint: "Fill in the six fields. Clone every argument, and turn each kwarg's value into \
            text with `format!(\"{value:?}\")`. `parents` is the positions of the arguments \
            whose `needs_grad()` is true; you can `collect()` them into a `Dims`. The last two \
            fields are `back_funcs.for_any_args()` and `Location::caller()`.",
    },
    Exercise {
        step: 4,
        file: "src/autograd/back_funcs.rs",
        function: "BackFuncs::add",
        hint: "Store `Some(Box::new(back))` in `self.by_position`. Positions may come in any \
            order, so first pad the list with `None` if it is too short.",
    },
    Exercise {
        step: 4,
        file: "src/autograd/back_funcs.rs",
        function: "BackFuncs::get",
        hint: "`None` for a gap, or past the end. `as_deref()` turns an `&Option<Box<F>>` into an \
            `Option<&F>`.",
    },
    Exercise {
        step: 5,
        file: "src/autograd/tensor.rs",
        function: "Tensor::requires_grad",
        hint: "A tensor needs a gradient exactly when its `node` is `Some`. Keep the node if \
            there is one; otherwise `Node::new(None)` makes one without a recipe.",
    },
    Exercise {
        step: 5,
        file: "src/autograd/tensor.rs",
        function: "Tensor::accumulate_grad",
        hint: "`self.checked_node(\"accumulate_grad\", &grad)` checks the shape and gives the node, \
            whose `grad()` locks the stored `Option<Array>`. Store the first gradient, and add \
            later ones to it; `take()` moves a value out of the option.",
    },
    Exercise {
        step: 6,
        file: "examples/by_hand.rs",
        function: "log_forward",
        hint: "Compute the array from `x.array()`. If `is_grad_enabled()` and `x.needs_grad()`, \
            return `Tensor::from_recipe(array, recipe)`, with a `Recipe::new` named \"log\", \
            no kwargs (`&[]`) and `BackFuncs::unary(log_back)`. Otherwise return the constant \
            `Tensor::from(array)`.",
    },
    Exercise {
        step: 6,
        file: "examples/by_hand.rs",
        function: "multiply_forward",
        hint: "Call `to_tensor()` on both sides, and go on as in `log_forward`, with the name \
            \"multiply\" and `BackFuncs::binary`. One argument that needs a gradient is \
            enough.",
    },
    Exercise {
        step: 7,
        file: "src/autograd/wrap.rs",
        function: "record_if_needed",
        hint: "Write what your two functions of step 6 have in common, for any number of `args`. \
            There is one more condition for recording a recipe: `back_funcs.differentiable`.",
    },
    Exercise {
        step: 8,
        file: "src/autograd/backprop.rs",
        function: "topological_sort",
        hint: "Search depth first, and list a tensor once all its parents are listed. \
            `tensor.parents()` yields `(position, parent)`. \
            Remember each `tensor.id()` that you have entered in an \
            `AddressSet::default()`, which is a `HashSet`. Recursion passes all but one test; \
            for that one, keep a stack of your own, on which each tensor appears once to be \
            entered and once to be left. \
            Until then, add `-- --skip deep` to the test command: an overflow ends the run.",
    },
    Exercise {
        step: 8,
        file: "src/autograd/backprop.rs",
        function: "walk_back",
        hint: "Start with `Pending::new(end_node, end_grad)`. Go through `topological_sort` in \
            reverse: `take` the tensor's gradient out of the pending ones, and give it to `sink`. \
            Then, for each `(position, parent)` of `tensor.parents()`, `add` to the pending ones \
            the parent's share, `grad_out.back_through(tensor, position)`.",
    },
    Exercise {
        step: 9,
        file: "src/ops/arithmetic.rs",
        function: "negative_back",
        hint: "The slope is −1, and `-` works on an `&Array`.",
    },
    Exercise {
        step: 9,
        file: "src/ops/math.rs",
        function: "exp_back",
        hint: "The slope is already among the arguments.",
    },
    Exercise {
        step: 9,
        file: "src/ops/view.rs",
        function: "reshape_back",
        hint: "Use `Array::reshape` and `x.shape()`.",
    },
    Exercise {
        step: 9,
        file: "src/ops/view.rs",
        function: "permute_back",
        hint: "Axis `i` of the result was axis `axes[i]` of the argument. Build the `Vec` that \
            undoes that, and give it to `Array::permute`.",
    },
    Exercise {
        step: 9,
        file: "src/ops/view.rs",
        function: "expand_back",
        hint: "You wrote the reverse of a broadcast in step 1.",
    },
    Exercise {
        step: 9,
        file: "src/ops/reduce.rs",
        function: "sum_back",
        hint: "`Tensor::reduction` has given `grad_out` an axis of size 1 for each one that was \
            summed, so `Array::expand` can stretch it.",
    },
    Exercise {
        step: 9,
        file: "src/ops/arithmetic.rs",
        function: "add_back0",
        hint: "The slope is 1, but `x` may have been broadcast: use `unbroadcast`.",
    },
    Exercise {
        step: 9,
        file: "src/ops/arithmetic.rs",
        function: "add_back1",
        hint: "As `add_back0`, for `y`.",
    },
    Exercise {
        step: 9,
        file: "src/ops/arithmetic.rs",
        function: "subtract_back1",
        hint: "As `add_back1`, with another slope.",
    },
    Exercise {
        step: 9,
        file: "src/ops/arithmetic.rs",
        function: "divide_back0",
        hint: "Multiply by the slope, then `unbroadcast`.",
    },
    Exercise {
        step: 9,
        file: "src/ops/arithmetic.rs",
        function: "divide_back1",
        hint: "Multiply by the slope, then `unbroadcast`. Mind the sign.",
    },
    Exercise {
        step: 9,
        file: "src/ops/index.rs",
        function: "getitem_back",
        hint: "`grad` holds zeros, or the gradient so far; write to its `as_mut_slice()`. \
            `picks.positions()` says where in that slice each element of `grad_out.iter()` \
            belongs. A `T` has `+` but no `+=`.",
    },
    Exercise {
        step: 9,
        file: "src/ops/maximum.rs",
        function: "maximum_back0",
        hint: "`x.gt(y)` and `x.eq(y)` are masks, which `.cast::<T>()` turns into ones and zeros. \
            Weight `grad_out` by them, then `unbroadcast`.",
    },
    Exercise {
        step: 9,
        file: "src/ops/maximum.rs",
        function: "maximum_back1",
        hint: "Call `maximum_back0`.",
    },
    Exercise {
        step: 9,
        file: "src/ops/matmul.rs",
        function: "matmul_back0",
        hint: "For two matrices, `matmul` and `t()` are enough. For vectors and batches, start \
            with `as_matrices(grad_out, x, y)`; then `unbroadcast` the product to the shape of \
            the matrix form of `x`, and `reshape` it to that of `x` itself.",
    },
    Exercise {
        step: 9,
        file: "src/ops/matmul.rs",
        function: "matmul_back1",
        hint: "As `matmul_back0`, for `y`.",
    },
    Exercise {
        step: 10,
        file: "src/nn/linear.rs",
        function: "Linear::forward",
        hint: "`self.weight.tensor()` is the weight as a tensor, of shape `[outputs, inputs]`; \
            the bias is an `Option`. Write it with `matmul`, `t()` and `+`, and step 9 does \
            the rest. (`linear` is the same thing as one op.)",
    },
    Exercise {
        step: 10,
        file: "src/nn/linear.rs",
        function: "Linear::parameters",
        hint: "Start from `Parameters::new()`, and add \"weight\" and \"bias\" with \
            `.parameter(name, &field)`, which also takes an `Option`.",
    },
    Exercise {
        step: 10,
        file: "src/nn/linear.rs",
        function: "Mlp::forward",
        hint: "Pass `x` through each of `self.layers`, with a `relu()` between each two. Cloning \
            a tensor is cheap.",
    },
    Exercise {
        step: 10,
        file: "src/nn/linear.rs",
        function: "Mlp::parameters",
        hint: "Start from `Parameters::new()`, and add layer i with `.child(name, layer)`, named \
            2i. So that the model prints whole, add `&Relu` under each odd number between \
            them.",
    },
    Exercise {
        step: 11,
        file: "src/ops/cross_entropy.rs",
        function: "cross_entropy",
        hint: "Call `check_labels(logits.shape(), labels)`. The loss is ln Σeˣ − x[label]. You \
            can build it from tensor ops and write no backward function: subtract \
            `logits.array().max_over(keepdim(-1))` so that nothing overflows, use `exp`, \
            `sum_over(-1)` and `log`, and pick x[label] with `gather(-1, \
            &labels.unsqueeze(-1)).squeeze(-1)`. Or fuse it into one `Tensor::unary`, as \
            NOTES.md derives.",
    },
    Exercise {
        step: 11,
        file: "src/autograd/no_grad.rs",
        function: "NoGrad::new",
        hint: "Count one more guard, with `GUARDS.get()` and `GUARDS.set(…)`. The struct's one \
            field is `GuardLine::here()`.",
    },
    Exercise {
        step: 11,
        file: "src/autograd/no_grad.rs",
        function: "NoGrad::drop",
        hint: "Count one guard fewer.",
    },
    Exercise {
        step: 11,
        file: "src/optim/sgd.rs",
        function: "Sgd::step",
        hint: "Apply the rule at the top of this file to each `(slot, grad, decay)` of \
            `self.slots.with_grads()`. `slot.state` is the velocity, if there is momentum. A \
            `Parameter` such as `slot.parameter` is read with `array()` and written with `set(…)`, \
            and an array can be multiplied by an f64.",
    },
    Exercise {
        step: 11,
        file: "src/data/loader.rs",
        function: "DataLoader::batch",
        hint: "Cut this batch's stretch out of `order`; the last may be shorter than \
            `self.batch_size`. `Array::from(stretch)` is an index array, with which \
            `getitem(&rows)` picks rows of `self.inputs` and `self.targets`.",
    },
    Exercise {
        step: 12,
        file: "examples/mnist/train.rs",
        function: "train_epoch",
        hint: "`zip` the batches with the rates. For each, the loss is the `mean()` of the \
            `cross_entropy` of `model.forward(&images)`. Note its `item()`, and stop if that \
            is not finite. Then `zero_grad`, `backward`, `set_learning_rate` and `step`.",
    },
    Exercise {
        step: 12,
        file: "examples/mnist/train.rs",
        function: "accuracy",
        hint: "Under `no_grad`, the guesses are the `argmax(-1)` of the logits, and \
            `guesses.eq(&labels).count_nonzero()` are right. Batches differ in size, so count \
            images, and divide once at the end.",
    },
];
