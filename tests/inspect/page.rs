//! The SVG picture, and the page that steps through it.

use ndgrad::inspect::Graph;
use ndgrad::prelude::*;

use super::{assert_says, deep, on_a_small_stack};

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

    let sent = between(&html, "<dt>to ", "</dd>").join("\n").replace("</dt><dd>", ": ");
    assert_eq!(sent, between(&trace, "  to ", "\n").join("\n"));
    assert_eq!(between(&html, "in</dt><dd>", "<").last(), Some(&"52"));
    assert_eq!(html.matches("<h2>Step ").count(), trace.matches("gradient in").count());
    assert!(x.grad().is_none());
}

#[test]
fn a_sum_undoes_a_broadcast() {
    let (x, b) = (Tensor::new([2.0, 5.0]), Tensor::new(1.0).requires_grad());
    let page =
        |y: Tensor| Graph::new(&y).name("b", &b).end_grad(&Array::from([1.0, 3.0])).to_html();
    // 1·2 + 3·5 = 17.
    let html = page(&x * &b);
    assert_eq!(frames(&html, "send"), ["Back to b|[2, 5]|1|[1, 3]|[2, 15]"]);
    assert_eq!(frames(&html, "unbroadcast"), ["Unbroadcast [2] to [] for b|[2, 15]|17"]);
    // −(1 + 3) = −4.
    let html = page(&x - &b);
    assert_eq!(frames(&html, "unbroadcast"), ["Unbroadcast [2] to [] for b|[1, 3]|4"]);
    assert_eq!(frames(&html, "send"), ["Back to b|[2, 5]|1|[1, 3]|-4"]);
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
