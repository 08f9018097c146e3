//! The table of commands. Random programs, shrinking and experiments all work from it.

use ndgrad::prelude::*;

use super::super::stages::{Stage, command_of, definitions};
use super::draw::{self, Drawn};
use super::{fits, layers};

/// What sort of thing a command does.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Makes a value out of the numbers on its line.
    Source,
    /// Makes a value that may share its argument's buffer.
    View,
    /// Computes a value.
    Function,
    /// Works on a list of parameters, and makes no value.
    Model,
    /// Changes the state of the engine.
    Action,
    /// Answers, and changes nothing.
    Question,
}

/// One row of the table.
pub struct Op {
    /// The first word of the command.
    pub name: &'static str,
    /// The other words: `=` is the result, `#` a number, `*role` a list of names, and any other
    /// word the role of one name. Whatever follows on the line is numbers.
    pub form: &'static str,
    /// What sort of thing it does.
    pub kind: Kind,
    /// The stage from which its arguments may need a gradient, if there is one.
    pub gradient: Option<&'static str>,
    /// Whether `gradient` may pass through it.
    pub has_rule: bool,
    /// Draws a first argument.
    pub first: fn(&mut Rng) -> Array,
    /// Given a first argument, draws the others and the settings.
    pub draw: fn(&mut Rng, &Array) -> Option<Drawn>,
    /// Whether these arguments and settings are allowed.
    pub fits: fn(&[Array], &[f64]) -> bool,
    /// Whether they are far enough from a corner or a tie that rounding cannot matter.
    pub is_clear: fn(&[Array], &[f64]) -> bool,
    /// The commands that the book builds it from.
    pub parts: &'static [&'static str],
    /// The function that the book has it share with others.
    pub shares: &'static str,
    /// What the book says of it, going forward.
    pub forward: &'static str,
    /// What the book says of its backward functions.
    pub backward: &'static str,
}

const ACTION: Op = Op {
    name: "",
    form: "x",
    kind: Kind::Action,
    gradient: Some("scalars"),
    has_rule: true,
    first: draw::array,
    draw: |_, _| Some(Drawn::default()),
    fits: |_, _| true,
    is_clear: |_, _| true,
    parts: &[],
    shares: "",
    forward: "",
    backward: "",
};
const QUESTION: Op = Op { kind: Kind::Question, ..ACTION };
const SCALAR: Op = Op { form: "= x", kind: Kind::Function, ..ACTION };
const SCALAR_PAIR: Op = Op { form: "= x y", draw: draw::scalar, ..SCALAR };
const FUNCTION: Op = Op { gradient: Some("ops"), ..SCALAR };
const ON_ARRAYS: Op = Op { gradient: None, ..FUNCTION };
const VIEW: Op = Op { kind: Kind::View, ..FUNCTION };
const MAP: Op = Op { shares: "`map`", ..FUNCTION };
const ZIP: Op = Op {
    form: "= x y",
    draw: draw::partner,
    fits: fits::broadcast,
    parts: &["expand"],
    shares: "`zip`",
    ..FUNCTION
};
const REDUCTION: Op = Op { draw: draw::axes, fits: fits::axes, shares: "`reduce`", ..FUNCTION };
const MULTIPLY_BACK: Op = Op {
    form: "= grad_out out x y",
    draw: draw::factors,
    fits: fits::multiply_back,
    parts: &["mul", "unbroadcast"],
    ..ON_ARRAYS
};
const MODEL: Op = Op { kind: Kind::Model, draw: draw::network, fits: fits::network, ..ACTION };
const LAYER: Op = Op { has_rule: false, ..FUNCTION };
const WINDOW: Op = Op { first: layers::images, ..LAYER };
const OPTIMIZER: Op = Op { fits: |_, _| true, ..MODEL };
const GPT: Op = Op {
    form: "= tokens # *weight",
    draw: layers::gpt,
    is_clear: layers::embeddings_spread,
    ..LAYER
};
const NEXT: Op = Op { gradient: None, first: layers::text, fits: layers::text_fits, ..GPT };

/// Every command but `reset`, those that read files, and those of the runs.
#[rustfmt::skip]
pub static OPS: &[Op] = &[
    Op { name: "scalar", form: "= #", kind: Kind::Source, ..ACTION },
    Op { name: "scalar_value", ..QUESTION },
    Op { name: "scalar_grad", ..QUESTION },
    Op { name: "scalar_backward", ..ACTION },
    Op { name: "scalar_zero", forward: "It sets that one leaf's gradient to 0.", ..ACTION },
    Op { name: "scalar_step", form: "x #",
        forward: "It is value -= RATE · grad. The leaf stays the same, and keeps its gradient.",
        ..ACTION },
    Op { name: "scalar_add", backward: "Both slopes are 1.", ..SCALAR_PAIR },
    Op { name: "scalar_mul", backward: "The slope for x is y, and that for y is x.", ..SCALAR_PAIR },
    Op { name: "scalar_exp", backward: "The slope is the result itself.", ..SCALAR },
    Op { name: "scalar_log", fits: fits::positive, is_clear: fits::far_from_zero,
        forward: "It is the natural logarithm.", backward: "The slope is 1 / x.", ..SCALAR },
    Op { name: "scalar_relu", is_clear: fits::far_from_zero,
        backward: "The slope is 1 if x > 0, and otherwise 0.", ..SCALAR },

    Op { name: "array", form: "=", kind: Kind::Source, ..ACTION },
    Op { name: "print", ..QUESTION },
    Op { name: "reshape", draw: draw::reshape, fits: fits::reshape,
        forward: "It keeps the row-major order of values(x), so it may share the buffer, with its \
            offset, only if x has dense strides. A size of -1 is the count over the other sizes.",
        backward: "Reshape grad_out to x's shape: read it in row-major order, and give the result \
            dense strides, whatever those of x were.",
        ..VIEW },
    Op { name: "permute", draw: draw::permute, fits: fits::permute,
        forward: "Axis i takes the size and the stride of axis AXIS[i], and the offset stays.",
        backward: "Permute grad_out by the inverse: inverse[AXIS[i]] = i.",
        ..VIEW },
    Op { name: "slice", draw: draw::slice, fits: fits::slice, has_rule: false,
        forward: "The offset grows by START · stride, then the stride is multiplied by STEP, and \
            the size is (END - START + STEP - 1) / STEP.",
        backward: "Make dense zeros of x's shape, slice them in the same way, and write \
            values(grad_out) at that view's positions.",
        ..VIEW },
    Op { name: "expand", draw: draw::expand, fits: fits::expand,
        forward: "New axes go in front. They, and those of size 1, get stride 0. The other \
            strides and the offset stay.",
        backward: "Unbroadcast grad_out to x's shape.",
        ..VIEW },

    Op { name: "neg", backward: "The gradient is -grad_out.", ..MAP },
    Op { name: "exp", backward: "The gradient is grad_out · out.", ..MAP },
    Op { name: "log", gradient: Some("engine"), fits: fits::positive, is_clear: fits::far_from_zero,
        forward: "It is the natural logarithm, with nothing added.",
        backward: "The gradient is grad_out / x.", ..MAP },
    Op { name: "relu", is_clear: fits::far_from_zero,
        backward: "The gradient is grad_out where x > 0, and otherwise 0.", ..MAP },
    Op { name: "add", gradient: Some("engine"),
        backward: "Each argument gets grad_out, unbroadcast to its own shape.", ..ZIP },
    Op { name: "mul", gradient: Some("engine"),
        backward: "x gets grad_out · y, and y gets grad_out · x, each then unbroadcast to its own \
            shape.",
        ..ZIP },
    Op { name: "sub",
        backward: "x gets grad_out, and y gets -grad_out, each unbroadcast to its own shape.",
        ..ZIP },
    Op { name: "div", fits: fits::divide, is_clear: fits::far_from_zero,
        backward: "x gets grad_out / y, and y gets -grad_out · out / y, each then unbroadcast to \
            its own shape.",
        ..ZIP },
    Op { name: "maximum", is_clear: fits::far_apart, has_rule: false,
        backward: "The larger gets grad_out, and in a tie each gets half. Then unbroadcast.",
        ..ZIP },

    Op { name: "sum",
        forward: "Resolve negative axes first, keep each reduced axis with size 1 until all are \
            done, and add up floats, from 0.",
        backward: "Reshape grad_out to the shape that keepdim would give, and expand that to x's.",
        ..REDUCTION },
    Op { name: "mean", parts: &["sum"],
        forward: "It is the sum, over the product of the sizes of the reduced axes.",
        backward: "It is that of sum, over the product of the sizes of the reduced axes.",
        ..REDUCTION },
    Op { name: "max", gradient: None,
        forward: "It is `reduce`, started from the first element of each group.", ..REDUCTION },
    Op { name: "argmax", draw: draw::axis, fits: fits::axis, is_clear: fits::all_distinct,
        forward: "It gives the first position of the largest along the axis, which it drops.",
        ..FUNCTION },
    Op { name: "getitem", form: "= x *index", draw: draw::indices, fits: fits::indices,
        has_rule: false,
        forward: "The indices broadcast together, and `picks` gives places in values(x), not in \
            its buffer.",
        backward: "Make dense zeros of x's shape, and add each of values(grad_out) at its place \
            in `picks`.",
        ..FUNCTION },
    Op { name: "matmul", form: "= x y", draw: draw::matrix, fits: fits::matmul,
        forward: "Make matrices of vectors, expand both to the batch shape, read their values, \
            find where each matrix of the batch starts, add all k products into zeros, and drop \
            only the axes that were added.",
        backward: "With a vector's axis put back, x gets grad_out @ yᵀ and y gets xᵀ @ grad_out, \
            where ᵀ swaps the last two axes. Unbroadcast each, and reshape it to its argument's shape.",
        ..FUNCTION },

    Op { name: "unbroadcast", form: "= grad", draw: draw::smaller, fits: fits::unbroadcast,
        parts: &["sum"],
        forward: "Pad the shape with 1s in front, sum with keepdim wherever it has a 1, and \
            reshape to the shape.",
        ..ON_ARRAYS },
    Op { name: "log_back", form: "= grad_out out x", draw: draw::logarithm, fits: fits::log_back,
        forward: "It is grad_out / x.", ..ON_ARRAYS },
    Op { name: "multiply_back0", forward: "It is grad_out · y, unbroadcast to x's shape.",
        ..MULTIPLY_BACK },
    Op { name: "multiply_back1", forward: "It is grad_out · x, unbroadcast to y's shape.",
        ..MULTIPLY_BACK },

    Op { name: "requires_grad",
        forward: "It gives that one tensor a node, with no gradient yet, unless it has a node.",
        ..ACTION },
    Op { name: "needs_grad", ..QUESTION },
    Op { name: "grad", ..QUESTION },
    Op { name: "backward", fits: |args, _| args[0].ndim() == 0, ..ACTION },
    Op { name: "backward_with", form: "y g", fits: |args, _| args[0].shape() == args[1].shape(),
        ..ACTION },
    Op { name: "zero_grad", forward: "It makes that one leaf's gradient none, not zeros.", ..ACTION },
    Op { name: "detach", gradient: Some("engine"),
        forward: "It gives a new constant with x's array, and leaves x as it was.", ..VIEW },

    Op { name: "linear", form: "= x weight bias", draw: draw::layer, fits: fits::linear,
        parts: &["matmul", "permute", "add"],
        forward: "It is x @ weightᵀ + bias, where ᵀ is a permute.",
        backward: "Build it from tensor ops, the transpose too, so that all of it is recorded.",
        ..FUNCTION },
    Op { name: "cross_entropy", form: "= logits labels", draw: draw::labels, fits: fits::labels,
        has_rule: false, parts: &["max", "sub", "exp", "sum", "log", "getitem"],
        forward: "Subtract each row's own maximum. The loss of a row is then log Σ exp(x), less \
            x[label].",
        backward: "Each row gets its own grad_out times (softmax, less 1 at the label). Built \
            from tensor ops, with only the maximum a constant, that comes of itself.",
        ..FUNCTION },
    Op { name: "no_grad", form: "", ..ACTION },
    Op { name: "end_no_grad", form: "", ..ACTION },
    Op { name: "sgd", form: "# *parameter", draw: draw::parameters, fits: |_, _| true,
        forward: "Each leaf that has a gradient gets a new array, value - RATE · grad. It keeps \
            its node and its gradient, and the old buffer is left as it was.",
        ..MODEL },
    Op { name: "train_step", form: "# images labels *parameter", draw: draw::step,
        is_clear: fits::clear_network, parts: &["linear", "relu", "cross_entropy", "mean", "sgd"],
        forward: "Find the mean loss, with a relu between layers only. Then call zero_grad on \
            every parameter, run backward, run sgd on all of them, and answer with that loss. The \
            new gradients stay until the next step.",
        ..MODEL },
    Op { name: "accuracy", form: "images labels *parameter", is_clear: fits::clear_network,
        parts: &["linear", "relu", "argmax"],
        forward: "Run the network, with a relu between layers only, and change nothing. Divide \
            the count of rows whose argmax is their label by the number of rows, as floats.",
        ..MODEL },
    Op { name: "gradient", form: "= y x", fits: |args, _| args[0].ndim() == 0, ..ACTION },

    Op { name: "pattern", form: "=", kind: Kind::Source,
        forward: "With j = i mod 1009, since i·i would overflow an int, take \
            (j·j + SEED·(j + 1)) mod 1009, and that mod 17. Subtract 8 as a signed number, and \
            only then divide by 8, as floats.",
        ..ACTION },
    Op { name: "sqrt", fits: fits::positive, is_clear: fits::far_from_zero,
        backward: "The gradient is grad_out / (2·out).", ..LAYER },
    Op { name: "momentum", form: "# # *parameter", draw: layers::momentum,
        forward: "For each leaf that has a gradient, its own velocity becomes MOMENTUM · velocity \
            + grad, and it gets a new array, value - RATE · velocity.",
        ..OPTIMIZER },
    Op { name: "adam", form: "# # # # *parameter", draw: layers::adam, parts: &["sqrt"],
        forward: "For each leaf that has a gradient, bring its own t, m and v up to date. Correct \
            copies of m and v, and give the leaf a new array.",
        ..OPTIMIZER },
    Op { name: "adamw", form: "# # # # # *parameter", draw: layers::adamw, parts: &["adam"],
        forward: "It is `adam`, but a leaf that has a gradient is first multiplied by 1 - RATE · DECAY.",
        ..OPTIMIZER },

    Op { name: "unfold", draw: layers::window,
        fits: |args, settings| layers::window_of("unfold", args, settings).is_some(),
        forward: "Start from zeros, and copy each pixel of values(x) to its cells. The row is \
            i·stride + r - padding, and likewise the column. If either is negative or past the \
            image's edge, the cell stays 0. There are \
            (height + 2·padding - size) / stride + 1 stops down, rounded down, and likewise across.",
        backward: "Fold grad_out to x's height and width, with the same size, stride and padding.",
        ..WINDOW },
    Op { name: "fold", first: layers::patches, draw: layers::sides,
        fits: |args, settings| layers::window_of("fold", args, settings).is_some(),
        forward: "Start from zeros, and add each cell of values(x) to the pixel that `unfold` \
            would take it from. There are x.shape[1] / (size·size) channels.",
        backward: "Unfold grad_out, with the same size, stride and padding.",
        ..WINDOW },
    Op { name: "conv2d", form: "= x weight bias", draw: layers::filters,
        fits: |args, settings| layers::window_of("conv2d", args, settings).is_some(),
        parts: &["unfold", "matmul"],
        forward: "It is reshape(weight, [filters, -1]) @ unfold(x), reshaped to [n, filters, down, \
            across], plus the bias as [filters, 1, 1].",
        backward: COMPOSED, ..WINDOW },
    Op { name: "max_pool", draw: layers::pooling, is_clear: layers::clear_winners,
        fits: |args, settings| layers::window_of("max_pool", args, settings).is_some(),
        parts: &["unfold", "argmax", "getitem"],
        forward: "Unfold each channel of each image by itself, with no padding, and pick the \
            argmax of each window.",
        backward: "Each grad_out is added at the first largest element of its window.",
        ..WINDOW },

    Op { name: "tanh", backward: "The gradient is grad_out · (1 - out·out).", ..LAYER },
    Op { name: "gelu", parts: &["tanh"],
        forward: "It is 0.5·x·(1 + tanh(0.7978845608·(x + 0.044715·x·x·x))).",
        backward: COMPOSED, ..LAYER },
    Op { name: "softmax", fits: |args, _| args[0].ndim() > 0,
        forward: "The maximum and the sum are both along the last axis, with keepdim.",
        backward: "Build it from tensor ops, with only the maximum a constant.", ..LAYER },
    Op { name: "embedding", form: "= table tokens", first: layers::table, draw: layers::look_ups,
        fits: |args, settings| args[0].ndim() == 2 && fits::indices(args, settings),
        parts: &["getitem"],
        forward: "It is `getitem` with one index array, so it has the tokens' shape, and then width.",
        backward: "It is that of `getitem`, which adds up the gradients of a token's uses.",
        ..LAYER },
    Op { name: "layer_norm", form: "= x weight bias", draw: layers::norm, fits: layers::norm_fits,
        is_clear: layers::rows_spread, parts: &["sqrt", "mean"],
        forward: "The mean and the variance are both along the last axis, with keepdim.",
        backward: COMPOSED, ..LAYER },
    Op { name: "attention", form: "= q k v", first: layers::features, draw: layers::keys,
        fits: layers::attention_fits, parts: &["softmax", "matmul"],
        forward: "Split the heads by a reshape and a permute, scale the scores by a head's width, \
            add the mask, take the softmax, mix v, and join the heads by a permute and a reshape.",
        backward: COMPOSED, ..LAYER },
    Op { name: "block", form: "= x # *weight", first: layers::features, draw: layers::block,
        fits: layers::block_fits, is_clear: layers::rows_spread,
        parts: &["layer_norm", "gelu", "attention"],
        forward: "It is h = x + proj(attention(the thirds of qkv(norm1(x)))), and then \
            h + down(gelu(up(norm2(h)))). Read every size from the shapes.",
        backward: COMPOSED, ..LAYER },
    Op { name: "gpt", first: layers::tokens, fits: layers::gpt_fits, parts: &["embedding", "block"],
        forward: "Add the first rows of the position table to the embedding, run each block and \
            the last norm, and multiply by the token table transposed.",
        backward: COMPOSED, ..GPT },
    Op { name: "gpt_step", form: "# tokens # *parameter", first: layers::examples,
        draw: layers::gpt_step, fits: layers::step_fits, is_clear: layers::embeddings_spread,
        parts: &["gpt", "adam"],
        forward: "Find the mean loss of the shifted targets. Then zero every leaf's gradient, run \
            backward, run `adam` on all of them, and answer with that loss.",
        ..MODEL },
    Op { name: "gpt_next", parts: &["gpt"],
        forward: "It is `gpt`, at the last position alone, with the shape [vocabulary].", ..NEXT },
    Op { name: "gpt_cached", parts: &["gpt_next"],
        forward: "The positions start after those in the cache, each block appends to its own \
            keys and values, and the mask shifts by the number of kept ones.",
        ..NEXT },
];

const COMPOSED: &str = "Build all of it from tensor ops, so that every part is recorded.";

/// The row of this name.
pub fn find(name: &str) -> Option<&'static Op> {
    OPS.iter().find(|op| op.name == name)
}

impl Op {
    /// The stage that brings it in.
    pub fn stage(&self) -> &'static Stage {
        let definition = definitions().find(|d| command_of(d.usage) == self.name);
        definition.and_then(|d| Stage::find(d.stage)).expect("every row has a definition")
    }

    /// Whether it belongs to the scalar engine.
    pub fn is_scalar(&self) -> bool {
        self.name.starts_with("scalar")
    }

    /// Whether it makes a value out of others.
    pub fn computes(&self) -> bool {
        matches!(self.kind, Kind::View | Kind::Function)
    }

    /// Whether it is a step of an optimizer that remembers.
    pub fn has_history(&self) -> bool {
        matches!(self.name, "momentum" | "adam" | "adamw" | "gpt_step")
    }

    /// Whether it takes the list of a block's weights, or of a GPT's.
    pub fn takes_layers(&self) -> bool {
        self.name == "block" || self.name.starts_with("gpt")
    }

    /// Whether its arguments may need a gradient in `stage`.
    pub fn takes_gradients(&self, stage: &Stage) -> bool {
        self.gradient.is_some_and(|first| stage.has_reached(first))
    }

    /// What the argument at `position` is called.
    pub fn role(&self, position: usize) -> &'static str {
        let roles = self.form.split_whitespace().filter(|part| !["=", "#"].contains(part));
        roles.take(position + 1).last().unwrap_or("x").trim_start_matches('*')
    }

    /// Whether the argument at `position` holds whole numbers that name places.
    pub fn is_index(&self, position: usize) -> bool {
        matches!(self.role(position), "index" | "labels" | "tokens")
    }

    /// Whether the argument at `position` must be a constant.
    pub fn is_fixed(&self, position: usize) -> bool {
        self.is_index(position) || matches!(self.role(position), "g" | "images")
    }
}
