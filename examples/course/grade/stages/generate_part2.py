"""Writes the stage files of part two, as generate.py does those of part one, in the same format.

No wrong answers are recorded here: ../diagnose/slips/ works them out for any program. A rule names
its command in backticks, and is shown when the experiments blame that command, or none.
"""

from functools import partial

import generate
from generate import HERE, Shape, Stage, answer_sample, array, decimals, leaf, mixed, rng, spell
from models_part2 import PartTwo

test = partial(generate.test, model=PartTwo)
rule = partial(generate.rule, model=PartTwo)
gradients = partial(generate.gradients, model=PartTwo)


def pattern(name: str, shape: Shape, seed: int) -> str:
    return f"pattern {name} {spell(*shape)} {seed}"


def digest(shape: Shape) -> str:
    """Asks for a weighted sum of z. The weights are all positive, and the sum is exact in f32."""
    weights = f"{pattern('w', shape, 7)}; array two 0 2; add w w two; mul w z w"
    return f"{weights}; sum total w {spell(*range(len(shape)))} 0; print total"


# Each makes a view of shape [2, 3], under the name that it is given.
VIEWS = {
    "a transpose": "pattern {0} 2 3 2 1; permute {0} {0} 2 1 0",
    "a slice of whole rows": "pattern {0} 2 4 3 2; slice {0} {0} 0 1 3 1",
    "a slice of columns": "pattern {0} 2 2 5 3; slice {0} {0} 1 0 3 1",
    "every second row": "pattern {0} 2 4 3 4; slice {0} {0} 0 0 4 2",
    "every second column": "pattern {0} 2 2 6 5; slice {0} {0} 1 1 6 2",
    "a repeated row": "pattern {0} 1 3 6; expand {0} {0} 2 2 3",
    "a repeated column": "pattern {0} 2 2 1 7; expand {0} {0} 2 2 3",
}


def speed() -> Stage:
    formula = (
        "`pattern` must follow its formula. Work in whole numbers, with j = i mod 1009, take mod "
        "1009 and then mod 17, subtract 8 as a signed number, and only then divide by 8, as floats."
    )
    yield "group pattern"
    yield rule("the start of a pattern", formula, pattern("x", (3,), 1), "print x")
    yield rule("a pattern with three axes", formula, pattern("x", (2, 2, 3), 0), "print x")
    yield rule("a pattern with no axes", formula, pattern("x", (), 1000), "print x")
    for size in (40, 1012, 70001):
        end = f"slice x x 0 {size - 6} {size} 1; print x"
        yield rule(f"the end of a pattern of {size}", formula, pattern("x", (size,), 999), end)
    yield test("a pattern is a constant", pattern("x", (2,), 1), "needs_grad x")

    yield "group the dense path"
    for name, view in VIEWS.items():
        x, dense = view.format("x"), pattern("y", (2, 3), 9)
        yield test(f"the values of {name}", x, "print x; reshape z x 1 6; print z")
        yield test(f"map of {name}", x, "neg z x; print z")
        yield test(f"zip of {name}", x, dense, "sub z x y; print z; sub z y x; print z")
        yield test(f"picking from {name}", x, "array i 1 2 1 0; getitem z x 1 i; print z")
    for x, y in [((3, 1), (1, 3)), ((3, 1), (3,)), ((3,), (1, 3)), ((), (2,)), ((), ())]:
        operands = pattern("x", x, 1), pattern("y", y, 5)
        yield test(f"zip of {list(x)} and {list(y)}", *operands, "sub z x y; print z")
    turned = pattern("x", (2, 2, 2), 3), "permute y x 3 1 0 2"
    yield test("a view whose last stride is 1", *turned, "neg z y; print z; sub z x y; print z")
    for size in (67, 1031, 20011):
        operands = pattern("x", (size,), 1), pattern("y", (size,), 2)
        yield test(f"map and zip of {size}", *operands, "neg z x; sub z z y", digest((size,)))

    yield "group tiles"
    sizes = [(1, 1, 1), (2, 2, 2), (4, 3, 16), (5, 2, 1), (1, 2, 17), (1, 19, 1), (7, 2, 25)]
    sizes += [(13, 5, 1), (1, 3, 67), (24, 8, 48), (11, 67, 13), (37, 11, 71), (67, 35, 69)]
    sizes += [(3, 1031, 5), (1031, 2, 3), (3, 2, 1031), (5, 263, 131), (131, 263, 5)]
    for m, k, n in sizes:
        product = pattern("x", (m, k), 1), pattern("y", (k, n), 2), "matmul z x y"
        ask = "print z" if m * n < 200 else digest((m, n))
        yield test(f"[{m}, {k}] times [{k}, {n}]", *product, ask)
    for name, view in VIEWS.items():
        left = pattern("y", (3, 2), 9), "matmul z x y; print z"
        yield test(f"products with {name}", view.format("x"), *left, "matmul z y x; print z")
    for x, y in [((2, 5, 3), (2, 3, 17)), ((5, 3), (2, 3, 7)), ((2, 1, 5, 2), (3, 2, 3))]:
        product = pattern("x", x, 3), pattern("y", y, 4), "matmul z x y; print z"
        yield test(f"a batch: {list(x)} times {list(y)}", *product)
    for x, y in [((19,), (19, 25)), ((7, 19), (19,)), ((67,), (67,))]:
        product = pattern("x", x, 3), pattern("y", y, 4), "matmul z x y; print z"
        yield test(f"a vector: {list(x)} times {list(y)}", *product)
    leaves = leaf(pattern("x", (5, 7), 1)), leaf(pattern("y", (7, 19), 2))
    yield test("the gradients of a product", gradients(*leaves, "matmul z x y"))


def given(name: str, *grad: float) -> str:
    """Makes this the gradient of a leaf that is a vector."""
    return f"zero_grad {name}; {array('g', (len(grad),), *grad)}; backward_with {name} g"


def optimizer(op: str, usual: str, other: str) -> Stage:
    """What all the optimizers must do. `usual` and `other` are two sets of settings."""
    x, y, step = leaf(array("x", (1,), 1)), leaf(array("y", (1,), 2)), f"{op} {usual}"
    first, second = f"{given('x', 4)}; {step} 1 x", f"{given('x', -2)}; {step} 1 x; print x"

    def case(title: str, text: str, *program: str) -> str:
        return rule(f"{op}: {title}", text.replace("OP", f"`{op}`"), *program)

    yield case("one step", "The very first step of OP is wrong.", x, first, "print x")
    yield case(
        "the gradient stays",
        "OP must leave a leaf a leaf, with the node and the gradient that it had.",
        *(x, first, "needs_grad x; grad x"),
    )
    yield case(
        "each element by itself",
        "OP is right for one positive gradient, and wrong for several of either sign. Each "
        "element has its own state, and goes by its own gradient.",
        *(leaf(array("x", (3,))), given("x", 4, -0.5, 20), f"{step} 1 x; print x"),
    )
    yield case(
        "a second step",
        "The first step of OP is right, and the second is wrong. So look at what it keeps from "
        "one step to the next, and at how the old state is weighted.",
        *(x, first, second),
    )
    yield case(
        "a third step",
        "Two steps of OP are right, and a later one is wrong. Its state must sum up all the "
        "steps so far, and not only the last.",
        *(x, first, second, given("x", 1), f"{step} 1 x; print x; {step} 1 x; print x; grad x"),
    )
    yield case(
        "other settings",
        "OP is right with the usual settings, and wrong with others. Read each from the command, "
        "in order, and use it wherever the formula does.",
        *(x, f"{first}; print x; {second}".replace(usual, other)),
    )
    yield case(
        "the settings change",
        "OP must use the settings that each step is given, and keep its state when they change. "
        "The rate is no part of the state.",
        *(x, first, second.replace(usual, other)),
    )
    both = f"{given('x', 4)}; {given('y', -3)}; {step} 2 x y; print x; print y"
    yield case(
        "two leaves",
        "OP is right for one leaf, and wrong for two. It steps each leaf in the list, and each "
        "has a state of its own.",
        *(x, y, both, given("y", 1), f"{step} 2 x y; print x; print y"),
    )
    yield case(
        "the list changes",
        "OP must keep a state with each leaf, and not with its place in the list, nor one count "
        "of steps for all.",
        *(x, y, first, given("y", -3), f"{step} 1 y; print y", given("x", 1)),
        f"{step} 2 y x; print x; print y",
    )
    yield case(
        "a leaf with no gradient",
        "OP must skip a leaf that has no gradient, and go on to the next. Its value and all of "
        "its state stay as they are.",
        *(x, y, given("y", -3), f"{step} 2 x y; print x; grad x; print y", first, "print x"),
        *(f"zero_grad x; {step} 1 x; print x", second),
    )
    yield case(
        "a gradient of 0",
        "For OP, a gradient of 0 is a gradient like any other: the state fades, and the step is "
        "taken.",
        *(x, given("x", 0), f"{step} 1 x; print x", first, given("x", 0), f"{step} 1 x; print x"),
    )
    yield case(
        "a new leaf with an old name",
        "OP must start a new leaf from zeros. Keep the state in the leaf's node: a name, or the "
        "address of a node that has been freed, may be used again.",
        *(x, first, "array x 0 0", x, second, x, first, "print x"),
    )
    yield case(
        "what was made before the step",
        "OP must give a leaf a new array, and leave the old buffer as it was, since views and "
        "older graphs share it. The leaf keeps its node, so that those graphs still reach it.",
        *(x, "detach old x; mul square x x", first, "print old; print g; zero_grad x"),
        "backward_with square g; grad x",
    )
    yield case(
        "a leaf that is a view",
        "OP must read a leaf and its gradient by their strides, since either may be a view.",
        f"{array('x', (3, 2))}; permute x x 2 1 0; requires_grad x; {mixed('g', (2, 1))}",
        f"expand g g 2 2 3; backward_with x g; {step} 1 x; print x; {step} 1 x; print x",
    )
    yield case(
        "many steps",
        "A few steps of OP are right, and a run of 300 is wrong. Look at how the steps are "
        "counted, and for anything that is capped or starts again.",
        *(x, given("x", 0.01), "repeat 300", f"{op} 0.002 {usual.split(' ', 1)[1]} 1 x", "end"),
        "print x",
    )


def adam() -> Stage:
    yield "group sqrt"
    x = array("x", (3,), 4, 2, 0.25)
    yield test("square roots", x, "sqrt z x; print z")
    yield test("the gradient of sqrt", gradients(leaf(x), "sqrt z x"))
    tiny = gradients(leaf(array("x", (2,), 1e-8, 1e-4)), "sqrt z x; array k 0 1000; mul z z k")
    yield rule("the root of a tiny number", generate.NOTHING_ADDED("sqrt"), tiny, "print z")
    yield "group momentum"
    yield from optimizer("momentum", "0.1 0.9", "0.5 0.25")
    yield "group Adam"
    yield from optimizer("adam", "0.1 0.9 0.999 1e-08", "0.5 0.6 0.8 1")
    for op, decay in [("adam", ""), ("adamw", " 0.5")]:
        if decay:
            yield "group AdamW"
            yield from optimizer("adamw", "0.1 0.9 0.999 1e-08 0.5", "0.5 0.6 0.8 1 0.2")
        yield rule(
            f"{op}: gradients as small as eps, and huge ones",
            f"`{op}` must take a step of the same size at any scale, until eps matters. Add the "
            "EPS that it is given, after the root, and clip nothing.",
            *(leaf(array("x", (4,))), given("x", 1e-8, -1e-7, 1e-4, 1e6)),
            f"{op} 0.1 0.9 0.999 1e-08{decay} 1 x; print x",
            *(given("x", 1e-8, 1e-7, 1e-5, 1e5), f"{op} 0.1 0.9 0.999 1e-08{decay} 1 x; print x"),
        )
    yield rule(
        "adam and adamw by turns",
        "`adam` and `adamw` must share one t, m and v for a leaf, and only `adamw` decays it.",
        *(leaf(array("x", (1,))), given("x", 4), "adam 0.1 0.9 0.999 1e-08 1 x", given("x", -2)),
        "adamw 0.1 0.9 0.999 1e-08 0.5 1 x; print x; adam 0.1 0.9 0.999 1e-08 1 x; print x",
    )


def conv() -> Stage:
    # A title, the images' shape, and the window's size, stride and padding.
    windows = [
        ("one stop", (1, 1, 2, 2), 2, 1, 0),
        ("windows side by side", (1, 1, 4, 4), 2, 2, 0),
        ("windows that overlap", (1, 1, 3, 3), 2, 1, 0),
        ("a wide image", (1, 1, 2, 4), 2, 1, 0),
        ("a tall image", (1, 1, 4, 3), 2, 1, 0),
        ("a window of one pixel", (1, 1, 2, 3), 1, 1, 0),
        ("a stride that leaves pixels over", (1, 1, 3, 5), 2, 2, 0),
        ("a stride longer than the window", (1, 1, 2, 5), 2, 3, 0),
        ("two channels", (1, 2, 2, 3), 2, 1, 0),
        ("two images", (2, 1, 2, 3), 2, 1, 0),
        ("padding", (1, 1, 2, 2), 2, 1, 1),
        ("padding and a stride", (1, 1, 3, 4), 3, 2, 1),
        ("a window larger than the image", (1, 1, 1, 2), 5, 1, 2),
        ("all at once", (2, 3, 4, 3), 3, 2, 1),
    ]

    def patches(shape: Shape, size: int, stride: int, padding: int) -> Shape:
        down, across = ((side + 2 * padding - size) // stride + 1 for side in shape[2:])
        return shape[0], shape[1] * size * size, down * across

    unfolds, folds = [], []
    for title, shape, *window in windows:
        settings = " ".join(map(str, window))
        unfolds.append((f"unfold: {title}", array("x", shape), f"unfold z x {settings}"))
        fold = f"fold z x {shape[2]} {shape[3]} {settings}"
        folds.append((f"fold: {title}", array("x", patches(shape, *window)), fold))
    for group, cases in [("unfold", unfolds), ("fold", folds)]:
        yield f"group {group}"
        yield from (test(*case, "print z") for case in cases)
    yield "group their gradients"
    for title, x, op in [cases[i] for cases in (unfolds, folds) for i in (0, 2, 3, 6, 11, 13)]:
        yield test(f"the gradient of {title}", gradients(leaf(x), op))

    yield "group conv2d"
    book = array("x", (1, 1, 3, 3)), array("w", (1, 1, 2, 2), 1, 2, 0, -1), array("b", (1,), 0)
    yield test("the book's convolution", *book, "conv2d z x w b 1 0; print z")
    convolutions = []
    for number, (title, shape, size, stride, padding) in enumerate(windows):
        filters = 2 if number > 3 else 1
        arrays = mixed("x", shape), mixed("w", (filters, shape[1], size, size))
        op = f"conv2d z x w b {stride} {padding}"
        convolutions.append((title, [*arrays, mixed("b", (filters,))], op))
    for title, arrays, op in convolutions:
        yield test(f"conv2d: {title}", *arrays, op, "print z")
    for title, arrays, op in [convolutions[i] for i in (0, 2, 6, 8, 9, 11, 13)]:
        yield test(f"the gradients of conv2d: {title}", gradients(*map(leaf, arrays), op))
    yield test(
        "the filters learn from a constant image",
        gradients(book[0], *map(leaf, book[1:]), "conv2d z x w b 1 0"),
    )

    yield "group max_pool"
    pools = []
    for title, shape, size, stride, _ in [*windows[:10], ("all at once", (2, 3, 5, 4), 3, 2, 0)]:
        count = shape[0] * shape[1] * shape[2] * shape[3]
        x = array("x", shape, *rng.sample(range(1, count + 1), count))
        pools.append((f"max_pool: {title}", x, f"max_pool z x {size} {stride}"))
    pools.append(("max_pool: all negative", array("x", (1, 1, 2, 2), -3, -2, -5, -4), pools[0][2]))
    huge = array("x", (1, 1, 2, 2), -3e12, -2e12, -5e12, -4e12)
    pools.append(("max_pool: far below 0", huge, pools[0][2]))
    yield from (test(*pool, "print z") for pool in pools)
    for title, x, op in pools:
        yield test(f"the gradient of {title}", gradients(leaf(x), op))
    for title, values in [("a tie", (3, 7, 7, 1)), ("a blank window", (0, 0, 0, 0))]:
        yield test(title, gradients(leaf(array("x", (1, 1, 2, 2), *values)), "max_pool z x 2 2"))
    near = leaf(array("x", (1, 1, 2, 2), 1e-8, 3e-8, 2e-8, 0))
    yield test("a near tie", gradients(near, "max_pool z x 2 2"))
    shared = leaf(array("x", (1, 1, 2, 3), 1, 9, 2, 3, 4, 5))
    yield test("one winner in two windows", gradients(shared, "max_pool z x 2 1"))
    layer = leaf(decimals("w", (2, 1, 3, 3))), leaf(decimals("b", (2,))), "conv2d z x w b 1 0"
    yield test(
        "a layer of a CNN",
        gradients(decimals("x", (2, 1, 6, 6)), *layer, "relu z z; max_pool z z 2 2; print z"),
    )


def block_weights(width: int, hidden: int, suffix: str = "", off: str = "") -> list[str]:
    """A block's twelve arrays. The layers that are `off` are all zeros."""
    shapes = {"norm1": (width,), "qkv": (3 * width, width), "proj": (width, width)}
    shapes |= {"norm2": (width,), "up": (hidden, width), "down": (width, hidden)}
    lines = []
    for layer, shape in shapes.items():
        weight = (0, 0) if layer in off else (0.5, 1.5) if "norm" in layer else (-0.8, 0.8)
        lines.append(decimals(f"{layer}_w{suffix}", shape, *weight))
        lines.append(decimals(f"{layer}_b{suffix}", shape[:1], *((0, 0) if layer in off else ())))
    return lines


def gpt_weights(blocks: int, width: int = 4, context: int = 4, vocabulary: int = 5) -> list[str]:
    lines = [decimals("table", (vocabulary, width)), decimals("places", (context, width))]
    for number in range(blocks):
        lines += block_weights(width, width + 1, str(number))
    return [*lines, decimals("norm_w", (width,), 0.5, 1.5), decimals("norm_b", (width,))]


def listed(arrays: list[str]) -> str:
    return spell(*(line.split()[1] for line in arrays))


def tokens(*rows: str) -> str:
    return array("tokens", (len(rows), len(rows[0])), *map(int, "".join(rows)))


def small_parts() -> Stage:
    x, far = array("x", (4,), 1, -1, 0, 2.5), array("x", (6,), 1000, -1000, 50, -50, 6, -4)
    for op in ("tanh", "gelu"):
        yield f"group {op}"
        yield test(f"{op} of a vector", x, f"{op} z x; print z")
        yield test(f"the gradient of {op}", gradients(leaf(x), f"{op} z x"))
        yield rule(
            f"{op} far from 0",
            f"`{op}` and its gradient must be right as far out as ±1000. Use your language's own "
            "tanh, since a formula in exp overflows, and clamp nothing.",
            gradients(leaf(far), f"{op} z x; print z"),
        )
    yield rule(
        "gelu's constants",
        "`gelu` is only slightly off. Use the formula with tanh, and not erf, and give its "
        "constants in full: 0.7978845608 and 0.044715.",
        "array x 1 4 -2.7 -2 -1.2 -0.5; gelu z x; array k 0 100; mul z z k; print z",
    )

    yield "group softmax"
    for shape in [(3,), (1,), (2, 2), (2, 3), (2, 2, 3), (2, 1, 2, 2)]:
        yield test(f"softmax of {list(shape)}", decimals("x", shape, -2, 2), "softmax z x; print z")
    for shape in [(3,), (2, 3), (2, 2, 2)]:
        yield test(
            f"the gradient of softmax of {list(shape)}",
            gradients(leaf(decimals("x", shape, -2, 2)), "softmax z x"),
        )
    for title, shape, values in [
        ("large values", (2,), (1000, 999)),
        ("values far below 0", (2,), (-1000, -999)),
        ("values far apart", (3,), (-1000, 1000, 0)),
        ("rows far apart", (2, 2), (1000, 999, -1000, -998)),
    ]:
        yield rule(
            f"softmax of {title}",
            "`softmax` is right for small values, and wrong for large ones. Subtract each row's "
            "own maximum before exp, and clamp nothing.",
            gradients(leaf(array("x", shape, *values)), "softmax z x; print z"),
        )

    yield "group embedding"
    table, look_up = array("table", (3, 2)), "embedding z table tokens"
    for shape, values in [((2,), (2, 0)), ((2, 3), (2, 0, 2, 1, 1, 0)), ((), (1,))]:
        rows = array("tokens", shape, *values)
        yield test(f"tokens of shape {list(shape)}", table, rows, look_up, "print z")
    for title, values in [("two tokens", (2, 0)), ("a token that occurs twice", (2, 0, 2))]:
        rows = array("tokens", (len(values),), *values)
        yield test(f"the gradient for {title}", gradients(leaf(table), rows, look_up))
    large = pattern("table", (700, 2), 1), "array tokens 1 3 699 256 130"
    yield test("a large vocabulary", *large, look_up, "print z")

    yield "group layer_norm"
    row, norm = array("x", (4,), 1, 3, 5, 7), "layer_norm z x w b"
    plain = array("w", (4,), 1, 1, 1, 1), array("b", (4,), 0, 0, 0, 0)
    yield test("the book's row", row, *plain, norm, "print z")
    yield test("a weight and a bias", row, mixed("w", (4,)), mixed("b", (4,)), norm, "print z")
    for shape in [(2, 3), (3, 3), (2, 2, 3)]:
        arrays = mixed("x", shape), mixed("w", (3,)), mixed("b", (3,))
        yield test(f"layer_norm of {list(shape)}", *arrays, norm, "print z")
    eps = "`layer_norm` must add exactly 1e-5 to the variance, under the root."
    close = array("x", (4,), 0.001, 0.003, -0.005, 0.007)
    yield rule("a row with little spread", eps, close, *plain, norm, "print z")
    yield rule("a row with no spread", eps, array("x", (4,), 2, 2, 2, 2), *plain, norm, "print z")
    yield rule(
        "a row far from 0",
        "`layer_norm` must subtract the mean before it squares. The mean of the squares less the "
        "square of the mean loses all its digits when the values are large.",
        *(array("x", (4,), 30001, 30003, 30005, 30007), *plain, norm, "print z"),
    )
    yield test("the gradient of one row", gradients(leaf(row), *plain, norm))
    for shape in [(3,), (2, 3), (2, 2, 3)]:
        arrays = mixed("x", shape), mixed("w", (3,)), mixed("b", (3,))
        yield test(f"all the gradients, for {list(shape)}", gradients(*map(leaf, arrays), norm))
    yield rule("the gradient with little spread", eps, gradients(leaf(close), *plain, norm))


def attention() -> Stage:
    yield "group attention"

    def qkv(shape: Shape) -> list[str]:
        return [decimals(name, shape, -2, 2) for name in "qkv"]

    def columns(*rows: tuple[float, ...]) -> list[str]:
        return [array(name, (1, len(row), 1), *row) for name, row in zip("qkv", rows)]

    one = "attention z q k v 1"
    yield test("a lone token", *columns((2,), (1,), (10,)), one, "print z")
    yield test("the book's tokens", *columns((2, 1, -1), (1, 2, 0), (10, 20, 40)), one, "print z")
    cases = [
        ("a head of width 2", (1, 2, 2), 1),
        ("a head of width 3", (1, 2, 3), 1),
        ("two texts", (2, 3, 1), 1),
        ("two heads of width 1", (1, 2, 2), 2),
        ("two heads of width 2", (1, 3, 4), 2),
        ("three heads, and two texts", (2, 4, 6), 3),
    ]
    for title, shape, heads in cases:
        yield test(title, *qkv(shape), f"attention z q k v {heads}; print z")
    for title, shape, heads in cases:
        op = f"attention z q k v {heads}"
        yield test(f"the gradients of {title}", gradients(*map(leaf, qkv(shape)), op))
    yield rule(
        "a later key with a huge score",
        "`attention` is right for small scores, and wrong for huge ones. Its mask should be −∞, "
        "which no score can outweigh, and must be added before each row's maximum is taken.",
        *(*columns((10, 1), (-100, 100), (10, 20)), one, "print z"),
    )
    long = [pattern(name, (1, 70, 2), seed) for seed, name in enumerate("qkv")]
    yield test("a long text", *long, one, "slice z z 1 66 70 1; print z")


def transformer() -> Stage:
    yield from small_parts()
    yield from attention()

    yield "group block"
    halves = [
        ("neither half", "proj down", "With proj and down all zeros, `block` must give back x."),
        (
            "only the MLP",
            "qkv proj",
            (
                "`block` is wrong with its attention switched off, so look at the second half: norm2, "
                "up, gelu, down, and the sum."
            ),
        ),
        (
            "only attention",
            "up down",
            (
                "The MLP of `block` is right by itself. So look at the first half: norm1, qkv and its "
                "thirds, attention, proj, and the sum."
            ),
        ),
        (
            "both halves",
            "",
            (
                "Each half of `block` is right by itself, so look at how they are joined: the second "
                "reads the result of the first, and adds to it."
            ),
        ),
    ]
    for title, off, text in halves:
        w = block_weights(3, 2, off=off)
        x, op = decimals("x", (1, 2, 3), -2, 2), f"block z x 1 {listed(w)}"
        yield rule(f"a block with {title}", text, x, *w, op, "print z")
    for title, shape, heads, hidden in [
        ("two heads", (1, 3, 4), 2, 4),
        ("a batch", (2, 3, 4), 2, 5),
    ]:
        w = block_weights(4, hidden)
        x, op = decimals("x", shape, -2, 2), f"block z x {heads} {listed(w)}"
        yield test(f"a block with {title}", x, *w, op, "print z")
    yield test("the gradients of a block", gradients(*map(leaf, [x, *w]), op))

    yield "group gpt"
    for title, blocks, rows in [
        ("one token, and no block", 0, ["2"]),
        ("three tokens, and no block", 0, ["202"]),
        ("two texts, and no block", 0, ["3141", "0423"]),
        ("one block", 1, ["314"]),
        ("two blocks", 2, ["314", "042"]),
        ("three blocks", 3, ["31"]),
    ]:
        w = gpt_weights(blocks)
        yield test(title, tokens(*rows), *w, f"gpt z tokens 2 {listed(w)}; print z")
    for blocks in (0, 2):
        w = gpt_weights(blocks)
        op = f"gpt z tokens 2 {listed(w)}"
        title = f"the gradients of a GPT of {blocks} blocks"
        yield test(title, gradients(tokens("313", "042"), *map(leaf, w), op))

    yield "group gpt_step"
    w = gpt_weights(0)
    leaves, step = ";".join(map(leaf, w)), f"gpt_step 0.1 tokens 1 {listed(w)}"
    names, batch = listed(w).split()[1:], tokens("31413", "04230")
    loss = (
        "`gpt` is right, and the loss that `gpt_step` answers is wrong. It is the mean of "
        "`cross_entropy` over every position of every row, with the next token as the target, and "
        "it is found before the step."
    )
    for title, rows in [("one target", tokens("31")), ("a row", tokens("3140")), ("two", batch)]:
        yield rule(f"the loss of {title.replace('two', 'two rows')}", loss, rows, leaves, step)
    yield rule(
        "the gradients of a step",
        "The loss of `gpt_step` is right, and the gradients that it leaves are wrong. Zero them, "
        "run backward once from the mean loss, and leave them on the leaves.",
        *(batch, leaves, step, *(f"grad {name}" for name in names)),
    )
    yield rule(
        "the weights after a step",
        "The gradients of `gpt_step` are right, and its update is wrong. It is `adam` on every "
        "leaf in the list, at the given rate, with 0.9, 0.999 and 1e-8, and no decay.",
        *(batch, leaves, step, *(f"print {name}" for name in names)),
    )
    yield rule(
        "a second step",
        "The first `gpt_step` is right, and the second is wrong. Zero every leaf's gradient before "
        "each backward pass, and keep Adam's state, with 0.9 and 0.999, from step to step.",
        *(batch, leaves, step, tokens("2204", "1133"), step.replace("0.1", "0.3")),
        *(f"{ask} {name}" for ask in ("grad", "print") for name in names),
    )
    w = gpt_weights(2)
    leaves, step = ";".join(map(leaf, w)), f"gpt_step 0.02 tokens 2 {listed(w)}"
    # The keys' bias changes no weight of attention, so its gradient is rounding, which Adam magnifies.
    asks = [f"print {name}" for name in listed(w).split()[1:] if "qkv_b" not in name]
    yield test("a step with two blocks", batch, leaves, step, *asks)
    yield test("ten steps of Adam", batch, leaves, *[step] * 10)


def gpt2() -> Stage:
    yield "group load_floats"
    for title, name, text, then in [
        (
            "one float",
            "one-float.idx",
            (
                "`load_floats` misreads the simplest file. After 0, 0, 13, the number of axes and the "
                "sizes come 3F C0 00 00. Join them, high byte first, and take those bits as a float: "
                "do not convert the whole number. Read each byte as unsigned, since C0 in a signed char is "
                "negative. Check too that the file opened."
            ),
            "",
        ),
        (
            "a matrix of floats",
            "six-floats.idx",
            (
                "`load_floats` reads a file of one simple value, and misreads this one. Each axis has "
                "a size of four bytes. All four bytes of a value count, and each is unsigned."
            ),
            "",
        ),
        (
            "bytes that look like white space",
            "blank-floats.idx",
            "`load_floats` must open its file in binary mode, and skip no byte.",
            "",
        ),
        (
            "a path with spaces",
            "floats with spaces.idx",
            "The path of `load_floats` is the whole rest of the line, spaces and all.",
            "",
        ),
        (
            "a larger file",
            "many-floats.idx",
            (
                "`load_floats` reads small files, and misreads one of [200, 1, 401]. A size is four "
                "unsigned bytes, high byte first, and the values must be read to the end."
            ),
            "slice x x 0 198 200 1; slice x x 2 398 401 1",
        ),
    ]:
        load = f"load_floats x {{mnist}}/{name}"
        yield rule(title, text, load, then, "print x", precise=True)

    yield "group a few rows times a transpose"
    by_rows = (
        "`matmul` is wrong for a few rows times a transpose, when k is a multiple of 32. If that "
        "is your path by dot products, find each row of a and each column of b by its own stride, "
        "offset and place in the batch, and start the sums at 0 for each element."
    )
    for name, x, y in [
        ("dense rows", "pattern x 2 3 64 1", "pattern y 2 5 64 2; permute y y 2 1 0"),
        ("slices", "pattern x 2 2 40 1; slice x x 1 8 40 1", "pattern y 2 3 35 2; slice y y 1 1 33 1; permute y y 2 1 0"),
        ("a batch", "pattern x 3 2 2 32 1", "pattern y 3 2 3 32 2; permute y y 3 0 2 1"),
    ]:  # fmt: skip
        yield rule(f"dot products of {name}", by_rows, x, y, "matmul z x y; print z")

    yield "group gpt_next"
    for title, blocks, row in [("one token", 0, "2"), ("three", 0, "314"), ("four", 2, "3140")]:
        w = gpt_weights(blocks)
        ask = f"gpt_next z tokens 2 {listed(w)}; print z"
        yield test(f"after {title}, with {blocks} blocks", tokens(row), *w, ask, ask)

    yield "group gpt_cached"
    for title, blocks, pieces, text in [
        ("an empty cache", 1, "314", "is wrong with nothing in the cache, where it is `gpt_next`"),
        (
            "positions go on",
            0,
            "3 1 4",
            "is wrong with no block, so look at the positions: they start after the tokens so far",
        ),
        (
            "several tokens at a time",
            0,
            "31 40 2",
            "must move the positions on by the number of new tokens, and answer for the last",
        ),
        (
            "one token in the cache",
            1,
            "3 1",
            (
                "has the right positions, so look at attention: a new query sees the kept keys and "
                "values, and its own"
            ),
        ),
        (
            "the cache grows",
            1,
            "31 4 0 2",
            (
                "is right with one token in the cache, and wrong with more. Keep all the keys and "
                "values, in order, joined along the axis of the positions"
            ),
        ),
        (
            "a cache for each block",
            2,
            "3 1 4",
            (
                "is right with one block, and wrong with two. Each block keeps its own keys and "
                "values, and the positions move on once for all of them"
            ),
        ),
        (
            "the mask shifts",
            2,
            "31 402 1",
            (
                "is right for one new token at a time, and wrong for several. New token i sees all "
                "the kept keys, and the new ones up to i"
            ),
        ),
    ]:
        w = gpt_weights(blocks, context=6)
        ask = f"gpt_cached z tokens 2 {listed(w)}; print z"
        calls = (f"{tokens(piece)}; {ask}" for piece in pieces.split())
        yield rule(title, f"`gpt_cached` {text}.", *w, *calls)
    yield rule(
        "gpt_next between two calls",
        "`gpt_next` must neither read nor change the cache of `gpt_cached`.",
        *(*w, tokens("31"), ask, ask.replace("cached", "next"), tokens("4"), ask),
    )
    yield rule(
        "recording is on afterwards",
        "`gpt_next` and `gpt_cached` must put recording back as it was.",
        *(*w, tokens("3"), ask, ask.replace("cached", "next")),
        "array x 0 1; requires_grad x; add y x x; needs_grad y",
    )


if __name__ == "__main__":
    for position, stage in {13: speed, 14: adam, 15: conv, 17: transformer, 19: gpt2}.items():
        rng.seed(stage.__name__)
        tests = list(stage())
        header = "# Written by generate_part2.py. The answers are PyTorch's."
        path = HERE / f"{position}-{stage.__name__}.txt"
        path.write_text("\n\n".join([header, *tests]) + "\n")
        print(f"{stage.__name__}: {sum(text.startswith('test ') for text in tests)} tests")
    answer_sample("sample_part2.txt", PartTwo)
