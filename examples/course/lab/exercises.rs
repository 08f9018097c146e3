//! What the lab leaves blank, and the two hints for each.

use super::stages::Stage::{self, Array, Step};

/// One function for the student to write.
pub struct Exercise {
    /// The stage whose tests grade it.
    pub stage: Stage,
    /// Its file, from the top of the crate.
    pub file: &'static str,
    /// Its name, as `name` or `Type::name`. The file must hold exactly one such function.
    pub function: &'static str,
    /// The first hint: a question that leads to the idea.
    pub nudge: &'static str,
    /// The second: how to go about it, and with which helpers.
    pub recipe: &'static str,
}

/// Every exercise, in the order to do them.
pub const EXERCISES: &[Exercise] = &[
    Exercise {
        stage: Array(1),
        file: "src/array/layout.rs",
        function: "Layout::dense",
        nudge: "In shape [2, 3, 4], how many elements does one step along each axis pass over?",
        recipe: "The last axis has stride 1, and each other stride is the product of the sizes \
            after it. The offset is 0. `Dims::from(shape)` is a list of the right length, which \
            you can index and write to like a `Vec`.",
    },
    Exercise {
        stage: Array(1),
        file: "src/array/layout.rs",
        function: "Layout::position",
        nudge: "Start where element [0, 0] is. How far does each entry of the index take you?",
        recipe: "Add to `self.offset` each entry of `index` times the stride of its axis.",
    },
    Exercise {
        stage: Array(2),
        file: "src/array/view.rs",
        function: "Array::permute_to",
        nudge: "No element moves. What must move along with an axis's size?",
        recipe: "For each of `axes`, take that axis's size and its stride, and `collect()` each \
            list. Return `self.view(Layout { shape, strides, offset })`, with the offset \
            unchanged.",
    },
    Exercise {
        stage: Array(2),
        file: "src/array/view.rs",
        function: "Array::slice_to",
        nudge: "Take every second element of 1..6 on paper. Where is the first, how far apart are \
            they, and how many are there?",
        recipe: "Change the `layout` of a clone. The offset grows by `range.start` times the old \
            stride of `axis`. That stride is then multiplied by `step`, and the size is \
            `range.len().div_ceil(step)`.",
    },
    Exercise {
        stage: Array(3),
        file: "src/array/odometer.rs",
        function: "Odometer::advance",
        nudge: "In shape [2, 3], what comes after [0, 2]? What has to be undone on the way?",
        recipe: "From the last axis to the first: add 1 to its index and its stride to \
            `position`, and return if the index is still below the size. Otherwise set the index \
            to 0, take size·stride off `position`, and go on to the axis before.",
    },
    Exercise {
        stage: Array(3),
        file: "src/array/view.rs",
        function: "Array::reshape_to",
        nudge: "For which arrays is a new layout enough? What must happen to the others first?",
        recipe: "`self.contiguous()` copies through your odometer, if it must. Return a `view` of \
            that, with `Layout::dense(shape)`, but keep its offset: a slice of rows is contiguous \
            too.",
    },
    Exercise {
        stage: Array(4),
        file: "src/array/layout.rs",
        function: "Layout::broadcast_stride",
        nudge: "Which stride stays on the same element? And when [3] is seen as [2, 3], which \
            axis is its own?",
        recipe: "The first `ndim − self.shape.len()` axes are added ones, and have stride 0. \
            Subtract that number from any other to get this layout's own axis. Its stride is 0 if \
            its size is 1, and otherwise stays as it is.",
    },
    Exercise {
        stage: Array(4),
        file: "src/array/map.rs",
        function: "Array::zip_as",
        nudge: "If both arrays had the same shape, this would be one loop. Can you give them one \
            without copying?",
        recipe: "`broadcast_shapes(op, self.shape(), other.shape())` is the result's shape. \
            `expand_to` it on both sides, `zip` their `iter()`s, and give the values of `f` to \
            `Array::from_vec(values, &shape[..])`.",
    },
    Exercise {
        stage: Array(5),
        file: "src/array/reduce.rs",
        function: "Array::reduce",
        nudge: "Suppose that `reduce_axis` works. How do you reduce several axes, and what is the \
            shape at the end?",
        recipe: "`axes.out_shape(self.shape())` is the result's shape. If `self.is_empty()`, \
            return `Self::from_elem(&shape[..], empty)`. Otherwise call `reduce_axis` for each of \
            `axes.axes.iter()` in turn, and `reshape_to` that shape.",
    },
    Exercise {
        stage: Array(5),
        file: "src/array/reduce.rs",
        function: "Array::reduce_axis",
        nudge: "See any array as three axes: those before, this one, and those after. Where is \
            element [o, j, i]?",
        recipe: "`around(self.shape(), axis..axis + 1)` gives `[outer, len, inner]`. For each o \
            and each i, gather element (o·len + j)·inner + i of `self.to_vec()` for every j, and \
            give those to `pairwise`. The result has this shape, but size 1 at `axis`.",
    },
    Exercise {
        stage: Array(5),
        file: "src/array/reduce.rs",
        function: "pairwise",
        nudge: "A large total rounds small terms away. How can the two sides of each addition be \
            about the same size?",
        recipe: "One value is its own result. Otherwise `split_at` the middle, call `pairwise` on \
            each half, and `combine` the two. There is always at least one value.",
    },
    Exercise {
        stage: Array(6),
        file: "src/array/matmul.rs",
        function: "naive",
        nudge: "Element [i, j] comes of row i of `a` and column j of `b`. Where are those in the \
            flat slices?",
        recipe: "Start from `vec![T::ZERO; m * n]`. For each i, j and p, add `a[i * k + p] * b[p \
            * n + j]` to `out[i * n + j]`. A `T` has `+` but no `+=`.",
    },
    Exercise {
        stage: Array(7),
        file: "src/array/matmul.rs",
        function: "blocked",
        nudge: "The terms may be added in any order. Which order reads `b` along its rows, and \
            finishes with a piece of it while that is in the cache?",
        recipe: "Cut `b` into blocks of 64 × 64, with `step_by(64)` over n and over k; use `min` \
            for the last, short ones. For each block, each row i of `a` and each row p of the \
            block, add `a[i * k + p]` times that row to the same columns of row i of the result. \
            To let the compiler use vector instructions, `zip` two slices in that innermost \
            loop.",
    },
    Exercise {
        stage: Step(1),
        file: "src/ops/math.rs",
        function: "log_back",
        nudge: "If x grows by a little, by how much does ln x grow? And what does that do to the \
            end?",
        recipe: "`grad_out` says how the end changes with `out`; multiply it by how `out` changes \
            with `x`, which is 1/x. The operators `+ - * /` work on `&Array`.",
    },
    Exercise {
        stage: Step(1),
        file: "src/ops/broadcast.rs",
        function: "unbroadcast",
        nudge: "Broadcasting used one element in many places. What should become of the gradients \
            of all those places?",
        recipe: "If the shapes are equal, return a clone. Otherwise line `shape` up with \
            `grad.shape()` from the right. Sum over the leading axes that `shape` lacks, and over \
            those where it has size 1. `grad.sum_over(axes)` takes a `Vec<usize>`, and \
            `.reshape(shape)` puts back the axes of size 1. So that step 8's trace shows the sum, \
            call `extras::notify_unbroadcast(grad, &summed)` before you return it.",
    },
    Exercise {
        stage: Step(1),
        file: "src/ops/arithmetic.rs",
        function: "multiply_back0",
        nudge: "What is the slope of x·y along x? And which shape must the answer have?",
        recipe: "Multiply `grad_out` by the slope. `x` may have been broadcast, so finish with \
            `unbroadcast(&product, x.shape())`.",
    },
    Exercise {
        stage: Step(1),
        file: "src/ops/arithmetic.rs",
        function: "multiply_back1",
        nudge: "What is the slope of x·y along y? And which shape must the answer have?",
        recipe: "As `multiply_back0`, for the other factor.",
    },
    Exercise {
        stage: Step(2),
        file: "examples/by_hand.rs",
        function: "forward_and_back",
        nudge: "Go forward and keep every value. Which gradient do you know without any work?",
        recipe: "Compute d, e, f and g as drawn at the top of this file. Start from \
            `g.ones_like()`, and undo the ops from last to first with `log_back`, \
            `multiply_back0` and `multiply_back1`. Each takes `(grad_out, out, arguments…)` of \
            its own op, by reference.",
    },
    Exercise {
        stage: Step(3),
        file: "src/autograd/recipe.rs",
        function: "Recipe::new",
        nudge: "Read the struct's fields. The arguments are only lent to you, so what must \
            the recipe do to keep them?",
        recipe: "Clone every argument into `args`. The other two fields are \
            `back_funcs.for_any_args()`, and `extras::OfRecipe::new(func, kwargs)`, which keeps \
            the op's name, settings and line for people to read.",
    },
    Exercise {
        stage: Step(4),
        file: "src/autograd/back_funcs.rs",
        function: "BackFuncs::add",
        nudge: "What should the list hold if position 2 is added before position 0?",
        recipe: "Store `Some(Box::new(back))` in `self.by_position`. Positions may come in any \
            order, so first pad the list with `None` if it is too short.",
    },
    Exercise {
        stage: Step(4),
        file: "src/autograd/back_funcs.rs",
        function: "BackFuncs::get",
        nudge: "A function can be missing in two ways. Which?",
        recipe: "`None` for a gap, or past the end. `as_deref()` turns an `&Option<Box<F>>` into \
            an `Option<&F>`.",
    },
    Exercise {
        stage: Step(5),
        file: "src/autograd/tensor.rs",
        function: "Tensor::requires_grad",
        nudge: "Which field tells a constant from a tensor that needs a gradient? What if it is \
            set already?",
        recipe: "A tensor needs a gradient exactly when its `node` is `Some`. Keep the node if \
            there is one; otherwise `Node::new(None)` makes one without a recipe.",
    },
    Exercise {
        stage: Step(5),
        file: "src/autograd/tensor.rs",
        function: "Tensor::accumulate_grad",
        nudge: "There are two cases: the first gradient to arrive, and all the later ones.",
        recipe: "`self.checked_node(\"accumulate_grad\", &grad)` checks the shape and gives the \
            node, whose `grad.lock()` gives the stored `Option<Array>`. Store the first gradient, and \
            add later ones to it; `take()` moves a value out of the option.",
    },
    Exercise {
        stage: Step(6),
        file: "examples/by_hand.rs",
        function: "log_forward",
        nudge: "The array is the easy part. What must the result remember, and when need it \
            remember nothing?",
        recipe: "Compute the array from `x.array()`. If `is_grad_enabled()` and `x.needs_grad()`, \
            return `Tensor::from_recipe(array, recipe)`, with a `Recipe::new` named \"log\", no \
            kwargs (`&[]`) and `BackFuncs::unary(log_back)`. Otherwise return the constant \
            `Tensor::from(array)`.",
    },
    Exercise {
        stage: Step(6),
        file: "examples/by_hand.rs",
        function: "multiply_forward",
        nudge: "In x·4, only one side needs a gradient. Does the result?",
        recipe: "Call `to_tensor()` on both sides, and go on as in `log_forward`, with the name \
            \"multiply\" and `BackFuncs::binary`. One argument that needs a gradient is enough.",
    },
    Exercise {
        stage: Step(7),
        file: "src/autograd/wrap.rs",
        function: "record_if_needed",
        nudge: "Put your two functions of step 6 side by side. What is the same in both?",
        recipe: "Record a `Recipe::new` if `back_funcs.differentiable`, and `is_grad_enabled()`, \
            and `any` of `args` needs a gradient. Return `Tensor::from_recipe` or `Tensor::from`, \
            as in step 6.",
    },
    Exercise {
        stage: Step(8),
        file: "src/autograd/backprop.rs",
        function: "topological_sort",
        nudge: "When may a tensor be listed? And what if two paths lead to it?",
        recipe: "Search depth first, and list a tensor once all its parents are listed. \
            `tensor.parents()` yields `(position, parent)`. Remember each `tensor.id()` that you \
            have entered in an `IdSet::default()`, which is a `HashSet`. Recursion passes \
            all but the last test; for that one, keep a stack of your own, on which each tensor \
            appears once to be entered and once to be left.",
    },
    Exercise {
        stage: Step(8),
        file: "src/autograd/backprop.rs",
        function: "walk_back",
        nudge: "A gradient may be passed on only when it is complete. Which order ensures that? \
            And where does it wait until then?",
        recipe: "Keep `pending`, an `IdMap::default()`, which is a `HashMap` from `tensor.id()` to \
            an array, and start it with `end_grad`. Go through `topological_sort` in reverse: \
            `remove` the tensor's gradient, and give it to `finished`. If the tensor has a \
            `recipe()`, each `(position, parent)` of `recipe.parents()` gets the share \
            `recipe.grad_of(position, &grad_out, tensor.array())`. Add that to what is pending \
            for the parent, or insert it if it is the first. For the trace, call \
            `extras::notify_share(position, parent, &share, || pending.get(&parent.id()))` just \
            before you add.",
    },
    Exercise {
        stage: Step(9),
        file: "src/ops/arithmetic.rs",
        function: "negative_back",
        nudge: "If x grows by a little, what does −x do?",
        recipe: "The slope is −1, and `-` works on an `&Array`.",
    },
    Exercise {
        stage: Step(9),
        file: "src/ops/math.rs",
        function: "exp_back",
        nudge: "What is the slope of eˣ? Must you compute it again?",
        recipe: "The slope is `out` itself. Multiply `grad_out` by it.",
    },
    Exercise {
        stage: Step(9),
        file: "src/ops/view.rs",
        function: "reshape_back",
        nudge: "No element changed its value or its place in the order. What did change?",
        recipe: "Use `Array::reshape` and `x.shape()`.",
    },
    Exercise {
        stage: Step(9),
        file: "src/ops/view.rs",
        function: "permute_back",
        nudge: "Try the axes [1, 2, 0] on paper. Does doing it twice bring you back?",
        recipe: "Axis `i` of the result was axis `axes[i]` of the argument. Build the `Vec` that \
            undoes that, and give it to `Array::permute`.",
    },
    Exercise {
        stage: Step(9),
        file: "src/ops/view.rs",
        function: "expand_back",
        nudge: "Each element was used many times. Where have you met that before?",
        recipe: "`unbroadcast`, of step 1, takes `grad_out` to `x.shape()`.",
    },
    Exercise {
        stage: Step(9),
        file: "src/ops/reduce.rs",
        function: "sum_back",
        nudge: "If one term grows by a little, by how much does its sum grow?",
        recipe: "`axes.kept_shape(x.shape())` is the shape that keepdim would give. `reshape` \
            `grad_out` to `&that[..]`, and `Array::expand` can stretch it to the shape of `x`.",
    },
    Exercise {
        stage: Step(9),
        file: "src/ops/arithmetic.rs",
        function: "add_back0",
        nudge: "What is the slope of x + y along x? What if x is smaller than the result?",
        recipe: "The slope is 1, but `x` may have been broadcast: use `unbroadcast`.",
    },
    Exercise {
        stage: Step(9),
        file: "src/ops/arithmetic.rs",
        function: "add_back1",
        nudge: "What is the slope of x + y along y? What if y is smaller than the result?",
        recipe: "As `add_back0`, for `y`.",
    },
    Exercise {
        stage: Step(9),
        file: "src/ops/arithmetic.rs",
        function: "subtract_back1",
        nudge: "If y grows by a little, what does x − y do?",
        recipe: "As `add_back1`, with the slope −1.",
    },
    Exercise {
        stage: Step(9),
        file: "src/ops/arithmetic.rs",
        function: "divide_back0",
        nudge: "x/y is x times what?",
        recipe: "Multiply by the slope, 1/y, then `unbroadcast`.",
    },
    Exercise {
        stage: Step(9),
        file: "src/ops/arithmetic.rs",
        function: "divide_back1",
        nudge: "What is the slope of 1/y?",
        recipe: "Multiply by the slope, −x/y², then `unbroadcast`.",
    },
    Exercise {
        stage: Step(9),
        file: "src/ops/index.rs",
        function: "getitem_back",
        nudge: "Each gradient goes back to where its element came from. What if one was picked \
            twice?",
        recipe: "`grad` holds zeros, or the gradient so far; write to its `as_mut_slice()`. \
            `picks.positions()` says where in that slice each element of `grad_out.iter()` \
            belongs. A `T` has `+` but no `+=`.",
    },
    Exercise {
        stage: Step(9),
        file: "src/ops/maximum.rs",
        function: "maximum_back0",
        nudge: "Where does a small change of x change the maximum? At a tie, each side gets \
            half.",
        recipe: "`x.gt(y)` and `x.eq(y)` are masks, which `.cast::<T>()` turns into ones and \
            zeros. Weight `grad_out` by them, then `unbroadcast`.",
    },
    Exercise {
        stage: Step(9),
        file: "src/ops/maximum.rs",
        function: "maximum_back1",
        nudge: "Is maximum(x, y) any different from maximum(y, x)?",
        recipe: "Call `maximum_back0`, with `x` and `y` swapped.",
    },
    Exercise {
        stage: Step(9),
        file: "src/ops/matmul.rs",
        function: "matmul_back0",
        nudge: "x is [m, k], y is [k, n] and `grad_out` is [m, n]. Which product has the shape of \
            x?",
        recipe: "For two matrices, `matmul` and `t()` are enough. For vectors and batches, start \
            with `as_matrices(grad_out, x, y)`; then `unbroadcast` the product to the shape of \
            the matrix form of `x`, and `reshape` it to that of `x` itself.",
    },
    Exercise {
        stage: Step(9),
        file: "src/ops/matmul.rs",
        function: "matmul_back1",
        nudge: "x is [m, k], y is [k, n] and `grad_out` is [m, n]. Which product has the shape of \
            y?",
        recipe: "As `matmul_back0`, for `y`.",
    },
    Exercise {
        stage: Step(10),
        file: "src/nn/linear.rs",
        function: "Linear::forward",
        nudge: "x is [batch, inputs] and the weight is [outputs, inputs]. Which product gives \
            [batch, outputs]?",
        recipe: "`self.weight.tensor()` is the weight as a tensor, of shape `[outputs, inputs]`; \
            the bias is an `Option`. Write it with `matmul`, `t()` and `+`, and step 9 does the \
            rest. (`linear` is the same thing as one op.)",
    },
    Exercise {
        stage: Step(10),
        file: "src/nn/linear.rs",
        function: "Linear::parameters",
        nudge: "Which fields should an optimizer change, and under which names does PyTorch save \
            them?",
        recipe: "Start from `Parameters::new()`, and add \"weight\" and \"bias\" with \
            `.parameter(name, &field)`, which also takes an `Option`.",
    },
    Exercise {
        stage: Step(10),
        file: "src/nn/linear.rs",
        function: "Mlp::forward",
        nudge: "Two linear layers in a row are only one. What goes between them, and should it \
            follow the last?",
        recipe: "Pass `x` through each of `self.layers`, with a `relu()` between each two. \
            Cloning a tensor is cheap.",
    },
    Exercise {
        stage: Step(10),
        file: "src/nn/linear.rs",
        function: "Mlp::parameters",
        nudge: "Each layer can list its own. PyTorch numbers the layers, and counts the ReLUs \
            too.",
        recipe: "Start from `Parameters::new()`, and add layer i with `.child(name, layer)`, \
            named 2i. So that the model prints whole, add `&Relu` under each odd number between \
            them.",
    },
    Exercise {
        stage: Step(11),
        file: "src/ops/cross_entropy.rs",
        function: "cross_entropy",
        nudge: "Write −ln softmax(x)[label] as a difference. What can you subtract from a whole \
            row without changing it?",
        recipe: "Call `check_labels(logits.shape(), labels)`. The loss is ln Σeˣ − x[label]. You \
            can build it from tensor ops and write no backward function: subtract \
            `logits.array().max_over(keepdim(-1))` so that nothing overflows, use `exp`, \
            `sum_over(-1)` and `log`, and pick x[label] with `gather(-1, \
            &labels.unsqueeze(-1)).squeeze(-1)`. Or fuse it into one `Tensor::unary`, as NOTES.md \
            derives.",
    },
    Exercise {
        stage: Step(11),
        file: "src/autograd/no_grad.rs",
        function: "NoGrad::new",
        nudge: "Read `is_grad_enabled`. What does it look at?",
        recipe: "Count one more guard, with `GUARDS.get()` and `GUARDS.set(…)`. The struct's one \
            field is `extras::OfGuard::here()`.",
    },
    Exercise {
        stage: Step(11),
        file: "src/autograd/no_grad.rs",
        function: "NoGrad::drop",
        nudge: "Guards can nest. Should recording resume when the inner one ends?",
        recipe: "Count one guard fewer.",
    },
    Exercise {
        stage: Step(11),
        file: "src/optim/sgd.rs",
        function: "sgd_step",
        nudge: "The rule is on `Sgd`, in this file. Start with no momentum and no decay.",
        recipe: "The direction is `grad + &*value * decay`. If there is a velocity, add \
            `&*velocity * momentum` to the direction, and store the sum in `*velocity`. Then \
            `*value -= direction * rate`.",
    },
    Exercise {
        stage: Step(11),
        file: "src/data/loader.rs",
        function: "DataLoader::batch",
        nudge: "With five examples in batches of two, which places of `order` does each batch \
            take?",
        recipe: "Cut this batch's stretch out of `order`; the last may be shorter than \
            `self.batch_size`. `Array::from(stretch)` is an index array, with which \
            `getitem(&rows)` picks rows of `self.inputs` and `self.targets`.",
    },
    Exercise {
        stage: Step(12),
        file: "examples/mnist/train.rs",
        function: "train_epoch",
        nudge: "Each batch needs a loss, its gradients and a step. What is left over from the \
            batch before?",
        recipe: "`zip` the batches with the rates. For each, the loss is the `mean()` of the \
            `cross_entropy` of `model.forward(&images)`. Note its `item()`, and stop if that is \
            not finite. Then `zero_grad`, `backward`, `set_learning_rate` and `step`.",
    },
    Exercise {
        stage: Step(12),
        file: "examples/mnist/train.rs",
        function: "accuracy",
        nudge: "Which logit is the model's guess? Does testing need a graph?",
        recipe: "Under `no_grad`, the guesses are the `argmax(-1)` of the logits, and \
            `guesses.eq(&labels).count_nonzero()` are right. Batches differ in size, so count \
            images, and divide once at the end.",
    },
];
