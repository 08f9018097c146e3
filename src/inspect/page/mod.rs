//! A page that steps through both passes. Each frame is a `<section>`, written here in full, and
//! the script only chooses which one shows.

use std::collections::{BTreeMap, HashMap};

use super::graph::Graph;
use super::picture::{Block, args, breadth_first, titled};
use super::placement::parents_first;
use super::record::Key;
use super::steps::{Pass, Share, Step};
use super::svg::{columns, for_markup, svg};
use super::text::{aligned, brief, is_summarised};
use crate::escape::printable;
use crate::{Array, Float, Tensor};

/// An op with more arguments, such as a long `stack`, has the rest left out.
const MOST_ARGS: usize = 8;

impl<T: Float> Graph<T> {
    /// A web page that steps through the forward values and then the backward pass, by buttons or
    /// arrow keys. It tells what [`trace`](Self::trace) tells, beside the picture, and has a switch
    /// that hides each gradient until you ask for it.
    ///
    /// The page is one file that works offline. It always has values and gradients. Tensors beyond
    /// [`max_tensors`](Self::max_tensors) take part in the pass, but their steps are left out.
    ///
    /// ```no_run
    /// # use ndgrad::{inspect::Graph, prelude::*};
    /// let x = Tensor::new(3.0).requires_grad();
    /// std::fs::write("square.html", Graph::new(&(&x * &x)).name("x", &x).to_html())?;
    /// # Ok::<(), std::io::Error>(())
    /// ```
    pub fn to_html(&self) -> String {
        let (mut graph, pass) = (self.clone().values(), Pass::new(self));
        graph.grads = false;
        for Step { tensor, .. } in &pass.steps {
            graph = graph.name(&pass.name(tensor), tensor);
        }
        let mut picture = graph.picture(aligned);
        let mut page = Page {
            pass: &pass,
            drawn: &picture.drawn,
            boxes: &mut picture.boxes,
            frames: String::new(),
            grads: BTreeMap::new(),
            left_out: 0,
        };
        page.forward(&self.end);
        page.backward(&self.end);
        format!(
            include_str!("page.html"),
            frames = page.frames,
            svg = svg(&picture),
            style = include_str!("page.css"),
            script = include_str!("page.js"),
        )
    }
}

struct Page<'a, T> {
    pass: &'a Pass<'a, T>,
    drawn: &'a HashMap<Key, usize>,
    boxes: &'a mut [Block],
    frames: String,
    /// The boxes whose gradient has changed since the last frame.
    grads: BTreeMap<usize, Array<T>>,
    /// How many ops or shares have gone untold since the last frame.
    left_out: usize,
}

impl<T: Float> Page<'_, T> {
    fn forward(&mut self, end: &Tensor<T>) {
        self.frame("start", None, None, "The inputs", "");
        let (tensors, places) = breadth_first(end);
        let place = |tensor| places[&Key::of(tensor)];
        let parents = Vec::from_iter(tensors.iter().map(|t| args(t).iter().map(place).collect()));
        for tensor in parents_first(&parents).into_iter().map(|place| tensors[place]) {
            if !tensor.is_leaf() && self.box_of(tensor).is_none() {
                self.left_out += 1;
            } else if !tensor.is_leaf() {
                self.catch_up("forward", "Ops");
                let name = self.pass.name(tensor);
                let body = self.arguments(tensor) + &row("result", &name, tensor.array());
                self.frame("forward", Some(tensor), None, &format!("Compute {name}"), &body);
            }
        }
        self.catch_up("forward", "Ops");
    }

    fn backward(&mut self, end: &Tensor<T>) {
        for (step, number) in self.pass.steps.iter().zip(1..) {
            let (tensor, drawn) = (&step.tensor, self.box_of(&step.tensor).is_some());
            if drawn {
                self.catch_up("backward", "Gradients sent");
                self.set_grad(tensor, &step.grad);
                let kind = if number == 1 { "seed" } else { "reach" };
                let kind = if number > 1 && tensor.is_leaf() { "leaf" } else { kind };
                let title = format!("Step {number}: {}", self.pass.name(tensor));
                self.frame(kind, Some(tensor), None, &title, &row("", "gradient in", &step.grad));
            }
            for share in &step.shares {
                if drawn && share.position < MOST_ARGS {
                    self.share(step, share);
                } else {
                    self.left_out += 1;
                    self.set_grad(&share.parent, share.total());
                }
            }
        }
        self.catch_up("backward", "Gradients sent");
        let kind = if end.needs_grad() { "done" } else { "constant" };
        let leaves = self.pass.steps.iter().filter(|step| step.tensor.is_leaf());
        let leaves = leaves.filter(|step| self.box_of(&step.tensor).is_some());
        let label = |step: &Step<T>| format!("gradient of {}", self.pass.name(&step.tensor));
        let body = String::from_iter(leaves.map(|step| row("", &label(step), &step.grad)));
        self.frame(kind, None, None, "The end", &body);
    }

    /// A frame for the chain rule, one for each sum that undoes a broadcast, and one if paths meet.
    fn share(&mut self, step: &Step<T>, share: &Share<T>) {
        let name = self.pass.name(&share.parent);
        let to = format!("to {name} (argument {})", share.position);
        let given = self.arguments(&step.tensor) + &row("", "gradient in", &step.grad);
        let send =
            |label, grad| ("send", format!("Back to {name}"), given + &row("answer", label, grad));
        let mut frames = Vec::from_iter(share.sums.iter().map(|(before, after)| {
            let title =
                format!("Unbroadcast {:?} to {:?} for {name}", before.shape(), after.shape());
            ("unbroadcast", title, row("", "the sum of", before) + &row("answer", "is", after))
        }));
        // Most backward functions sum last. Some sum first, as subtraction does before it negates.
        match &share.sums[..] {
            [(before, after)] if brief(after) == brief(&share.grad) => {
                frames.insert(0, send("in the broadcast shape", before));
            }
            _ => frames.push(send(&to, &share.grad)),
        }
        frames.extend(share.meeting.iter().map(|(earlier, total)| {
            let terms = row("", "so far", earlier) + &row("", "+ this path", &share.grad);
            ("meet", format!("Paths meet at {name}"), terms + &row("answer", "= total", total))
        }));
        for (i, (kind, title, body)) in frames.iter().enumerate() {
            if i + 1 == frames.len() {
                self.set_grad(&share.parent, share.total());
            }
            self.frame(kind, Some(&step.tensor), Some(share), title, body);
        }
    }

    /// One frame for a whole run of work that is not drawn.
    fn catch_up(&mut self, pass: &str, what: &str) {
        let count = std::mem::take(&mut self.left_out);
        if count > 0 {
            self.frame(
                &format!("{pass}-gap"),
                None,
                None,
                &format!("{what}, not shown: {count}"),
                "",
            );
        }
    }

    /// Adds a frame about `op` and one of its shares. `page.js` has a sentence for each `kind`.
    fn frame(
        &mut self,
        kind: &str,
        op: Option<&Tensor<T>>,
        share: Option<&Share<T>>,
        title: &str,
        body: &str,
    ) {
        // What is not drawn belongs to the last box.
        let place = |tensor| self.box_of(tensor).unwrap_or(self.boxes.len() - 1);
        let mut html = format!("<section hidden data-kind='{kind}'");
        html.extend(op.map(|op| format!(" data-at='{}'", place(op))));
        html.extend(share.map(|share| {
            format!(" data-parent='{}' data-position='{}'", place(&share.parent), share.position)
        }));
        html += &format!("><h2>{}</h2>", for_markup(title));
        if let Some((op, recipe)) = op.and_then(|op| Some((op, op.recipe()?))) {
            let call = for_markup(&self.pass.call(op, MOST_ARGS));
            let line = for_markup(&printable(recipe.location()));
            html += &format!("<p class='call'>{call} <small>at {line}</small></p>");
        }
        html += &format!("<dl>{body}</dl>");
        for (i, grad) in std::mem::take(&mut self.grads) {
            let lines = titled("grad", &grad, aligned);
            html += &format!("<pre hidden data-box='{i}'>{}</pre>", lines.join("\n"));
            // The box must have room for the widest of its running totals.
            let width = |lines: &[String]| lines.iter().map(|line| columns(line)).max();
            if width(&lines) > width(&self.boxes[i].grad) {
                self.boxes[i].grad = lines;
            }
        }
        self.frames += &(html + "</section>\n");
    }

    fn set_grad(&mut self, tensor: &Tensor<T>, grad: &Array<T>) {
        self.grads.extend(self.box_of(tensor).map(|i| (i, grad.clone())));
    }

    fn box_of(&self, tensor: &Tensor<T>) -> Option<usize> {
        self.drawn.get(&Key::of(tensor)).copied()
    }

    /// The value of each argument, unless the call already shows it, as in `multiply(2, x)`.
    fn arguments(&self, op: &Tensor<T>) -> String {
        let args = args(op).iter().take(MOST_ARGS).map(|arg| (self.pass.name(arg), arg.array()));
        let args = args.filter(|(name, array)| *name != brief(array));
        let mut rows = Vec::from_iter(args.map(|(name, array)| row("value", &name, array)));
        rows.dedup();
        rows.concat()
    }
}

fn row<T: Float>(class: &str, label: &str, array: &Array<T>) -> String {
    let text = if is_summarised(array) { brief(array) } else { aligned(array).join("\n") };
    format!("<div class='{class}'><dt>{}</dt><dd>{text}</dd></div>", for_markup(label))
}
