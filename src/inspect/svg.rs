//! A graph's picture as SVG.

use super::graph::Graph;
use super::picture::{Arrow, Block, Picture};
use super::placement::{Placement, Slot, place};
use super::text::aligned;
use crate::number::Float;

/// The width of a character and the height of a line, in a fixed-width font of 13 pixels.
const CHARACTER: f64 = 7.9;
const LINE: f64 = 17.0;
const PADDING: f64 = 10.0;
/// A grey that shows on both white and black. All text stands on a fill of its own.
const STROKE: &str = "#7b8798";

impl<T: Float> Graph<T> {
    /// The same picture as [`to_dot`](Self::to_dot), as an SVG image that needs no other program
    /// to lay it out. It can be read on a light or a dark background.
    ///
    /// ```
    /// # use ndgrad::{inspect::Graph, prelude::*};
    /// let x = Tensor::new(3.0).requires_grad();
    /// let svg = Graph::new(&(&x * &x)).name("x", &x).grads().to_svg();
    /// assert!(svg.starts_with("<svg") && svg.contains("grad 6"));
    /// ```
    pub fn to_svg(&self) -> String {
        svg(&self.picture(aligned))
    }
}

#[inline]
pub fn svg(picture: &Picture) -> String {
    let mut arrows = Vec::from_iter(picture.arrows.iter().copied());
    arrows.sort_by_key(|&(_, to, position)| (to, position));
    let ends = Vec::from_iter(arrows.iter().map(|&(from, to, _)| (from, to)));
    let placed = place(&Vec::from_iter(picture.boxes.iter().map(|b| (size(b), b.birth))), &ends);
    let (width, height) = placed.size;
    let mut text = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='{height}' \
         viewBox='0 0 {width} {height}' font-size='13' fill='#0f172a' \
         font-family='ui-monospace, Menlo, Consolas, DejaVu Sans Mono, monospace'>\n"
    );
    for ((arrow, route), port) in arrows.iter().zip(&placed.routes).zip(ports(&placed)) {
        text += &draw_arrow(*arrow, route, port, &placed);
    }
    for (i, block) in picture.boxes.iter().enumerate() {
        text += &draw_box(i, block, placed.slots[i]);
    }
    text + "</svg>\n"
}

/// The width of a line. Outside ASCII, a character may be twice as wide.
pub fn columns(line: &str) -> usize {
    line.chars().map(|c| if c.is_ascii() || c == '≈' { 1 } else { 2 }).sum()
}

fn size(block: &Block) -> (f64, f64) {
    let columns = block.lines().map(columns).max().unwrap_or(0).max(6);
    let half_width = (columns as f64 * CHARACTER / 2.0).ceil() + PADDING;
    (2.0 * half_width, block.lines().count() as f64 * LINE + PADDING)
}

/// The x at which each arrow meets its lower box. They share its top edge, in the order they come.
#[inline]
fn ports(Placement { slots, routes, .. }: &Placement) -> Vec<f64> {
    let last = |arrow: usize, back: usize| routes[arrow][routes[arrow].len() - back];
    let mut order = Vec::from_iter(0..routes.len());
    order.sort_by_key(|&arrow| (last(arrow, 1), slots[last(arrow, 2)].x as i64));
    let mut ports = vec![0.0; routes.len()];
    for group in order.chunk_by(|&a, &b| last(a, 1) == last(b, 1)) {
        let Slot { x, width, .. } = slots[last(group[0], 1)];
        for (i, &arrow) in group.iter().enumerate() {
            ports[arrow] = (x + width * ((i as f64 + 0.5) / group.len() as f64 - 0.5)).round();
        }
    }
    ports
}

#[inline]
fn draw_arrow(arrow: Arrow, route: &[usize], port: f64, placed: &Placement) -> String {
    let (from, to, position) = arrow;
    let (upper, lower) = (placed.slots[route[0]], placed.slots[route[route.len() - 1]]);
    // An arrow that points up keeps clear of those that leave the middle of its box.
    let start = if route[0] == from { upper.x } else { upper.x + upper.width / 2.0 - PADDING };
    let (mut x, bottom) = (start, upper.top + upper.height);
    let mut path = format!("M{x} {bottom}");
    for slot in route[1..].iter().map(|&i| placed.slots[i]) {
        let next = if slot.row == lower.row { port } else { slot.x };
        // The bend ends early, to leave a straight piece for the number and the head.
        let (high, low) = (placed.rows[slot.row + 1].1, placed.rows[slot.row].0 - 16.0);
        if next != x {
            path += &format!("V{high}C{x} {0} {next} {0} {next} {low}", (high + low) / 2.0);
        }
        x = next;
    }
    let (tip, back) = if route[0] == from { ((x, lower.top), -7) } else { ((start, bottom), 7) };
    let number = position.map_or(String::new(), |position| {
        let (x, y) = (tip.0, tip.1 + 2.3 * f64::from(back));
        format!(
            "<circle cx='{x}' cy='{y}' r='7' fill='#fff' stroke='{STROKE}'/>\
             <text x='{x}' y='{y}' dy='3.5' font-size='10' text-anchor='middle'>{position}</text>"
        )
    });
    format!(
        "<g class='arrow' data-from='{from}' data-to='{to}'>\
         <path d='{path}V{}' fill='none' stroke='{STROKE}' stroke-width='1.5'/>\
         <path d='M{} {}l-4 {back}h8z' fill='{STROKE}'/>{number}</g>\n",
        lower.top, tip.0, tip.1
    )
}

#[inline]
fn draw_box(i: usize, block: &Block, Slot { x, top, width, height, .. }: Slot) -> String {
    let (left, colour) = (x - width / 2.0, block.colour);
    let mut text = format!(
        "<g class='box' data-box='{i}' transform='translate({left} {top})'><rect width='{width}' \
         height='{height}' rx='7' fill='{colour}' stroke='{STROKE}'/>"
    );
    let parts = [
        (&block.about[..1], "font-weight='bold'"),
        (&block.about[1..], "fill='#475569'"),
        (&block.value[..], "class='value'"),
        (&block.grad[..], "class='grad' fill='#9a3412'"),
    ];
    let lines = parts.iter().flat_map(|(lines, look)| lines.iter().map(move |line| (line, look)));
    for (row, (line, look)) in lines.enumerate() {
        let (y, line) = ((row + 1) as f64 * LINE + 1.0, for_markup(line));
        text += &format!("<text x='{PADDING}' y='{y}' {look} xml:space='preserve'>{line}</text>");
    }
    text + "</g>\n"
}

/// Text that stays text between the tags of SVG or HTML. It is not for an attribute.
pub fn for_markup(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
