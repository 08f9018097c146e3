//! The SVG picture, and the page that steps through it.

use ndgrad::inspect::Graph;
use ndgrad::prelude::*;

use super::{assert_says, deep, on_a_small_stack, spring};

/// Each piece of `text` that stands between `open` and the next `close`.
fn between<'a>(text: &'a str, open: &str, close: &str) -> Vec<&'a str> {
    text.split(open).skip(1).map(|rest| rest.split_once(close).unwrap().0).collect()
}

fn numbers(text: &str) -> Vec<f64> {
    text.split([' ', '\'']).filter_map(|word| word.parse().ok()).collect()
}

/// The left, top, right and bottom of each box.
fn boxes(svg: &str) -> Vec<[f64; 4]> {
    let edges = |n: Vec<f64>| [n[0], n[1], n[0] + n[2], n[1] + n[3]];
    between(svg, "translate(", " rx=").iter().map(|b| edges(numbers(&b.replace(')', "")))).collect()
}

/// The title and the numbers of each frame of one kind.
fn frames(html: &str, kind: &str) -> Vec<String> {
    let tell =
        |frame| [between(frame, "<h2>", "<"), between(frame, "<dd>", "<")].concat().join("|");
    between(html, &format!("data-kind='{kind}'"), "</section>").into_iter().map(tell).collect()
}

#[test]
fn boxes_stay_apart_and_inside_the_picture() {
    let mut tensors = Vec::from_iter((0..4).map(|i| Tensor::new(i as f32).requires_grad()));
    // Long arrows in all directions, which close cycles through the box of tensors left out.
    for i in 4..60 {
        tensors.push(&tensors[i * i % 17 % i] - &tensors[i - 1 - i % 3]);
    }
    let graph = Graph::new(&Tensor::stack(&tensors[50..], 0)).values().grads();
    for limit in [0, 1, 2, 7, 20, 100] {
        let graph = graph.clone().max_tensors(limit);
        let (svg, dot) = (graph.to_svg(), graph.to_dot());
        let (boxes, size) = (boxes(&svg), numbers(between(&svg, "viewBox='", "'")[0]));
        assert_eq!(boxes.len(), dot.matches("fillcolor").count());
        assert_eq!(svg.matches("class='arrow'").count(), dot.matches("->").count());
        for (i, a) in boxes.iter().enumerate() {
            assert!(a[0] > 0.0 && a[1] > 0.0 && a[2] < size[2] && a[3] < size[3], "{a:?}");
            for b in &boxes[..i] {
                assert!(a[2] < b[0] || b[2] < a[0] || a[3] < b[1] || b[3] < a[1], "{a:?} {b:?}");
            }
        }
    }
}

#[test]
fn the_picture_shows_what_was_asked_for() {
    let x = Tensor::new([[1.0, -20.0], [3.0, 4.0]]).requires_grad();
    let graph = Graph::new(&(&x * &x)).name("x", &x);
    let svg = graph.to_svg();
    assert_eq!(between(&svg, "'preserve'>", "<"), ["multiply", "x"]);
    assert!(boxes(&svg)[1][3] < boxes(&svg)[0][1], "an argument stands above its op");
    // The gradient of x² is 2x.
    let lines = [">shape [2, 2]<", "> [  3,   4]]<", ">[[  2, -40],<"];
    assert_says(graph.shapes().values().grads().to_svg(), &lines);
}

#[test]
fn names_stay_text() {
    let x = Tensor::new(1.0).requires_grad();
    let y = &x * &x;
    let name = "</script><!--&amp;{svg}重み\0";
    let graph = Graph::new(&y).name(name, &x).name(name, &y);
    for (text, scripts) in [(graph.to_svg(), 0), (graph.to_html(), 1)] {
        assert_says(&text, &[r"&lt;/script&gt;&lt;!--&amp;amp;{svg}重み\0"]);
        assert_eq!(text.matches("</script>").count(), scripts);
        assert!(!text.contains("<!--") && !text.contains('\0'));
    }
}

#[test]
fn the_page_takes_the_steps_of_the_trace() {
    let x = Tensor::new(3.0).requires_grad();
    let h = 2.0 * &x;
    let (y, line) = located!(&h * &h + &h);
    let graph =
        Graph::new(&y).name("x", &x).name("h", &h).name("y", &y).end_grad(&Array::from(2.0));
    let (html, trace) = (graph.to_html(), graph.trace());
    assert_eq!(frames(&html, "forward"), ["Compute h|3|6", "Compute #2|6|36", "Compute y|36|6|42"]);
    // h gets 2 from the sum, and 2·6 from each side of the product. x gets 2·26.
    assert_eq!(frames(&html, "meet"), ["Paths meet at h|2|12|14", "Paths meet at h|14|12|26"]);
    assert_eq!(frames(&html, "done"), ["The end|52"]);
    assert_says(&html, &[&format!("y = add(#2, h) <small>at {line}")]);
    // The box of h shows each running total, and then the whole as the pass reaches it.
    assert_eq!(between(&html, "data-box='2'>grad ", "<"), ["2", "14", "26", "26"]);
    assert!(!between(&html, "<svg", "</svg>")[0].contains("grad "), "only the script shows those");

    let sent = between(&html, "<dt>to ", "</dd>").join("\n").replace("</dt><dd>", ": ");
    assert_eq!(sent, between(&trace, "  to ", "\n").join("\n"));
    assert_eq!(between(&html, "in</dt><dd>", "<").last(), Some(&"52"));
    assert_eq!(html.matches("<h2>Step ").count(), trace.matches("gradient in").count());
    assert!(x.grad().is_none());
}

#[test]
fn a_sum_undoes_a_broadcast() {
    let (x, b) = (Tensor::new([2.0, 5.0]), Tensor::new(2.0).requires_grad());
    let page =
        |y: Tensor| Graph::new(&y).name("b", &b).end_grad(&Array::from([1.0, 3.0])).to_html();
    // 1·2 + 3·5 = 17.
    let html = page(&x * &b);
    assert_eq!(frames(&html, "send"), ["Back to b|[2, 5]|2|[1, 3]|[2, 15]"]);
    assert_eq!(frames(&html, "unbroadcast"), ["Unbroadcast [2] to [] for b|[2, 15]|17"]);
    // −(1 + 3) = −4.
    let html = page(&x - &b);
    assert_eq!(frames(&html, "unbroadcast"), ["Unbroadcast [2] to [] for b|[1, 3]|4"]);
    assert_eq!(frames(&html, "send"), ["Back to b|[2, 5]|2|[1, 3]|-4"]);
    // The slope of x/b is −x/b², so the terms are −1·2/4 and −3·5/4.
    let html = page(&x / &b);
    assert_eq!(frames(&html, "send"), ["Back to b|[2, 5]|2|[1, 2.5]|[1, 3]|[-0.5, -3.75]"]);
    assert_eq!(frames(&html, "unbroadcast"), ["Unbroadcast [2] to [] for b|[-0.5, -3.75]|-4.25"]);
    // Terms that cancel keep their signs: −1·6/4 and −3·(−2)/4.
    let html = page(Tensor::new([6.0, -2.0]) / &b);
    assert_eq!(frames(&html, "unbroadcast"), ["Unbroadcast [2] to [] for b|[-1.5, 1.5]|0"]);
    // An op that sums, and then scales: 10·(1 + 3).
    let back = |grad: &Array, _: &Array, _: &Array| ndgrad::ops::unbroadcast(grad, &[]) * 10.0;
    let html = page(Tensor::unary("tens", &b, Array::new([20.0, 20.0]), back));
    assert_eq!(frames(&html, "unbroadcast"), ["Unbroadcast [2] to [] for b|[1, 3]|4"]);
    assert_eq!(frames(&html, "send"), ["Back to b|2|[20, 20]|[1, 3]|40"]);
}

#[test]
fn a_frame_lists_what_is_no_tensor() {
    let x = Tensor::new([[0.0, 0.0, 0.0], [1.0, 1.0, 1.0]]).requires_grad();
    let (mask, index) = (Array::from([true, false, true]), Array::from([[2], [1]]));
    let pair = [&Array::from([1, 0]), &Array::from([2, 1])];
    let row = |label: &str, text: &str| format!("<dt>{label}</dt><dd>{text}</dd>");
    let picked = x.getitem(pair);
    let cases = [
        (cross_entropy(&x, &Array::from([2, 0])), row("labels", "[2, 0]")),
        (x.masked_fill(&mask, 7.0), row("mask (1 is true)", "[1, 0, 1]")),
        (x.where_(&mask, 7.0), row("mask (1 is true)", "[1, 0, 1]")),
        (picked.clone(), row("index on axis 0", "[1, 0]")),
        (picked.clone(), row("index on axis 1", "[2, 1]")),
        (x.getitem(Array::from([1, 1, 0])), row("index on axis 0", "[1, 1, 0]")),
        (x.take(1, Array::from([2, 2])), row("index", "[2, 2]")),
        (x.gather(-1, &index), row("index on axis 1", "[[2],\n [1]]")),
        (x.scatter_add(1, &index, Tensor::ones([2, 1])), row("index on axis 1", "[[2],\n [1]]")),
        (
            ndgrad::nn::attention(&x, &x, &x, true),
            row("1 where a query sees a key", "[[1, 0],\n [1, 1]]"),
        ),
        // In a 2×3 array, [1, 2] comes fifth and [0, 1] first, counting from 0.
        (ndgrad::grad(&(&picked * &picked).sum(), &x), row("flat places of argument 0", "[5, 1]")),
        (x.sum_over(1), "axes=[1]".into()),
    ];
    for (y, given) in cases {
        let html = Graph::new(&y).to_html();
        for kind in ["forward", "send"] {
            let frames = between(&html, &format!("data-kind='{kind}' data-at='0'"), "</section>");
            assert!(!frames.is_empty());
            frames.iter().for_each(|frame| assert_says(frame, &[&given]));
        }
    }
}

#[test]
fn a_frame_lists_more_numbers_than_a_box() {
    let page = |len: usize| Graph::new(&Tensor::ones([len]).requires_grad().sum()).to_html();
    assert_eq!(frames(&page(100), "forward")[0].matches(',').count(), 99);
    assert_eq!(
        frames(&page(400), "forward"),
        ["Compute #1|shape [400], norm 20\nstarts [1, 1, 1]|400"]
    );
}

#[test]
fn a_long_row_goes_on_in_the_next_line() {
    let svg = Graph::new(&Tensor::new([-1.125; 6])).values().to_svg();
    let lines = ["constant", "value", "[-1.125, -1.125, -1.125, -1.125,", " -1.125, -1.125]"];
    assert_eq!(between(&svg, "'preserve'>", "<"), lines);
}

#[test]
fn the_end_lists_every_named_leaf_and_counts_the_others() {
    for limit in [50, 1] {
        let html = spring().max_tensors(limit).to_html();
        assert_eq!(between(&html, "<dt>gradient of ", "<"), ["p", "v", "k"]);
    }
    let leaves = Vec::from_iter((0..100).map(|_| Tensor::new(1.0).requires_grad()));
    let html = Graph::new(&Tensor::stack(&leaves, 0)).name("middle", &leaves[60]).to_html();
    let listed = between(&html, "<dt>gradient of ", "<");
    assert_eq!((listed[0], listed.len()), ("middle", 49));
    assert_says(&html, &["not shown</dt><dd>51<"]);
}

#[test]
fn a_constant_has_no_backward_pass() {
    let html = Graph::new(&Tensor::new(1.0)).to_html();
    assert_eq!(between(&html, "data-kind='", "'"), ["start", "constant"]);
}

#[test]
fn a_huge_graph_makes_a_small_page_with_the_whole_gradient() {
    on_a_small_stack(|| {
        let x = Tensor::new(1.0).requires_grad();
        let reused = (0..2000).fold(x.clone(), |sum, _| sum + &x);
        let wide = Tensor::stack(vec![x.clone(); 2000], 0);
        for (y, grad) in [(deep(&x), "1"), (reused, "2001"), (wide, "2000")] {
            let html = Graph::new(&y).name("x", &x).to_html();
            assert!(html.len() < 200_000, "{} bytes", html.len());
            assert_eq!(frames(&html, "done"), [format!("The end|{grad}")]);
            assert_says(&html, &["not shown: "]);
        }
    });
}
