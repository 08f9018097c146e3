//! Pictures in DOT and Mermaid.

use ndgrad::inspect::Graph;
use ndgrad::prelude::*;

use super::{DEPTH, assert_says, deep, on_a_small_stack, spring};

/// y = 2x, at x = 3.
fn doubling() -> Graph {
    let x = Tensor::new(3.0).requires_grad();
    let y = 2.0 * &x;
    Graph::new(&y).name("x", &x).name("y", &y)
}

#[test]
fn dot() {
    assert_eq!(
        doubling().values().grads().to_dot(),
        r##"digraph {
  node [shape=box, style="rounded,filled", fontname=Helvetica];
  edge [fontname=Helvetica, fontsize=10];
  n0 [label="y = multiply\nvalue 6\ngrad 1", fillcolor="#dbeafe"];
  n1 [label="constant\nvalue 2", fillcolor="#f1f5f9"];
  n2 [label="x\nvalue 3\ngrad 2", fillcolor="#dcfce7"];
  n1 -> n0 [label=" 0"];
  n2 -> n0 [label=" 1"];
}
"##
    );
}

#[test]
fn mermaid() {
    assert_eq!(
        doubling().shapes().to_mermaid(),
        r##"flowchart TD
  n0("y = multiply<br>shape []")
  style n0 fill:#dbeafe,color:#000
  n1("constant<br>shape []")
  style n1 fill:#f1f5f9,color:#000
  n2("x<br>shape []")
  style n2 fill:#dcfce7,color:#000
  n1 -->|0| n0
  n2 -->|1| n0
"##
    );
}

#[test]
fn a_tensor_used_twice_is_one_box_with_two_arrows() {
    let x = Tensor::new([[1.0, 2.0], [3.0, 4.0]]).requires_grad();
    let dot = Graph::new(&(&x * &x)).grads().to_dot();
    assert_says(
        &dot,
        &[r"leaf\ngrad\n[[2, 4],\n[6, 8]]", "n1 -> n0 [label=\" 0\"]", "n1 -> n0 [label=\" 1\"]"],
    );
    assert!(!dot.contains("n2"));
}

#[test]
fn parameters_and_constants_have_names() {
    let layer = Linear::new(2, 1, &mut Rng::new(0));
    layer.bias.as_ref().unwrap().freeze();
    // These two share a buffer.
    let rows = Tensor::ones([2, 2]).split(0, 1);
    let y = layer.forward(&rows[0]) + &rows[1];
    let dot = Graph::new(&y).parameters(&layer.parameters()).name("first", &rows[0]).to_dot();
    for name in ["weight", "bias", "first", "constant"] {
        assert_eq!(dot.matches(&format!("\"{name}\"")).count(), 1, "{name} in {dot}");
    }
}

#[test]
fn names_stay_text() {
    let x = Tensor::new(1.0);
    let named = |name: &str| Graph::new(&x).name(name, &x);
    assert_says(named("\"]; \\N &lt;\n\\").to_dot(), &[r#"[label="\"]; \\N &amp;lt;\\n\\", "#]);
    assert_says(
        named("\")<b>*`#1;$$").to_mermaid(),
        &["(\"#34;#41;#60;b#62;#42;#96;#35;1#59;#36;#36;\")"],
    );
    assert_says(named("1. direction LR").to_mermaid(), &["(\"1#46; direction#32;LR\")"]);
    assert_says(named("ﬂ°¶ß").to_mermaid(), &["ﬂ#8288;#176;#182;#8288;ß"]);
    assert_says(named("").to_mermaid(), &["(\"constant\")"]);
    assert_says(named(&"é".repeat(100_000)).to_dot(), &[&format!("\"{}…\"", "é".repeat(60))]);
}

#[test]
fn a_deep_graph_keeps_its_two_ends() {
    on_a_small_stack(|| {
        let x = Tensor::new(1.0).requires_grad();
        let y = deep(&x);
        let graph = Graph::new(&y).name("x", &x).name("y", &y).grads();
        let rest = format!("\"{} more\"", DEPTH + 1 - 50);
        let (dot, mermaid) = (graph.to_dot(), graph.to_mermaid());
        assert_says(&dot, &["y = negative", r"x\ngrad 1", &rest]);
        assert_says(&mermaid, &["y = negative", "x<br>grad 1", &rest]);
        // A chain of 51 boxes.
        assert_eq!((dot.matches("fillcolor").count(), dot.matches("->").count()), (51, 50));
    });
}

#[test]
fn named_tensors_come_first() {
    let graph = spring();
    let limited = |limit| graph.clone().max_tensors(limit);
    // Each round has five ops and two constants, and there are three leaves.
    for (limit, rest) in [(50, "2753 more"), (4, "2799 more")] {
        let graph = limited(limit);
        assert_says(graph.to_dot(), &["\"p\"", "\"v\"", "\"k\"", rest]);
        assert_says(graph.to_mermaid(), &["\"p\"", "\"v\"", "\"k\"", rest]);
        assert_says(graph.to_svg(), &[">p<", ">v<", ">k<", rest]);
    }
    assert_says(limited(50).to_dot(), &["halfway = add"]);
    assert_says(limited(4).to_dot(), &[r"2799 more\n1 of them named"]);
    assert_says(limited(2).to_dot(), &[r"2801 more\n3 of them named"]);
}

#[test]
fn any_limit_works_on_a_wide_graph() {
    let leaves = Vec::from_iter((0..1000).map(|_| Tensor::new(1.0).requires_grad()));
    let graph = Graph::new(&Tensor::stack(&leaves, 0));
    for (limit, boxes) in [(0, 1), (1, 2), (10, 11), (1000, 1001), (usize::MAX, 1001)] {
        let dot = graph.clone().max_tensors(limit).to_dot();
        assert_eq!(
            (dot.matches("fillcolor").count(), dot.matches("->").count()),
            (boxes, boxes - 1)
        );
        assert_eq!(dot.contains(" more"), limit <= 1000);
    }
}
