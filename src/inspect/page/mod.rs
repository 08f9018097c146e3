//! A page that steps through both passes. Each frame is a `<section>`, written here in full, and
//! the script chooses which one shows, and which of its gradients.

mod rows;

use std::collections::{BTreeMap, HashMap};

use super::graph::Graph;
use super::picture::{Picture, titled};
use super::record::Key;
use super::steps::{Pass, Share, Step, same};
use super::svg::{columns, for_markup, svg};
use super::text::aligned;
use crate::escape::printable;
use crate::higher_order::op_of;
use crate::ops::{more::Op, stretched_axes};
use crate::{Array, Float, Tensor};
use rows::{Grad, MOST_ARGS, given, listed, row};

impl<T: Float> Graph<T> {
    /// A web page that steps through the forward values and then the backward pass, by buttons or
    /// arrow keys. It tells what [`trace`](Self::trace) tells, beside the picture, and has a switch
    /// that hides each gradient until you ask for it. A frame lists all that its op was given,
    /// such as labels, indices and masks, in full up to 100 elements.
    ///
    /// The page is one file that works offline. It always has values and gradients. Tensors beyond
    /// [`max_tensors`](Self::max_tensors) take part in the pass, but their steps are only counted.
    /// The last frame has the gradient of every named leaf, drawn or not.
    ///
    /// ```no_run
    /// # use ndgrad::{inspect::Graph, prelude::*};
    /// let x = Tensor::new(3.0).requires_grad();
    /// std::fs::write("square.html", Graph::new(&(&x * &x)).name("x", &x).to_html())?;
    /// # Ok::<(), std::io::Error>(())
    /// ```
    pub fn to_html(&self) -> String {
        let mut page = Page {
            pass: &Pass::new(self),
            picture: Self { values: true, grads: false, ..self.clone() }.picture(aligned),
            frames: String::new(),
            grads: 0,
            totals: HashMap::new(),
            changed: BTreeMap::new(),
            left_out: 0,
        };
        page.forward();
        page.backward();
        page.end();
        let (frames, svg) = (page.frames, svg(&page.picture));
        let (style, script) = (include_str!("page.css"), include_str!("page.js"));
        format!(include_str!("page.html"), style, frames, svg, script)
    }
}

/// Its kind, its title and its rows. `page.js` has a sentence for each kind.
type Frame = (&'static str, String, String);

struct Page<'a, T> {
    pass: &'a Pass<'a, T>,
    picture: Picture,
    frames: String,
    /// How many gradients have been numbered.
    grads: usize,
    /// Each tensor's gradient so far, by the tensor's id.
    totals: HashMap<usize, Grad<T>>,
    /// The boxes whose gradient has changed since the last frame.
    changed: BTreeMap<usize, Grad<T>>,
    /// How many ops or shares have gone untold since the last frame.
    left_out: usize,
}

impl<T: Float> Page<'_, T> {
    /// The ops, in the order in which they ran.
    fn forward(&mut self) {
        self.frame(None, None, ("start", "The inputs".into(), String::new()));
        let mut ops = Vec::from_iter(self.pass.steps.iter().map(|step| &step.tensor));
        ops.sort_by_key(|op| op.birth());
        for op in ops.into_iter().filter(|op| !op.is_leaf()) {
            if self.box_of(op).is_some() {
                self.catch_up("forward-gap", "Ops");
                let name = self.pass.name(op);
                let body = given(self.pass, op) + &row("result", &name, &listed(op.array()));
                self.frame(Some(op), None, ("forward", format!("Compute {name}"), body));
            } else {
                self.left_out += 1;
            }
        }
        self.catch_up("forward-gap", "Ops");
    }

    fn backward(&mut self) {
        for (Step { tensor, grad, shares }, number) in self.pass.steps.iter().zip(1..) {
            let grad = self.totals.get(&tensor.id()).cloned().unwrap_or_else(|| self.number(grad));
            let (name, drawn) = (self.pass.name(tensor), self.box_of(tensor));
            self.set_total(tensor, grad.clone());
            if let Some(i) = drawn {
                if self.pass.graph.name_of(tensor).is_none() {
                    self.picture.boxes[i].about[0].insert_str(0, &format!("{name} = "));
                }
                self.catch_up("backward-gap", "Gradients sent");
                let kind = if tensor.is_leaf() { "leaf" } else { "reach" };
                let kind = if number == 1 { "seed" } else { kind };
                let title = format!("Step {number}: {name}");
                self.frame(Some(tensor), None, (kind, title, grad.row("gradient in")));
            }
            for share in shares {
                let sent = self.number(&share.grad);
                let total = share.meeting.as_ref().map_or(sent.clone(), |(_, t)| self.number(t));
                if drawn.is_some() && share.position < MOST_ARGS {
                    self.share(tensor, share, &sent, total);
                } else {
                    self.left_out += 1;
                    self.set_total(&share.parent, total);
                }
            }
        }
        self.catch_up("backward-gap", "Gradients sent");
    }

    /// A frame for the chain rule, one for each sum that undoes a broadcast, and one if paths meet.
    fn share(&mut self, op: &Tensor<T>, share: &Share<T>, sent: &Grad<T>, total: Grad<T>) {
        let name = self.pass.name(&share.parent);
        let to = format!("to {name} (argument {})", share.position);
        // The slope of an op such as `exp` or `softmax` is quickest to find from its result.
        let plain = matches!(op_of(op), Some(Op::Add | Op::Subtract | Op::Multiply | Op::Linear));
        let mut given = given(self.pass, op);
        given.extend((!plain).then(|| row("value", &self.pass.name(op), &listed(op.array()))));
        let grad_in = self.totals[&op.id()].clone();
        given += &grad_in.row("gradient in");
        let send = |answer: String| ("send", format!("Back to {name}"), given.clone() + &answer);
        let mut frames = Vec::new();
        for (terms, sum) in &share.sums {
            // Subtraction sums the gradient as it came, and has its own frame afterwards.
            let sums_first = same(terms, &grad_in.1) && !same(sum, &share.grad);
            let (wide, own) = (terms.shape(), sum.shape());
            let terms = if sums_first { grad_in.clone() } else { self.number(terms) };
            frames.extend((!sums_first).then(|| send(terms.row("in the broadcast shape"))));
            let sum = if same(sum, &share.grad) { sent.clone() } else { self.number(sum) };
            let label = format!("the sum over axes {:?} of", stretched_axes(wide, own));
            let title = format!("Unbroadcast {wide:?} to {own:?} for {name}");
            frames.push(("unbroadcast", title, terms.row(&label) + &sum.row("is")));
        }
        // With no sum, this is the only frame. After one, the op may have more to do.
        if !share.sums.last().is_some_and(|(_, sum)| same(sum, &share.grad)) {
            frames.push(send(sent.row(&to)));
        }
        frames.extend(self.totals.get(&share.parent.id()).map(|earlier| {
            let terms = earlier.row("so far") + &sent.row("+ this path");
            ("meet", format!("Paths meet at {name}"), terms + &total.row("= total"))
        }));
        // The argument's box changes with the last of them.
        let last = frames.pop().expect("a share has a frame");
        frames.into_iter().for_each(|frame| self.frame(Some(op), Some(share), frame));
        self.set_total(&share.parent, total);
        self.frame(Some(op), Some(share), last);
    }

    /// The gradients of the leaves that are named or drawn, and a count of the others.
    fn end(&mut self) {
        let Pass { graph, steps, .. } = self.pass;
        let leaves = steps.iter().map(|step| &step.tensor).filter(|tensor| tensor.is_leaf());
        let (mut shown, rest): (Vec<_>, Vec<_>) =
            leaves.partition(|leaf| graph.name_of(leaf).is_some() || self.box_of(leaf).is_some());
        shown.sort_by_key(|leaf| (graph.name_of(leaf).is_none(), leaf.birth()));
        let label = |leaf| format!("gradient of {}", self.pass.name(leaf));
        let mut body: String = shown.iter().map(|x| self.totals[&x.id()].row(&label(x))).collect();
        let count = (!rest.is_empty()).then(|| rest.len().to_string());
        body.extend(count.map(|count| row("value", "leaves with no name, not shown", &count)));
        let kind = if graph.end.needs_grad() { "done" } else { "constant" };
        self.frame(None, None, (kind, "The end".into(), body));
    }

    /// One frame for a whole run of work that is not drawn.
    fn catch_up(&mut self, kind: &'static str, what: &str) {
        if let count @ 1.. = std::mem::take(&mut self.left_out) {
            self.frame(None, None, (kind, format!("{what}, not shown: {count}"), String::new()));
        }
    }

    /// Adds a frame about `op` and one of its shares.
    fn frame(&mut self, op: Option<&Tensor<T>>, share: Option<&Share<T>>, frame: Frame) {
        let (kind, title, body) = frame;
        // What is not drawn belongs to the last box.
        let place = |tensor| self.box_of(tensor).unwrap_or(self.picture.drawn.len());
        let mut html = format!("<section data-kind='{kind}'");
        html.extend(op.map(|op| format!(" data-at='{}'", place(op))));
        html.extend(share.map(|share| {
            format!(" data-parent='{}' data-position='{}'", place(&share.parent), share.position)
        }));
        html += &format!("><h2>{}</h2>", for_markup(&title));
        if let Some((op, recipe)) = op.and_then(|op| Some((op, op.recipe()?))) {
            let call = for_markup(&self.pass.call(op, MOST_ARGS));
            let line = for_markup(&printable(recipe.location()));
            html += &format!("<p class='call'>{call} <small>at {line}</small></p>");
        }
        html += &format!("<dl>{body}</dl>");
        for (i, Grad(number, grad)) in std::mem::take(&mut self.changed) {
            let lines = titled("grad", &grad, aligned);
            html += &format!("<pre data-grad='{number}' data-box='{i}'>{}</pre>", lines.join("\n"));
            // The picture holds no gradient, only blank room for the largest of the running totals.
            let room = &mut self.picture.boxes[i].grad;
            room.resize(room.len().max(lines.len()), String::new());
            let width = lines.iter().chain(&*room).map(|line| columns(line)).max();
            room[0] = " ".repeat(width.unwrap_or(0));
        }
        self.frames += &(html + "</section>\n");
    }

    fn number(&mut self, grad: &Array<T>) -> Grad<T> {
        self.grads += 1;
        Grad(self.grads, grad.clone())
    }

    fn set_total(&mut self, tensor: &Tensor<T>, total: Grad<T>) {
        self.changed.extend(self.box_of(tensor).map(|i| (i, total.clone())));
        self.totals.insert(tensor.id(), total);
    }

    fn box_of(&self, tensor: &Tensor<T>) -> Option<usize> {
        self.picture.drawn.get(&Key::of(tensor)).copied()
    }
}
