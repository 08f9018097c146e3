//! Figures of the engine: a graph, what a tensor is made of, the order of the backward pass, and
//! the graph of a gradient.

use std::collections::HashSet;

use ndgrad::autograd::topological_sort;
use ndgrad::prelude::*;

use super::canvas::{Canvas, Ink::*, Look, Point, numbers};

/// A tensor, its caption, and the middle of the top of its card.
type Placed<'a> = (&'a Tensor, &'a str, Point);

/// Runs a backward pass from the last tensor, and draws each one's value and gradient.
fn backward_cards(canvas: &mut Canvas, width: f32, tensors: &[Placed]) {
    tensors.iter().for_each(|(tensor, ..)| tensor.retain_grad());
    tensors[tensors.len() - 1].0.backward();
    for &(tensor, caption, at) in tensors {
        let (value, grad) = (numbers(tensor.array()), numbers(&tensor.grad().unwrap()));
        let width = if grad.len() > 16 { width + 32.0 } else { width };
        canvas.card(at, width, &[(Plain, caption), (Value, &value), (Grad, &grad)]);
    }
}

/// Step 2's graph, with an arrow from each result to each of its parents.
pub fn by_hand() -> Canvas {
    let a = Tensor::new([1.0, 2.0, 3.0]).requires_grad();
    let b = Tensor::new([2.0, 3.0, 1.0]).requires_grad();
    let c = Tensor::new([10.0]).requires_grad();
    let (d, e) = (&a * &b, c.log());
    let f = &d * &e;
    let g = f.log();
    let loss = g.sum();
    let tensors = [
        (&a, "a", (72.0, 14.0)),
        (&b, "b", (200.0, 14.0)),
        (&c, "c", (328.0, 14.0)),
        (&d, "d = a·b", (136.0, 108.0)),
        (&e, "e = log c", (328.0, 108.0)),
        (&f, "f = d·e", (232.0, 202.0)),
        (&g, "g = log f", (232.0, 288.0)),
        (&loss, "L = Σ g", (232.0, 374.0)),
    ];
    let mut canvas = Canvas::new(448.0);
    backward_cards(&mut canvas, 116.0, &tensors);
    for (result, _, (x, y)) in tensors {
        for (_, parent) in result.recipe().iter().flat_map(|recipe| recipe.parents()) {
            let (.., to) = tensors.iter().find(|(other, ..)| other.id() == parent.id()).unwrap();
            canvas.arrow(&[(x + (to.0 - x) / 3.0, y), (to.0, to.1 + 61.0)], Grad);
        }
    }
    canvas.arrow(&[(22.0, 290.0), (22.0, 340.0)], Value);
    canvas.label((32.0, 306.0), Value, "values are");
    canvas.label((32.0, 323.0), Value, "found downwards");
    canvas.arrow(&[(22.0, 428.0), (22.0, 378.0)], Grad);
    canvas.label((32.0, 395.0), Grad, "gradients are");
    canvas.label((32.0, 412.0), Grad, "found upwards");
    canvas
}

/// All that y = 3·w leaves in memory, and the node that w shares with its copy.
pub fn tensor() -> Canvas {
    let w = Tensor::new(2.0).requires_grad();
    let y = 3.0 * &w;
    y.backward();
    let recipe = y.recipe().unwrap();
    let (three, copy) = (&recipe.args()[0], &recipe.args()[1]);
    assert_eq!(copy.id(), w.id(), "the figure shows one node for both");

    let mut canvas = Canvas::new(376.0);
    canvas.heading(22.0, "y = 3·w, after a backward pass");
    let tensors = [
        (&y, "tensor y", (68.0, 44.0)),
        (three, "copy of 3", (68.0, 204.0)),
        (copy, "copy of w", (200.0, 204.0)),
        (&w, "your tensor w", (332.0, 204.0)),
    ];
    for (tensor, name, at) in tensors {
        let array = format!("array: {}", numbers(tensor.array()));
        let node = if tensor.needs_grad() { "node: ●" } else { "node: none" };
        canvas.card(at, 104.0, &[(Plain, name), (Value, &array), (Faint, node)]);
    }
    for (tensor, name, at) in [(&y, "y's node", (200.0, 44.0)), (&w, "w's node", (266.0, 302.0))] {
        let grad = format!("grad: {}", tensor.grad().map_or("none".into(), |grad| numbers(&grad)));
        let recipe = if tensor.recipe().is_some() { "recipe: ●" } else { "recipe: none" };
        canvas.card(at, 104.0, &[(Plain, name), (Grad, &grad), (Faint, recipe)]);
    }
    let parents = Vec::from_iter(recipe.parents().map(|(position, _)| position));
    let (op, parents) = (format!("op: {}", recipe.func()), format!("parents: {parents:?}"));
    let lines = [(Plain, "y's recipe"), (Faint, &op), (Faint, &parents), (Faint, "args: ●  ●")];
    canvas.card((332.0, 44.0), 104.0, &lines);
    canvas.arrow(&[(96.0, 91.0), (146.0, 91.0)], Plain);
    canvas.arrow(&[(231.0, 91.0), (278.0, 91.0)], Plain);
    canvas.arrow(&[(342.0, 114.0), (342.0, 146.0), (68.0, 146.0), (68.0, 202.0)], Plain);
    canvas.arrow(&[(354.0, 114.0), (354.0, 168.0), (200.0, 168.0), (200.0, 202.0)], Plain);
    canvas.label((76.0, 186.0), Faint, "args[0]");
    canvas.label((208.0, 186.0), Faint, "args[1]");
    canvas.arrow(&[(218.0, 257.0), (246.0, 300.0)], Plain);
    canvas.arrow(&[(348.0, 257.0), (290.0, 300.0)], Plain);
    canvas.label((16.0, 323.0), Plain, "Two tensors share one node,");
    canvas.label((16.0, 340.0), Plain, "and so one gradient.");
    canvas
}

/// The diamond, with each share of the gradient, and the search that puts it in order.
pub fn diamond() -> Canvas {
    let x = Tensor::new(3.0).requires_grad();
    let h = 2.0 * &x;
    let s = &h * &h;
    let y = &s + &h;
    let tensors = [
        (&x, "x", (48.0, 86.0)),
        (&h, "h = 2x", (152.0, 86.0)),
        (&s, "s = h·h", (270.0, 14.0)),
        (&y, "y = s + h", (352.0, 86.0)),
    ];
    let mut canvas = Canvas::new(456.0);
    backward_cards(&mut canvas, 68.0, &tensors);
    canvas.label((14.0, 24.0), Value, "value");
    canvas.label((14.0, 41.0), Grad, "gradient");
    let arrows: [(&Tensor, usize, &[Point], Point); 5] = [
        (&y, 0, &[(352.0, 86.0), (352.0, 44.0), (306.0, 44.0)], (332.0, 33.0)),
        (&y, 1, &[(318.0, 116.0), (188.0, 116.0)], (252.0, 105.0)),
        (&s, 0, &[(236.0, 32.0), (138.0, 32.0), (138.0, 84.0)], (204.0, 21.0)),
        (&s, 1, &[(236.0, 60.0), (166.0, 60.0), (166.0, 84.0)], (204.0, 49.0)),
        (&h, 1, &[(118.0, 116.0), (84.0, 116.0)], (101.0, 104.0)),
    ];
    for (result, position, path, label) in arrows {
        let (recipe, grad_out) = (result.recipe().unwrap(), result.grad().unwrap());
        canvas.arrow(path, Grad);
        canvas.text(label, Grad, &numbers(&recipe.grad_of(position, &grad_out, result.array())));
    }
    let name = |tensor: &Tensor| {
        let (_, caption, _) = tensors.iter().find(|(other, ..)| other.id() == tensor.id()).unwrap();
        caption[..1].to_string()
    };
    search(&mut canvas, &y, name);
    canvas
}

/// One row for each turn of `topological_sort`. Its stack is private, so this keeps one alike.
fn search(canvas: &mut Canvas, end: &Tensor, name: impl Fn(&Tensor) -> String) {
    canvas.heading(174.0, "The stack at each turn, with its top on the right");
    let (mut stack, mut marked, mut order) = (vec![("enter", end)], HashSet::new(), Vec::new());
    let mut y = 192.0;
    while let Some(&(task, tensor)) = stack.last() {
        for (depth, (task, tensor)) in stack.iter().enumerate() {
            let (at, text) = ((14.0 + 62.0 * depth as f32, y), format!("{task} {}", name(tensor)));
            let is_top = depth + 1 == stack.len();
            canvas.cell(at, (59.0, 19.0), Faint, Look::strong_if(is_top), &text);
        }
        stack.pop();
        if task == "leave" {
            order.push(name(tensor));
            canvas.label((274.0, y + 9.5), Plain, &format!("order: {}", order.join(", ")));
        } else if marked.insert(tensor.id()) {
            let parents = tensor.recipe().into_iter().flat_map(|recipe| recipe.parents());
            stack.push(("leave", tensor));
            stack.extend(parents.map(|(_, parent)| ("enter", parent)));
            canvas.label((274.0, y + 9.5), Faint, &format!("mark {}", name(tensor)));
        } else {
            canvas.label((274.0, y + 9.5), Faint, "already marked");
        }
        y += 25.0;
    }
    assert_eq!(order, Vec::from_iter(topological_sort(end).into_iter().map(name)));
}

/// The graph of y = x·log x, and the one that `grad` builds on to it.
pub fn second() -> Canvas {
    let x = Tensor::new(4.0).requires_grad();
    let h = x.log();
    let y = &x * &h;
    let g = ndgrad::grad(&y, &x);
    let argument = |tensor: &Tensor, i: usize| tensor.recipe().unwrap().args()[i].clone();
    let (a, c) = (argument(&g, 0), argument(&g, 1));
    let b = argument(&c, 0);
    let tensors: [Placed; 7] = [
        (&x, "x", (56.0, 44.0)),
        (&h, "h", (122.0, 120.0)),
        (&y, "y", (56.0, 196.0)),
        (&a, "a", (244.0, 196.0)),
        (&b, "b", (344.0, 44.0)),
        (&c, "c", (344.0, 120.0)),
        (&g, "g", (344.0, 272.0)),
    ];
    let find = |tensor: &Tensor| tensors.iter().find(|(other, ..)| other.id() == tensor.id());
    let name = |tensor: &Tensor| find(tensor).map_or(numbers(tensor.array()), |t| t.1.into());
    let forward = HashSet::<_>::from_iter(topological_sort(&y).into_iter().map(Tensor::id));

    let mut canvas = Canvas::new(328.0);
    canvas.label((14.0, 22.0), Value, "The graph of y");
    canvas.label((232.0, 22.0), Grad, "What gradient(y, x) adds");
    for (tensor, _, at) in tensors {
        let ink = if forward.contains(&tensor.id()) { Value } else { Grad };
        let mut caption = name(tensor);
        if let Some(recipe) = tensor.recipe() {
            caption += &formula(recipe.func(), &Vec::from_iter(recipe.args().iter().map(name)));
            for (_, parent) in recipe.parents() {
                let to = find(parent).expect("every tensor of the graph is drawn").2;
                canvas.arrow(&[card_edge(at, to), card_edge(to, at)], ink);
            }
        }
        canvas.card(at, CARD.0, &[(Plain, &caption), (ink, &numbers(tensor.array()))]);
    }
    canvas.label((14.0, 284.0), Plain, "g is log x + 1. Its arrows lead back to x,");
    canvas.label((14.0, 301.0), Plain, "so it has a gradient of its own.");
    canvas
}

fn formula(func: &str, args: &[String]) -> String {
    match (func, args) {
        ("add", [x, y]) => format!(" = {x} + {y}"),
        ("multiply", [x, y]) => format!(" = {x}·{y}"),
        ("divide", [x, y]) => format!(" = {x} / {y}"),
        _ => format!(" = {func} {}", args.join(", ")),
    }
}

/// The size of a card of two lines.
const CARD: Point = (80.0, 42.0);

/// Where a line from the middle of one such card to the middle of another leaves the first.
fn card_edge(from: Point, to: Point) -> Point {
    let (dx, dy) = (to.0 - from.0, to.1 - from.1);
    let share = ((CARD.0 / 2.0 + 2.0) / dx.abs()).min((CARD.1 / 2.0 + 2.0) / dy.abs());
    (from.0 + share * dx, from.1 + CARD.1 / 2.0 + share * dy)
}
