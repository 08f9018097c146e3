"""Writes the stage files beside it. Run it with a Python that has PyTorch; it takes no arguments.

A stage file holds tests, smallest first. Its lines are:

    group NAME          starts a part of the stage, which needs only what came before it
    test TITLE          starts a test
    repeat N ... end    the lines between are sent N times
    = ANSWER            the right answer to the line before, from PyTorch in f64
    == ANSWER           the same, and six significant digits of it must be right
    >= NUMBER           a lower bound on that answer
    ! MISTAKE ANSWER    what an engine with that mistake answers, from a model in models.py
    !crash MISTAKE      the likely mistake if the program dies in this test
    !hang MISTAKE       the likely mistake if it runs out of time
    ? MISTAKE           the likely mistake for any other wrong answer
    !rule TEXT          the rule that the test checks, to be told if it fails
    # COMMENT

Any other line is sent as it is, with {mnist} replaced by the folder of unpacked MNIST files.

The order of the tests matters. Two mistakes can give one wrong answer, so each is first met in a
test that the mistakes still to come would pass.

It also puts PyTorch's answers into ../random/sample.txt, whose programs stay as they are.
"""

import math
import random
import re
from collections.abc import Iterator
from pathlib import Path

from models import MODELS, Right

HERE = Path(__file__).parent
MISTAKES = {line.split(":")[0] for line in (HERE / "mistakes.txt").read_text().splitlines()}
Shape = tuple[int, ...]
Stage = Iterator[str]
rng = random.Random()


def answers(engine: Right, lines: list[str]) -> Iterator[tuple[int, str]]:
    """Each answer of the engine, with the number of the line that asked for it."""
    start, left, i = 0, 0, 0
    while i < len(lines):
        if lines[i].startswith("repeat "):
            start, left = i, int(lines[i].split()[1])
        elif lines[i] == "end":
            left -= 1
            i = start if left else i
        elif answer := engine.run(lines[i]):
            yield i, answer
        i += 1


def first_wrong(engine: Right, lines: list[str], right: dict[int, str]) -> tuple[int, str] | None:
    try:
        return next((pair for pair in answers(engine, lines) if pair[1] != right[pair[0]]), None)
    except RuntimeError:  # the mistake led to shapes that do not fit, so there is no answer
        return None


def test(
    title: str,
    *program: str,
    shows: str = "",
    crash: str = "",
    model: type[Right] = Right,
    **hints: str,
) -> str:
    """A test of the program, whose lines end at `;`.

    `shows` lists the mistakes whose answers to record. The hints are `hang` and `guess`.
    """
    lines = [line.strip() for line in re.split("[;\n]", ";".join(program)) if line.strip()]
    right = dict(answers(model(), lines))
    assert right and not re.search("nan|inf", str(right)), title

    named: dict[tuple[int, str], str] = {}
    for mistake in shows.split():
        found = list(filter(None, (first_wrong(new(), lines, right) for new in MODELS[mistake])))
        assert found, f"{title}: {mistake} passes"
        for wrong in found:
            assert named.setdefault(wrong, mistake) == mistake, f"{title}: {mistake} is ambiguous"

    marks = {"!crash": crash, "!hang": hints.pop("hang", ""), "?": hints.pop("guess", "")}
    assert not hints and {*marks.values(), *shows.split()} - {""} <= MISTAKES, title
    text = [f"test {title}"]
    for i, line in enumerate(lines):
        text += [line, f"= {right[i]}"] if i in right else [line]
        text += [f"! {mistake} {answer}" for (at, answer), mistake in named.items() if at == i]
    return "\n".join(text + [f"{mark} {mistake}" for mark, mistake in marks.items() if mistake])


def rule(
    title: str, text: str, *program: str, precise: bool = False, model: type[Right] = Right
) -> str:
    """A test that only one rule can fail, given the tests before it."""
    lines = test(title, *program, model=model)
    return (lines.replace("\n= ", "\n== ") if precise else lines) + f"\n!rule {text}"


DIGITS = (
    "`{}` must give six significant digits, however large or small the number is. A fixed count "
    "of decimal places does not: use %.9g, or its like. Check too that no digit is lost in reading."
).format
NOTHING_ADDED = "`{}` must be right for tiny numbers too: add no epsilon, and clamp nothing.".format
NO_CLAMP = "`{}` must be right far from 0 too: clamp nothing, and use the library's own.".format


def suspect(mistake: str) -> dict[str, str]:
    """For a test that differs from those before it only in exposing this mistake."""
    return {"shows": mistake, "crash": mistake, "guess": mistake}


def spell(*items: object) -> str:
    return " ".join(map(str, [len(items), *items]))


def array(name: str, shape: Shape, *values: float) -> str:
    """An array of these values, or else of 1, 2, 3 and so on."""
    values = values or tuple(range(1, math.prod(shape) + 1))
    return f"array {name} {spell(*shape)} " + " ".join(f"{value:g}" for value in values)


def mixed(name: str, shape: Shape) -> str:
    """Small whole numbers in no order, and none of them 0 or 1."""
    pool = [-4, -3, -2, -1, 2, 3, 4, 5, 6]
    count = math.prod(shape)
    return array(name, shape, *rng.sample(pool * math.ceil(count / len(pool)), count))


def decimals(name: str, shape: Shape, low: float = -1, high: float = 1) -> str:
    return array(name, shape, *(round(rng.uniform(low, high), 2) for _ in range(math.prod(shape))))


def leaf(line: str) -> str:
    return f"{line}; requires_grad {line.split()[1]}"


def gradients(*program: str, model: type[Right] = Right) -> str:
    """The program, then a backward pass of unequal numbers from z, then each leaf's gradient."""
    lines = [line.strip() for line in ";".join(program).split(";")]
    engine = model()
    for line in lines:
        engine.run(line)
    asks = [line.removeprefix("requires_") for line in lines if line.startswith("requires_grad")]
    return ";".join(
        [*lines, mixed("g", tuple(engine.names["z"].shape)), "backward_with z g", *asks]
    )


def graph_tests(scalar: bool) -> Stage:
    """The tests of the backward pass itself, for the scalar engine or for tensors with no axes."""

    def graph(program: str, x: int = 3, **constants: int) -> str:
        if scalar:
            start = [f"scalar {name} {value}" for name, value in {"x": x, **constants}.items()]
            return ";".join(start + [f"scalar_{line.strip()}" for line in program.split(";")])
        start = [array(name, (), value) for name, value in constants.items()]
        return ";".join([leaf(array("x", (), x)), *start, program])

    ask = "backward y; grad x"
    yield test("a leaf used twice", graph(f"mul y x x; {ask}"), shows="overwritten")
    yield test(
        "a result used twice",
        graph(f"mul h x two; mul y h h; {ask}", two=2),
        shows="overwritten counted-twice",
    )
    # The two paths are as long as each other, so breadth first is still right.
    yield test(
        "a diamond",
        graph(f"mul h x two; mul a h two; mul b h five; add y a b; {ask}", two=2, five=5),
        shows="parents-last counted-twice",
        crash="parents-last",
        guess="parents-last",
    )
    if not scalar:
        # Adding into a shared buffer would also spoil the shortcuts below, and take their hint.
        yield test(
            "sums that hand one gradient to three leaves",
            leaf(array("u", (), 1)),
            leaf(array("v", (), 2)),
            graph(f"add a x u; add b x v; add s a b; mul y s five; {ask}; grad u; grad v", five=5),
            guess="shared-gradient",
        )
    # h is not a parent of y, so it never waits on the stack, and marking on push is still right.
    # The long path is longer by two, so breadth first is wrong from either side.
    paths = "mul h x two; mul short h five; mul long h two; mul long long two; mul long long two"
    for args in ("short long", "long short"):
        yield test(
            f"paths of two lengths, the {args.split()[0]} one first",
            graph(f"{paths}; add y {args}; {ask}", two=2, five=5),
            **suspect("breadth-first"),
        )
    # Marking on push fails just one of these two, according to which parent is pushed first.
    for formula, args in [("h·h + h", "square h"), ("h + h·h", "h square")]:
        yield test(
            f"a shortcut: y = {formula}",
            graph(f"mul h x two; mul square h h; add y {args}; {ask}", two=2),
            **suspect("marked-on-push"),
        )
    yield test(
        "a leaf adds up two passes",
        graph(f"mul y x two; {ask}; mul y x five; {ask}", two=2, five=5),
        shows="leaf-cleared",
    )
    yield test(
        "two passes through one result",
        graph(f"mul h x two; mul y h five; {ask}; mul y h two; {ask}", two=2, five=5),
        shows="stale-gradients",
        guess="stale-gradients",
    )
    yield test(
        "the same pass twice",
        graph(f"mul h x two; mul y h five; {ask}; {ask}", two=2, five=5),
        shows="stale-gradients",
    )
    yield test("backward from a leaf", graph("backward x; grad x"))


def random_graph(size: int, shapes: list[Shape], steps: list[str]) -> list[str]:
    """A leaf of each shape, `size` random steps, and z, the sum of the results that were not used.

    A step makes {0} from {1} and {2}. One whose values would be large or small is drawn again,
    so that f32 can follow.
    """
    lines = [leaf(decimals(f"v{i}", shape, 0.5, 1.5)) for i, shape in enumerate(shapes)]
    engine = Right()
    for line in ";".join(lines).split(";"):
        engine.run(line)
    names = [f"v{i}" for i in range(len(shapes))]
    unused = names[:]
    while len(names) < len(shapes) + size:
        name, args = f"v{len(names)}", [rng.choice(names[-4:]), rng.choice(names)]
        rng.shuffle(args)
        step = rng.choice(steps).format(name, *args)
        engine.run(step)
        if all(0.1 < abs(value) < 9 for value in engine.names[name].flatten().tolist()):
            lines.append(step)
            names.append(name)
            unused = [other for other in unused if other not in step.split()] + [name]
    return [*lines, f"add z {names[-1]} v0", *(f"add z z {name}" for name in unused[:-1])]


ENGINE_STEPS = ["add {0} {1} {2}", "mul {0} {1} {2}", "mul {0} {1} {2}", "log {0} {1}"]


def scalars() -> Stage:
    def program(text: str) -> str:
        lines = [line.strip() for line in text.split(";")]
        return ";".join(line if line.startswith("scalar ") else f"scalar_{line}" for line in lines)

    pair = "scalar x 3; scalar y -4"
    yield "group values"
    yield test("a number", program("scalar x 3; value x"))
    yield test("a sum and a product", program(f"{pair}; add z x y; value z; mul z x y; value z"))
    yield test("a name used again", program(f"{pair}; add x x y; mul x x y; value x"))
    yield test("exp and log", program("scalar x 2; exp z x; value z; log z x; value z"))
    yield test("relu", program(f"{pair}; relu z x; value z; relu z y; value z"))
    for value in ("0.000123456", "123456", "1.23456"):
        ask = program(f"scalar x {value}; value x")
        yield rule("six significant digits", DIGITS("scalar_value"), ask, precise=True)
    tiny, far = "scalar x 0.00000002; log z x; value z", "scalar x 40; exp z x; value z"
    yield rule("the log of a tiny number", NOTHING_ADDED("scalar_log"), program(tiny))
    yield rule("exp of a large number", NO_CLAMP("scalar_exp"), program(far))
    yield "group the backward pass"
    yield test("a gradient starts at 0", program("scalar x 3; grad x"))
    for name, op in [("sum", "add"), ("product", "mul")]:
        yield test(
            f"the slopes of a {name}", program(f"{pair}; {op} z x y; backward z; grad x; grad y")
        )
    yield test(
        "the chain rule",
        program(f"{pair}; scalar w 5; add h x y; mul z h w; backward z; grad w; grad x; grad y"),
        shows="no-chain-rule",
        crash="not-reversed",
        guess="not-reversed",
    )
    scaled = "scalar w 6; {} h x; mul z h w; backward z; grad x".format
    for op, x in [("log", 2), ("exp", 2), ("relu", 2), ("relu", -2)]:
        yield test(f"the slope of {op} at {x}", program(f"scalar x {x}; {scaled(op)}"))
    yield test(
        "the slope of relu at 0", program(f"scalar x 0; {scaled('relu')}"), shows="relu-at-zero"
    )
    yield from graph_tests(scalar=True)

    yield rule(
        "a pass from an older value",
        "`scalar_backward` must start from the place that it is given, and not from the last.",
        program(f"{pair}; mul z x y; add w x y; backward z; grad x"),
    )
    yield rule(
        "an infinite slope that the end does not use",
        "`scalar_backward` must skip a place whose pending gradient is 0: 0 times infinity is NaN.",
        program("scalar x 1000000000; mul h x x" + "; mul h h h" * 6),
        program("add z x x; backward z; grad x"),
    )
    product = "scalar x 1; scalar y {}; mul z x y; backward z; grad x".format
    yield rule("six digits", DIGITS("scalar_grad"), program(product(1.23456)), precise=True)
    yield rule(
        "a tiny gradient on the way",
        "`scalar_backward` may skip a gradient only if it is exactly 0, and must not round or clip one.",
        program("scalar x 1; scalar big 1000000000; scalar small 0.000000001; mul h x big"),
        program("mul z h small; backward z; grad x; zero x; mul h x small; mul z h big"),
        program("backward z; grad x"),
    )
    yield rule(
        "the slope of log at a tiny number",
        NOTHING_ADDED("scalar_log"),
        program("scalar x 0.00000002; log z x; backward z; grad x"),
    )
    yield rule(
        "the slope of relu at a tiny number",
        NOTHING_ADDED("scalar_relu"),
        program("scalar x 0.00000002; relu z x; backward z; grad x"),
    )

    yield "group learning"
    slopes = f"{pair}; mul z x y; backward z"
    yield test(
        "zeroing a gradient", program(f"{slopes}; zero x; grad x; grad y; backward z; grad x")
    )
    yield test("a step downhill", program(f"{slopes}; step x 0.5; value x; grad x"), shows="uphill")
    for size in (6, 12, 24):
        lines = random_graph(size, [(), (), ()], [*ENGINE_STEPS, "exp {0} {1}", "relu {0} {1}"])
        text = re.sub(r"array (\w+) 0 (\S+); requires_grad \w+", r"scalar \1 \2", ";".join(lines))
        asks = "value z; backward z; grad v0; grad v1; grad v2"
        yield test(f"a random graph of {size} ops", program(f"{text}; {asks}"))
    yield test(
        "descending to the bottom of (x - 3)²",
        program("scalar x 0; scalar c -3"),
        "repeat 10",
        program("add d x c; mul loss d d; zero x; backward loss; step x 0.1"),
        "end; scalar_value x",
    )

    # The network is c·relu(a·x) + d·relu(b·x) + e, and the targets are |x| + 1.
    weights = {"a": 0.5, "b": -0.3, "c": 0.4, "d": 0.6, "e": 0.1}
    forward = "scalar loss 0"
    for x in (-1, 0.5, 2):
        forward += f"""; scalar x {x}; scalar minus_target {-abs(x) - 1}
            ; mul p a x; relu p p; mul p p c; mul q b x; relu q q; mul q q d; add y p q; add y y e
            ; add miss y minus_target; mul miss miss miss; add loss loss miss"""
    yield test(
        "a network of two neurons learns |x| + 1",
        *(f"scalar {name} {value}" for name, value in weights.items()),
        "repeat 60",
        program(forward),
        *(f"scalar_zero {name}" for name in weights),
        "scalar_backward loss",
        *(f"scalar_step {name} 0.03" for name in weights),
        "end",
        *(f"scalar_value {name}" for name in ["loss", *weights]),
    )


def views() -> Stage:
    row, matrix, block = array("x", (6,)), array("x", (2, 3)), array("x", (2, 3, 4))
    turn = "permute t x 2 1 0"
    yield "group array and print"
    yield test("a vector", array("x", (3,)), "print x")
    yield test("a matrix", matrix, "print x")
    yield test("an array with no axes", array("x", (), 7), "print x")
    yield test("six significant digits", array("x", (3,), -0.5, 3.14159, 1234.56), "print x")
    values = array("x", (4,), 0.000123456, 1.23456, -123456, 1.23456e12)
    yield rule("digits at every scale", DIGITS("print"), values, "print x", precise=True)
    yield rule(
        "a long line",
        "A line may be of any length, in a command and in an answer, and an array of any size.",
        array("x", (1200,)),
        "print x",
    )
    yield rule(
        "long names",
        "A name is a whole word, of any length, and capitals differ from small letters.",
        *(array(name, (), i) for i, name in enumerate(["a_long_name_number_1", "x", "X"])),
        array("a_long_name_number_2", (), 7),
        "print a_long_name_number_1; print x",
    )
    yield "group reshape"
    yield test("a reshape", row, "reshape y x 2 3 2; print y; print x")
    yield test("a size of -1", row, "reshape y x 2 2 -1; print y; reshape y y 1 -1; print y")
    yield test(
        "to and from no axes",
        array("x", (1, 1), 7),
        "reshape y x 0; print y; permute y y 0; reshape y y 3 1 -1 1; print y",
    )
    yield "group permute"
    yield test("a transpose", matrix, turn, "print t; print x", shows="view-as-dense")
    yield test("a transpose and back", matrix, turn, "permute t t 2 1 0; print t")
    yield test(
        "a reshape of a transpose", matrix, turn, "reshape y t 1 6; print y", shows="view-as-dense"
    )
    yield "group slice"
    yield test("the start of a vector", row, "slice y x 0 0 2 1; print y")
    yield test("the middle of a vector", row, "slice y x 0 2 5 1; print y", shows="offset-lost")
    yield test("every second element", row, "slice y x 0 0 6 2; print y", shows="view-as-dense")
    yield test("a step that overshoots", row, "slice y x 0 1 6 2; print y", shows="slice-length")
    yield test("a row", matrix, "slice y x 0 1 2 1; print y", shows="offset-lost")
    yield test("a column", matrix, "slice y x 1 1 2 1; print y", shows="view-as-dense")
    yield test(
        "a negative axis",
        matrix,
        "slice y x -1 1 3 1; print y; slice y x -2 0 1 1; print y",
        crash="negative-axis",
        guess="negative-axis",
    )
    yield test(
        "a slice of a slice",
        row,
        "slice y x 0 1 6 2; slice y y 0 1 3 1; print y",
        shows="offset-lost",
    )
    yield test(
        "a reshape of a slice",
        matrix,
        "slice y x 0 1 2 1; reshape y y 1 3; print y; slice y x 1 1 3 1; reshape y y 1 4; print y",
        shows="view-as-dense offset-lost",
    )
    yield test("a slice of a transpose", matrix, turn, "slice y t 0 1 3 1; print y")
    yield test("a transpose of a slice", matrix, "slice x x 1 1 3 1", turn, "print t")
    yield test(
        "three axes go round", block, "permute y x 3 1 2 0; print y", shows="permute-backwards"
    )
    yield test("axes of size 1", array("x", (1, 3, 1, 2)), "permute y x 4 3 0 2 1; print y")
    yield test(
        "views of views",
        block,
        "permute y x 3 2 0 1; slice y y 0 1 4 2; slice y y -1 1 3 1; print y",
        "reshape y y 2 -1 2; permute y y 2 1 0; slice y y 1 0 4 3; print y; print x",
    )


BINARY = ["add", "sub", "mul", "div", "maximum"]


def broadcasting() -> Stage:
    yield "group equal shapes"
    for op in BINARY:
        operands = array("x", (3,), 6, -2, 4), array("y", (3,), 3, 1, 4)
        yield test(f"{op} of two vectors", *operands, f"{op} z x y; print z")
    for op in ("neg", "relu", "exp"):
        yield test(op, array("x", (3,), -1, 0, 2), f"{op} y x; print y; print x")
    yield test("log", array("x", (3,), 0.5, 1, 10), "log y x; print y")
    yield test("no axes", array("x", (), 3), "neg y x; mul z x y; print z")

    tiny = array("x", (2,), 2e-08, 6e-08), array("y", (2,), 4e-08, 3e-08)
    for op, args in [("log", "x"), ("relu", "x"), ("div", "x y"), ("maximum", "x y")]:
        ask = f"{op} z {args}; print z"
        yield rule(f"{op} of tiny numbers", NOTHING_ADDED(op), *tiny, ask, precise=True)
    far = array("x", (4,), -60, -12, 12, 80)
    yield rule("exp far from 0", NO_CLAMP("exp"), far, "exp z x; print z", precise=True)
    yield rule("relu far from 0", NO_CLAMP("relu"), far, "relu z x; print z")

    turned = array("x", (2, 3)) + "; permute x x 2 1 0"
    yield test("neg of a transpose", turned, "neg y x; print y", shows="view-as-dense")
    yield test(
        "a transpose on either side",
        turned,
        array("y", (3, 2), 10, 20, 30, 40, 50, 60),
        "add z x y; print z; sub z y x; print z",
        shows="view-as-dense",
    )
    yield "group expand"
    for title, shape, target in [
        ("a number", (), (3,)),
        ("a row", (1, 3), (2, 3)),
        ("a column", (2, 1), (2, 3)),
        ("a vector", (3,), (2, 3)),
        ("in two ways at once", (2, 1), (2, 2, 3)),
    ]:
        yield test(f"expanding {title}", array("x", shape), f"expand y x {spell(*target)}; print y")
    yield test(
        "views of an expanded array",
        array("x", (3,)),
        "expand y x 2 2 3; reshape z y 1 6; print z; permute z y 2 1 0; slice z z 0 1 3 1; print z",
    )
    yield "group unequal shapes"
    yield test("a vector and a number", array("x", (3,)), array("y", (), 10), "sub z y x; print z")
    yield test(
        "a square matrix and a vector",
        array("x", (2, 2)),
        array("y", (2,), 10, 20),
        "add z x y; print z",
        shows="aligned-left",
    )
    for title, x, y in [
        ("a matrix and a vector", (2, 3), (3,)),
        ("a matrix and a column", (2, 3), (2, 1)),
        ("a column and a row", (2, 1), (3,)),
        ("sizes of 1 only", (1,), (1, 1, 1)),
        ("three axes and two", (2, 1, 3), (4, 1)),
    ]:
        yield test(title, array("x", x), mixed("y", y), "add z x y; print z; mul z y x; print z")
    yield test(
        "every op on broadcast views",
        array("x", (3, 4)),
        mixed("y", (5,)),
        "slice x x 1 1 4 2; permute x x 2 1 0; slice y y 0 0 5 2",
        *(f"{op} z x y; print z" for op in BINARY),
        "log z x; print z; exp z y; print z; relu z y; print z",
        shows="view-as-dense",
    )


def reductions() -> Stage:
    matrix, block = array("x", (2, 3)), array("x", (2, 3, 4))
    yield "group sum, mean and max"
    yield test("the sum of a vector", array("x", (3,)), "sum y x 1 0 0; print y")
    yield test("the sum of each column", matrix, "sum y x 1 0 0; print y")
    yield test("the sum of each row", matrix, "sum y x 1 1 0; print y")
    yield test("keeping the axis", matrix, "sum y x 1 1 1; print y", shows="keepdim")
    yield test("a negative axis", matrix, "sum y x 1 -1 0; print y", crash="negative-axis")
    yield test("both axes", matrix, "sum y x 2 0 1 0; print y; sum y x 2 1 0 1; print y")
    yield test("an axis of size 1", array("x", (1, 3, 1)), "sum y x 1 0 0; print y")
    yield test(
        "the sums of a transpose",
        matrix,
        "permute x x 2 1 0; sum y x 1 1 0; print y",
        shows="view-as-dense",
    )
    yield test("the mean of a vector", array("x", (4,)), "mean y x 1 0 0; print y")
    yield test("the mean of each row", matrix, "mean y x 1 1 0; print y", shows="mean-count")
    yield test("the largest", array("x", (3,), 2, 7, 4), "max y x 1 0 0; print y")
    yield test(
        "the largest of negative numbers",
        array("x", (2, 2), -3, -1, -2, -5),
        "max y x 1 1 0; print y",
        shows="max-from-zero",
    )
    yield test(
        "each row's share of its total",
        array("x", (2, 2), 1, 3, 2, 6),
        "sum total x 1 1 1; div y x total; print y",
        shows="keepdim",
    )
    low = array("x", (3,), -3e30, -1e30, -2e30)
    first = "Start `{}` from the first element, and not from a number that only seems low.".format
    yield rule("the largest of very low numbers", first("max"), low, "max y x 1 0 0; print y")
    for op in ("sum", "mean"):
        yield rule(
            f"a long {op}",
            f"`{op}` must be right over any number of elements.",
            array("x", (3,)),
            f"expand x x 2 367 3; {op} y x 1 0 0; print y; {op} y x 2 0 1 0; print y",
        )
    yield "group argmax"
    yield test("argmax", array("x", (3,), 2, 7, 4), "argmax y x 0; print y")
    yield test(
        "argmax in a tie", array("x", (4,), 2, 7, 7, 4), "argmax y x 0; print y", shows="last-tie"
    )
    yield test(
        "argmax along each axis",
        array("x", (2, 3), 1, 5, -6, -4, -2, -3),
        "argmax y x 0; print y; argmax y x -1; print y",
    )

    yield rule("argmax of very low numbers", first("argmax"), low, "argmax y x 0; print y")
    close = array("x", (3,), 1e-08, 3e-08, 2e-08)
    yield rule("argmax of tiny numbers", NOTHING_ADDED("argmax"), close, "argmax y x 0; print y")

    yield "group getitem"
    tens, table = array("x", (4,), 10, 20, 30, 40), array("x", (3, 4))
    one, two = "getitem y x 1 i; print y", "getitem y x 2 i j; print y"
    yield test("picking elements", tens, array("i", (3,), 2, 0, 2), one)
    yield test("picking rows", table, array("i", (2,), 2, 0), one)
    yield test("an index with no axes", table, array("i", (), 1), one)
    yield test("a matrix of indices", tens, array("i", (2, 2), 3, 0, 1, 1), one)
    yield test(
        "one from each row", table, array("i", (3,), 0, 1, 2), array("j", (3,), 3, 0, 3), two
    )
    yield test(
        "indices that broadcast", table, array("i", (2, 1), 2, 0), array("j", (3,), 1, 3, 0), two
    )
    yield test(
        "picking from a transpose",
        table,
        "permute x x 2 1 0",
        array("i", (2,), 3, 1),
        one,
        shows="view-as-dense",
    )
    yield test("indices from argmax", tens, mixed("a", (2, 4)), "argmax i a 1", one)
    yield test(
        "two indices into three axes",
        block,
        array("k", (4,), 1, 2, 0, 1),
        "slice i k 0 0 4 2; slice j k 0 1 4 2",
        two,
    )
    yield rule(
        "positions past 255",
        "`argmax` and `getitem` need positions of a full-sized integer.",
        array("x", (300,)),
        "argmax i x 0; print i",
        one,
    )
    yield "group more axes"
    for op in ("sum", "mean", "max"):
        asks = [f"{op} y x {how}; print y" for how in ("1 1 0", "2 0 2 0", "2 -1 0 1", "3 1 2 0 0")]
        yield test(f"{op} over some of three axes", mixed("x", (2, 3, 4)), *asks)
    yield test(
        "reductions of a view of a view",
        mixed("x", (3, 4)),
        "slice x x 1 1 4 2; expand x x 3 2 3 2; permute x x 3 2 0 1",
        *(f"{op} y x 2 1 2 0; print y" for op in ("sum", "mean", "max")),
        "argmax y x 2; print y; argmax y x -2; print y",
    )


PRODUCTS = [
    ("matrices that are not square", (2, 3), (3, 4)),
    ("a column times a row", (3, 1), (1, 2)),
    ("a matrix times a vector", (2, 3), (3,)),
    ("a vector times a matrix", (3,), (3, 2)),
    ("two vectors", (3,), (3,)),
    ("two batches", (2, 2, 3), (2, 3, 2)),
    ("a batch times a matrix", (2, 2, 3), (3, 2)),
    ("a matrix times a batch", (2, 3), (4, 3, 1)),
    ("a batch times a vector", (2, 1, 3), (3,)),
    ("a vector times a batch", (3,), (2, 3, 2)),
    ("batches that broadcast", (2, 1, 2, 3), (3, 3, 2)),
]


def matmul() -> Stage:
    ask = "matmul z x y; print z"
    yield "group matrices, vectors and batches"
    yield test("a row times a column", array("x", (1, 2)), array("y", (2, 1), 3, 4), ask)
    squares = array("x", (2, 2)), array("y", (2, 2), 5, 6, 7, 8)
    yield test("square matrices", *squares, ask)
    for name, side in [("x", "left"), ("y", "right")]:
        turn = f"permute {name} {name} 2 1 0"
        yield test(f"a transpose on the {side}", *squares, turn, ask, shows="view-as-dense")
    for title, x, y in PRODUCTS:
        yield test(title, array("x", x), mixed("y", y), ask)
    yield test(
        "slices of one matrix",
        mixed("a", (4, 5)),
        "slice x a 0 1 4 2; slice x x 1 1 5 1; slice y a 1 0 5 2",
        ask,
        shows="view-as-dense",
    )
    yield test("larger matrices", decimals("x", (5, 9)), decimals("y", (9, 7)), ask)
    yield rule(
        "long rows and columns",
        "`matmul` must be right at any size. If it works in blocks, check the last, short one.",
        array("a", (131,)),
        "expand x a 2 67 131; permute y x 2 1 0; slice y y 1 0 35 1; matmul z x y",
        "sum z z 2 0 1 0; print z",
    )
    scales = array("x", (1, 2), 1e-09, 1e09), array("y", (2, 1), 1e09, 2e-09)
    yield rule("tiny factors", NOTHING_ADDED("matmul"), *scales, ask)


def backward() -> Stage:
    yield "group equal shapes"
    yield test(
        "log_back",
        array("x", (2,), 2, 4),
        array("g", (2,), 6, 20),
        "log out x; log_back y g out x; print y",
    )

    yield rule(
        "log_back at a tiny number",
        NOTHING_ADDED("log_back"),
        array("x", (), 2e-08),
        array("g", (), 3),
        "log out x; log_back y g out x; print y",
    )

    def back(position: int) -> str:
        return f"mul out x y; multiply_back{position} z g out x y; print z"

    x, g = array("x", (2,), 2, 4), array("g", (2,), 3, 10)
    for position in (0, 1):
        yield test(f"multiply_back{position}", x, array("y", (2,), 5, 7), g, back(position))
    yield "group unbroadcast"
    for title, grad, shape, shows in [
        ("with nothing to do", (2, 3), (2, 3), ""),
        ("to a number", (3,), (), ""),
        ("over an added axis", (2, 3), (3,), ""),
        ("to a column", (2, 3), (2, 1), "stretched-axis keepdim"),
        ("to a row", (2, 3), (1, 3), "stretched-axis keepdim"),
        ("over an added axis of size 1", (1, 3), (3,), ""),
        ("over two added axes", (2, 3, 2), (2,), ""),
        ("over both kinds of axis", (2, 3, 4), (3, 1), "stretched-axis"),
        ("over two stretched axes", (2, 3, 4), (1, 3, 1), "keepdim"),
    ]:
        ask = f"unbroadcast y g {spell(*shape)}; print y"
        yield test(f"unbroadcast {title}", array("g", grad), ask, shows=shows)

    yield "group unequal shapes"
    both = "missing-unbroadcast early-unbroadcast"
    yield test("a number that was broadcast", x, array("y", (), 5), g, back(1), back(0), shows=both)
    yield test(
        "the same, on the left",
        array("x", (), 5),
        array("y", (2,), 2, 4),
        g,
        back(0),
        back(1),
        shows=both,
    )
    for title, left, right, out in [
        ("a matrix times a vector", (2, 3), (3,), (2, 3)),
        ("a column times a row", (2, 1), (1, 3), (2, 3)),
        ("three axes times two", (2, 1, 3), (2, 1), (2, 2, 3)),
    ]:
        operands = array("x", left), mixed("y", right), mixed("g", out)
        yield test(f"the gradients of {title}", *operands, back(0), back(1), shows=both)
    yield test(
        "a graph by hand: log(a · b · log c)",
        array("a", (3,)),
        array("b", (3,), 2, 3, 1),
        array("c", (1,), 10),
        "mul d a b; log e c; mul f d e; log g f",
        array("grad_g", (3,), 2, -1, 3),
        "log_back grad_f grad_g g f",
        "multiply_back0 grad_d grad_f f d e; multiply_back1 grad_e grad_f f d e",
        "multiply_back0 grad_a grad_d d a b; multiply_back1 grad_b grad_d d a b",
        "log_back grad_c grad_e e c; print grad_a; print grad_b; print grad_c",
    )


DEPTH = 200_000


def engine() -> Stage:
    x, y, c = leaf(array("x", (), 3)), leaf(array("y", (), 4)), array("c", (), 5)
    yield "group step 5: the tensor"
    yield test(
        "a constant and a leaf", c, "needs_grad c; grad c", x, "needs_grad x; grad x; print x"
    )
    yield test("a detached leaf", x, "detach d x; needs_grad d; needs_grad x; print d")
    yield test("a leaf from a detached constant", c, "detach d c; requires_grad d; needs_grad c")
    yield test("zeroing no gradient", x, "zero_grad x; grad x; needs_grad x")
    yield "group steps 6 and 7: recording"
    yield test("a result of leaves", x, y, "mul z x y; needs_grad z; print z")
    yield test("a result of constants", c, "mul z c c; log z z; needs_grad z")
    yield test(
        "a result of a leaf and a constant",
        x,
        c,
        "mul z x c; needs_grad z; mul z c x; needs_grad z",
        shows="all-arguments",
    )
    yield "group step 8: a chain"
    yield test("the gradient of log", leaf(array("x", (), 4)), "log z x; backward z; grad x")
    yield test("the gradients of a product", x, y, "mul z x y; backward z; grad x; grad y")
    yield test("a constant on the left", x, c, "mul z c x; backward z; grad x; grad c")
    yield test(
        "a chain",
        x,
        y,
        c,
        "add h x y; mul z h c; backward z; grad x; grad y",
        shows="no-chain-rule",
        crash="not-reversed",
        guess="not-reversed",
    )
    yield test("a leaf that was not used", x, y, c, "mul z x c; backward z; grad y")
    yield test("a gradient of 0 is not none", x, array("c", (), 0), "mul z x c; backward z; grad x")
    yield "group step 8: forks and second passes"
    yield from graph_tests(scalar=False)
    yield test(
        "zeroing a gradient",
        x,
        y,
        "mul z x y; backward z; zero_grad x; grad x; grad y; backward z; grad x",
    )
    yield test("detach", x, "detach d x; needs_grad d; needs_grad x; mul z d x; backward z; grad x")
    yield test("a name used again", x, c, "mul z x c; mul c c c; mul z z c; backward z; grad x")

    yield rule(
        "requires_grad of a tensor that has a node",
        "`requires_grad` must leave alone a tensor that has a node. A new one drops its gradient "
        "and its recipe, and cuts the graph.",
        x,
        c,
        "mul z x c; requires_grad z; backward z; requires_grad x; grad x",
    )
    yield rule(
        "six digits",
        DIGITS("grad"),
        x,
        array("c", (), 0.000123456),
        "mul z x c; backward z; grad x",
        precise=True,
    )
    yield rule(
        "tiny and huge gradients on the way",
        "The backward pass must not drop, round or clip a gradient, however small or large it is.",
        x,
        array("big", (), 1e09),
        array("small", (), 1e-09),
        "mul h x big; mul z h small; backward z; mul h x small; mul z h big; backward z; grad x",
    )
    tiny = leaf(array("x", (), 2e-08))
    yield rule(
        "log at a tiny number", NOTHING_ADDED("log_back"), tiny, "log z x; backward z; grad x"
    )

    yield "group step 8: arrays"
    pair = leaf(array("x", (2,), 2, 4)), leaf(array("y", (2,), 5, 7))
    yield test("a gradient to start from", gradients(*pair, "mul z x y"))
    yield test(
        "one gradient handed to two leaves",
        *pair,
        array("g", (2,), 3, 10),
        "add z x y; backward_with z g; backward_with z g; grad x; grad y; print g",
        guess="shared-gradient",
    )
    for op in ("mul", "add"):
        operands = leaf(array("x", (2, 1), 2, 4)), leaf(array("y", (3,), 5, 6, 7))
        yield test(
            f"{op} with broadcasting",
            gradients(*operands, f"{op} z x y"),
            shows="missing-unbroadcast",
            crash="missing-unbroadcast",
        )
    for size in (5, 10, 20, 30):
        lines = random_graph(size, [(2, 1), (3,), ()], ENGINE_STEPS)
        again = "backward_with z g; grad v0"
        yield test(f"a random graph of {size} ops", gradients(*lines), again)

    yield "group step 8: large graphs"
    yield test(
        "fifty diamonds in a row",
        x,
        c,
        "array quarter 0 0.25; array rest 0 0.75; mul y x c",
        "repeat 50; mul a y quarter; mul b y rest; add y a b; end",
        "backward y; grad x",
        hang="every-path",
        crash="every-path",
    )
    # Dropping comes first, with no backward pass, so that a crash has only one explanation.
    deep = x, c, f"mul y x c; repeat {DEPTH}; add y y c; end"
    yield test(
        "letting go of a very deep graph",
        *deep,
        "print y; array y 0 1; print y",
        crash="recursive-drop",
    )
    yield test("backward through a very deep graph", *deep, "backward y; grad x", crash="recursion")
    yield test(
        "letting go of a deep graph with forks",
        x,
        c,
        f"array half 0 0.5; mul y x c; repeat {DEPTH // 2}; add y y y; mul y half y; end",
        "print y; array y 0 1; print y",
        crash="recursive-drop",
    )


def ops() -> Stage:
    def of(title: str, shape: Shape, program: str, *before: str, **hints: str) -> str:
        return test(title, gradients(leaf(array("x", shape)), *before, program), **hints)

    yield "group elementwise ops"
    yield of("neg", (2,), "neg z x")
    yield of("exp", (2,), "exp z x")
    yield test("relu", gradients(leaf(array("x", (3,), 2, -1, 3)), "relu z x"))
    yield test(
        "relu at 0", gradients(leaf(array("x", (2,), 0, 2)), "relu z x"), shows="relu-at-zero"
    )
    pair = leaf(array("x", (2,), 6, 1)), leaf(array("y", (2,), 2, 4))
    for op in ("sub", "div", "maximum"):
        yield test(op, gradients(*pair, f"{op} z x y"))
    tied = leaf(array("x", (2,), 3, 1)), leaf(array("y", (2,), 3, 4))
    yield test("maximum in a tie", gradients(*tied, "maximum z x y"), shows="maximum-tie")
    yield of("a constant divided by a leaf", (2,), "div z c x", array("c", (), 8))
    for op in ("sub", "div", "maximum"):
        yield test(
            f"{op} with broadcasting",
            gradients(
                leaf(array("x", (2, 1), 2, 5)), leaf(array("y", (3,), 1, 2, 4)), f"{op} z x y"
            ),
            shows="missing-unbroadcast",
            crash="missing-unbroadcast",
        )

    tiny = leaf(array("x", (2,), 2e-08, 6e-08)), leaf(array("y", (2,), 4e-08, 3e-08))
    for op, args in [("relu", "x"), ("div", "x y"), ("maximum", "x y")]:
        program = gradients(*tiny, f"{op} z {args}")
        yield rule(f"{op} of tiny numbers", NOTHING_ADDED(op), program)
    yield rule("exp far from 0", NO_CLAMP("exp"), gradients(leaf(array("x", (), 40)), "exp z x"))

    yield "group views"
    yield of("reshape", (2, 3), "reshape z x 2 -1 2")
    yield of("reshape to no axes", (1, 1), "reshape z x 0")
    yield of("a transpose", (2, 3), "permute z x 2 1 0")
    yield of(
        "a transpose of a reshape",
        (6,),
        "reshape z x 2 2 3; permute z z 2 1 0",
        guess="view-as-dense",
    )
    # On a cube the wrong permutation still has the right shape, so it gives an answer to know it by.
    yield of(
        "three axes go round", (2, 2, 2), "permute z x 3 1 2 0", shows="permutation-not-inverted"
    )
    yield of("three unequal axes go round", (2, 3, 4), "permute z x 3 2 0 1")
    yield of("a slice", (4,), "slice z x 0 1 3 1")
    yield of("a slice with a step", (2, 5), "slice z x -1 1 4 2")
    yield of("slices that overlap", (4,), "slice a x 0 0 3 1; slice b x 0 1 4 1; mul z a b")
    yield of("expand", (2, 1), "expand z x 3 2 2 3", crash="missing-unbroadcast")

    yield "group reductions"
    yield of("the sum of a vector", (3,), "sum z x 1 0 0")
    yield of("a sum that keeps its axis", (2, 3), "sum z x 1 1 1")
    yield of("the sum of each column", (2, 3), "sum z x 1 0 0")
    yield of("the sum of each row of a square", (2, 2), "sum z x 1 1 0", shows="keepdim")
    yield of("the sum of each row", (2, 3), "sum z x 1 -1 0", crash="negative-axis")
    yield of("a sum over two axes of three", (2, 3, 2), "sum z x 2 2 0 0")
    yield of("the mean of a vector", (4,), "mean z x 1 0 0")
    yield of("the mean of each column", (2, 3), "mean z x 1 0 0", shows="mean-count")
    yield of("the mean of each row", (3, 2), "mean z x 1 1 0", crash="keepdim")
    yield of("a mean over two axes of three", (2, 3, 2), "mean z x 2 0 -1 1")

    yield test("argmax is a constant", leaf(array("x", (3,))), "argmax z x 0; needs_grad z")

    yield "group getitem"
    one, two = "getitem z x 1 i", "getitem z x 2 i j"
    yield of("picking elements", (3,), one, array("i", (2,), 2, 0))
    yield of("picking one twice", (3,), one, array("i", (3,), 2, 0, 2), shows="getitem-assigns")
    yield of("picking rows", (3, 2), one, array("i", (2, 2), 1, 0, 1, 1), shows="getitem-assigns")
    yield of("one from each row", (2, 3), two, array("i", (2,), 0, 1), array("j", (2,), 2, 0))
    yield of(
        "indices that broadcast", (2, 3), two, array("i", (2, 1), 1, 0), array("j", (3,), 2, 0, 2)
    )

    yield "group matmul"
    squares = leaf(array("x", (2, 2))), leaf(array("y", (2, 2), 5, 6, 7, 8))
    yield test("square matrices", gradients(*squares, "matmul z x y"), shows="matmul-transpose")
    for title, x, y in PRODUCTS:
        yield test(title, gradients(leaf(array("x", x)), leaf(mixed("y", y)), "matmul z x y"))
    yield of("a matrix times its own transpose", (2, 3), "permute t x 2 1 0; matmul z x t")
    yield of(
        "the variance of each row",
        (2, 3),
        "mul s x x; mean m s 1 1 1; sub d s m; mul d d d; mean z d 1 1 0",
    )

    steps = [*ENGINE_STEPS, "sub {0} {1} {2}", "div {0} {1} {2}", "matmul {0} {1} {2}"]
    steps += ["neg {0} {1}", "exp {0} {1}", "permute {0} {1} 2 1 0"]
    for size in (6, 12, 24):
        lines = random_graph(size, [(2, 2)] * 3, steps)
        yield test(f"a random graph of {size} ops", gradients(*lines))


def layers(*sizes: int) -> tuple[str, str]:
    """The lines that make a network's leaves, and the list of their names."""
    lines, names = [], []
    for i, (inputs, outputs) in enumerate(zip(sizes, sizes[1:])):
        lines += [leaf(decimals(f"w{i}", (outputs, inputs))), leaf(decimals(f"b{i}", (outputs,)))]
        names += [f"w{i}", f"b{i}"]
    return ";".join(lines), spell(*names)


def training() -> Stage:
    yield "group step 10: linear"
    square = array("x", (1, 2), 1, 10), array("w", (2, 2)), array("b", (2,), 100, 200)
    yield test("a linear layer", *square, "linear y x w b; print y", shows="weight-transpose")
    parts = leaf(array("x", (2, 3))), leaf(mixed("w", (4, 3))), leaf(mixed("b", (4,)))
    yield test("the gradients of a linear layer", gradients(*parts, "linear z x w b; print z"))

    def losses(labels: list[int], *logits: float) -> str:
        rows = len(labels)
        lines = leaf(array("logits", (rows, len(logits) // rows), *logits))
        return (
            f"{lines}; {array('labels', (rows,), *labels)}; cross_entropy z logits labels; print z"
        )

    yield "group step 11: the loss"
    yield test("the loss of an even guess", losses([0], 0, 0))
    yield test("the loss of one row", losses([2], 1, 3, 2))
    yield test(
        "the losses of two rows", losses([1, 0], 1, 2, 0, 3), shows="keepdim", guess="keepdim"
    )
    yield test("more classes than rows", losses([2, 0], 1, 2, 4, 0, -1, 3), crash="keepdim")
    yield test("the gradient of the loss", gradients(losses([1, 1], 1, 2, 4, 3, -1, 3)))
    yield test("large logits", losses([0], 800, 802), **suspect("softmax-overflow"))
    yield test("rows far apart", losses([0, 1], 800, 802, -800, -801), **suspect("one-max-for-all"))
    yield test("a confident wrong guess", losses([0], 0, 800), **suspect("log-of-softmax"))
    yield test(
        "the gradient at large logits", gradients(losses([0, 2], 800, 802, 0, 1000, 0, -1000))
    )

    yield test("a row of very low logits", losses([0], -1000, -999))

    yield "group step 11: no_grad"
    x, probe = leaf(array("x", (2,), 3, 4)), "mul y x x; needs_grad y"
    yield test(
        "no_grad",
        x,
        "no_grad",
        probe,
        "print y; needs_grad x; end_no_grad",
        probe,
        shows="no-grad-ignored",
    )
    yield test(
        "no_grad inside no_grad",
        x,
        "no_grad; no_grad; end_no_grad",
        probe,
        "end_no_grad",
        probe,
        shows="no-grad-nesting",
    )
    yield test(
        "a constant from no_grad", gradients(x, "no_grad; mul c x x; end_no_grad; mul z c x")
    )
    for line in ["reshape y x 1 2", "permute y x 1 0", "slice y x 0 0 2 1", "expand y x 1 2"]:
        yield test(
            f"{line.split()[0]} inside no_grad", x, "no_grad", line, "end_no_grad; needs_grad y"
        )
    yield rule(
        "a leaf and a backward pass inside no_grad",
        "`no_grad` only stops ops from being recorded. `requires_grad` and a backward pass work as ever.",
        "no_grad",
        leaf(array("w", (), 3)),
        "end_no_grad; mul z w w; no_grad; backward z; mul y w w; end_no_grad; grad w; needs_grad y",
    )

    yield "group step 11: sgd"
    descend = "mul y x x; sum loss y 1 0 0; backward loss"
    yield test("a step of sgd", x, descend, "sgd 0.25 1 x; print x", shows="uphill")
    yield test(
        "a leaf is still a leaf after sgd",
        x,
        descend,
        "sgd 0.25 1 x; needs_grad x; grad x; zero_grad x",
        descend,
        "grad x",
    )
    yield test(
        "sgd passes over a leaf with no gradient",
        x,
        leaf(array("w", (), 7)),
        descend,
        "sgd 0.25 2 w x; print w; print x",
    )
    yield rule(
        "a step leaves other arrays alone",
        "`sgd` must give the leaf a new array, and not write into the old buffer.",
        x,
        "detach d x; reshape v x 2 1 2",
        descend,
        "sgd 0.25 1 x; print d; print v",
    )
    yield rule(
        "an old graph after a step",
        "After `sgd` the leaf has a new array and the same node. An older recipe still holds the "
        "old array, and its gradient still reaches the leaf.",
        x,
        descend,
        "sgd 0.25 1 x; backward loss; grad x",
    )
    yield test(
        "a large step", x, array("g", (2,), 5000, -0.001), "backward_with x g; sgd 100 1 x; print x"
    )
    yield test(
        "fitting a line",
        array("x", (4, 1)),
        array("target", (4, 1), 1, 3, 5, 7),
        leaf(array("w", (1, 1), 0)),
        leaf(array("b", (1,), 0)),
        "repeat 50; linear y x w b; sub d y target; mul d d d; mean loss d 2 0 1 0",
        "zero_grad w; zero_grad b; backward loss; sgd 0.05 2 w b; end; print w; print b",
    )

    yield "group step 11: train_step"
    one = leaf(array("w", (2, 1), 1, 2)), leaf(array("b", (2,), 0, 0))
    step = "train_step 0.5 x labels 2 w b"
    row = array("x", (1, 1), 1), array("labels", (1,), 0)
    yield test("a whole step", *one, *row, step, "print w; print b")
    yield test("two steps", *one, *row, step, step, "print w", shows="not-zeroed")
    yield test(
        "a step after another backward pass",
        *one,
        *row,
        "sum s w 2 0 1 0; backward s",
        step,
        "print w",
        shows="not-zeroed",
    )
    yield test(
        "a batch of two",
        *one,
        array("x", (2, 1), 1, 2),
        array("labels", (2,), 0, 1),
        step,
        "print w",
        shows="summed-loss",
    )
    yield test("negative logits", *one, array("x", (1, 1), -1), row[1], step, shows="last-relu")
    yield test("what a step leaves behind", *one, *row, step, "grad w; mul z w w; needs_grad z")
    yield test("a step at large logits", *one, array("x", (1, 1), 500), row[1], step, "print b")
    for title, sizes in [("two layers", (2, 4, 3)), ("three layers", (3, 5, 4, 3))]:
        leaves, names = layers(*sizes)
        batch = decimals("x", (5, sizes[0]), -2, 2), array("labels", (5,), 0, 2, 1, 1, 0)
        steps = [f"train_step 0.3 x labels {names}"] * 4
        yield test(title, leaves, *batch, *steps, "print w0; print b1")


AXES = (
    "reads one axis, but not more. The fourth byte is their number, and the sizes follow in order."
)
SPACES = "fails only when the path holds spaces. The path is the whole rest of the line."
BLANKS = (
    "goes wrong on bytes that look like white space, a line's end or the end of a text. Open the "
    "file in binary mode, and read raw bytes: >> skips white space."
)
HIGH = "goes wrong on values from 128 up. Each is one unsigned byte, and 255 is not the file's end."
SIGNED_SIZE = (
    "goes wrong when a byte of a size is 128 or more. The header's bytes are unsigned too."
)


def mnist() -> Stage:
    labels = "load_idx labels {mnist}/t10k-labels-idx1-ubyte"
    images = "load_idx images {mnist}/t10k-images-idx3-ubyte"
    yield "group accuracy"
    yield test(
        "accuracy",
        leaf(array("w", (2, 2), 1, 0, 0, 1)),
        leaf(array("b", (2,), 0, 0)),
        array("x", (4, 2), 1, 2, 4, 3, -2, -1, 5, 6),
        array("labels", (4,), 1, 0, 1, 0),
        "accuracy x labels 2 w b; grad w",
    )
    same = leaf(array("w", (2, 2), 1, 0, 0, 1)), leaf(array("b", (2,), 0, 0))
    ask, probe = "accuracy x labels 2 w b", "mul z w w; needs_grad z"
    tie = array("x", (1, 2), 3, 3), array("labels", (1,), 0)
    first = "In a tie, `accuracy` takes the first of the largest logits, as `argmax` does."
    yield rule("accuracy in a tie", first, *same, *tie, ask)
    yield test(
        "recording after accuracy",
        *same,
        *tie,
        ask,
        probe,
        "no_grad",
        ask,
        probe,
        "end_no_grad",
        probe,
    )
    yield rule(
        "the accuracy of many rows",
        "`accuracy` must count every row once. If it works in batches, keep the last, short one, "
        "and add up their counts, not their shares.",
        *same,
        array("x", (1, 2), 1, 2),
        "expand x x 2 1031 2",
        array("labels", (1031,), *[0] * 1000, *[1] * 31),
        ask,
    )

    # The small files are written by digits.rs, and their answers by hand.
    yield "group load_idx"
    for title, file, answer, text in [
        ("a tiny file", "three", "1 3 1 2 3", ""),
        ("two axes", "two-by-three", "2 2 3 1 2 3 4 5 6", AXES),
        ("four axes", "four-axes", "4 2 1 3 2 1 2 3 4 5 1 2 3 4 5 1 2", AXES),
        ("a path with spaces", "with two spaces", "1 3 1 2 3", SPACES),
        ("bytes that look like text", "blanks", "1 8 32 9 10 13 10 26 0 1", BLANKS),
        ("high bytes", "high-values", "1 4 127 128 255 1\n! signed-bytes 1 4 127 -128 -1 1", HIGH),
        ("a size of 200", "high-size", "1 200" + " 1 2 3" * 66 + " 1 2", SIGNED_SIZE),
    ]:
        advice = f"\n!rule `load_idx` {text}" if text else ""
        yield f"test {title}\nload_idx x {{mnist}}/{file}.idx\nprint x\n= {answer}{advice}"
    yield (
        "test a size of three bytes\nload_idx x {mnist}/either-way.idx\n"
        "slice y x 0 65790 65792 1\nprint y\n= 1 2 1 2\n"
        "!rule `load_idx` reads small sizes, but not this one, whose bytes are 0 1 1 0. A size is "
        "b0·256³ + b1·256² + b2·256 + b3, and the whole file must be read."
    )
    yield rule("a constant", "`load_idx` must give a constant.", labels, "needs_grad labels")
    large = (
        "`load_idx` reads small files, but not this one. Use all of each size, and read to the end."
    )
    ends = "slice y labels 0 0 5 1; print y; slice y labels 0 9995 10000 1; print y"
    yield rule("the first and last labels", large, labels, ends)
    for title, start in [("first", 0), ("last", 9999)]:
        row = f"slice y images 0 {start} {start + 1} 1; slice y y 1 8 9 1; print y"
        yield rule(f"one row of the {title} image", large, images, row)

    yield "group real digits"

    def batch(start: int, end: int) -> str:
        return f"""slice x images 0 {start} {end} 1; reshape x x 2 -1 784; div x x white
            slice y labels 0 {start} {end} 1"""

    # Each hidden unit's 784 weights are a column times a row, which keeps the file small.
    hidden, names = 12, "4 w0 b0 w1 b1"
    yield test(
        "eight steps on real digits",
        images,
        labels,
        array("white", (), 255),
        decimals("columns", (hidden, 28, 1), -0.4, 0.4),
        decimals("rows", (hidden, 1, 28), -0.4, 0.4),
        "mul w0 columns rows; reshape w0 w0 2 -1 784; requires_grad w0",
        leaf(decimals("b0", (hidden,), -0.1, 0.1)),
        leaf(decimals("w1", (10, hidden), -0.5, 0.5)),
        leaf(decimals("b1", (10,), -0.1, 0.1)),
        *(f"{batch(i, i + 20)}; train_step 0.2 x y {names}" for i in range(0, 160, 20)),
        f"print b1; {batch(9950, 10000)}; accuracy x y {names}",
        shows="not-zeroed",
    )


def mnist_run() -> Stage:
    title = "two epochs of MNIST, whose training images come sorted by digit, and must be shuffled"
    yield f"test {title}\ntrain_mnist {{mnist}}/sorted\n>= 0.9\n? recipe"


def second() -> Stage:
    x, w, first = leaf(array("x", (), 4)), leaf(array("w", (), 3)), "gradient g y x; print g"
    again = "gradient g g x; print g"
    yield "group first derivatives"
    yield test("a gradient as a value", x, w, "mul y x w", first, "gradient g y w; print g")
    yield test("a leaf used twice", x, "mul y x x", first)
    yield test(
        "no gradient is stored", x, w, "mul y x w", first, "grad x; grad w", shows="gradient-stored"
    )
    yield test("a stored gradient stays", x, "mul y x x; backward y", first, "grad x")
    yield test("the gradient for a result", x, w, "mul h x w; mul y h h; gradient g y h; print g")
    yield test("a leaf that was not used", leaf(array("x", (2,))), w, "mul y w w", first)
    yield test(
        "a gradient has a graph", x, "mul y x x", first, "needs_grad g", shows="rule-on-arrays"
    )

    yield "group higher derivatives"
    on_arrays = {"shows": "rule-on-arrays", "guess": "rule-on-arrays"}
    yield test("x², until nothing is left", x, "mul y x x", first, *[again] * 3, **on_arrays)
    yield test("x·log x", x, "log h x; mul y x h", first, again, again, **on_arrays)
    yield test("a rule that uses its result", x, "exp y x", first, again, **on_arrays)
    yield test(
        "a loss that holds a gradient",
        x,
        w,
        "mul y x x; mul y y w; gradient g y x; mul loss g g; backward loss; grad x; grad w",
        guess="rule-on-arrays",
        crash="rule-on-arrays",
    )

    def twice(title: str, program: str, **shapes: Shape) -> str:
        """The gradients of y = Σ c·z³, and then those of the sum of their squares."""
        lines = [leaf(array(name, shape)) for name, shape in shapes.items()] + [program]
        engine = Right()
        for line in ";".join(lines).split(";"):
            engine.run(line)
        total = "reshape {0} {0} 1 -1; sum {0} {0} 1 0 0".format
        lines += [mixed("c", tuple(engine.names["z"].shape)), "mul y z z; mul y y z; mul y y c"]
        lines += [total("y"), array("loss", (), 0)]
        for name in shapes:
            lines += [f"gradient g y {name}; print g; mul g g g", total("g"), "add loss loss g"]
        asks = [f"gradient g loss {name}; print g" for name in shapes]
        return test(title, *lines, *asks, **on_arrays)

    yield "group each op's rule"
    yield twice("a vector", "neg z x", x=(3,))
    yield twice("relu", f"{array('k', (3,), 2, -1, 3)}; mul z x k; relu z z", x=(3,))
    for op in ("add", "sub", "mul", "div"):
        yield twice(f"{op} with broadcasting", f"{op} z x w", x=(2, 1), w=(3,))
    yield twice("expand", "expand z x 3 2 2 3", x=(2, 1))
    yield twice("three axes go round", "permute z x 3 1 2 0", x=(2, 3, 2))
    yield twice("the sum of each row", "sum z x 1 1 0", x=(2, 3))
    yield twice("the mean of each column", "mean z x 1 0 1", x=(2, 3))
    yield twice("a matrix product", "matmul z x w", x=(2, 3), w=(3, 1))
    yield twice("a batch times a vector", "matmul z x w", x=(2, 1, 3), w=(3,))

    leaves, _ = layers(2, 4, 1)
    yield test(
        "a gradient penalty on a network",
        leaves,
        leaf(decimals("x", (3, 2), -2, 2)),
        "linear h x w0 b0; relu h h; linear y h w1 b1; sum y y 2 0 1 0",
        first,
        "mul g g g; mean loss g 2 0 1 0; backward loss; grad w0; grad w1",
        guess="rule-on-arrays",
    )


def answer_sample(name: str = "sample.txt", model: type[Right] = Right) -> None:
    path = HERE.parent / "random" / name
    header, *programs = path.read_text().strip().split("\n\n")
    tests = []
    for program in programs:
        title, *lines = (line for line in program.splitlines() if not line.startswith("= "))
        tests.append(test(title.removeprefix("test "), *lines, model=model))
    path.write_text("\n\n".join([header, *tests]) + "\n")


STAGES = [scalars, views, broadcasting, reductions, matmul, backward, engine, ops, training]
STAGES += [mnist, mnist_run, second]

if __name__ == "__main__":
    for position, stage in enumerate(STAGES, 1):
        name = stage.__name__.replace("_", "-")
        rng.seed(name)
        tests = list(stage())
        header = "# Written by generate.py, which explains the format. The answers are PyTorch's."
        (HERE / f"{position:02}-{name}.txt").write_text("\n\n".join([header, *tests]) + "\n")
        print(f"{name}: {sum(text.startswith('test ') for text in tests)} tests")
    answer_sample()
