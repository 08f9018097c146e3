//! Boxes, arrows, text and grids of numbers, written as SVG.

use ndgrad::Array;

/// From the left, and from the top.
pub type Point = (f32, f32);

/// Every figure is this wide, so that its text can still be read on a phone.
const WIDTH: f32 = 400.0;

/// The width and height of one element in a grid.
pub const CELL: Point = (32.0, 26.0);

/// Blue and orange stay apart in each common kind of colour blindness. A figure brings its own
/// paper, so it can be read even on a page whose theme is not the one that the browser reports.
const STYLE: &str = "\
text { font: 13px Helvetica, Arial, sans-serif; fill: currentColor }
.Paper { fill: #fff } .Plain { color: #1f2328 } .Faint { color: #656d76 }
.Value { color: #0064a8 } .Grad { color: #b34a00 }
@media (prefers-color-scheme: dark) {
.Paper { fill: #161b22 } .Plain { color: #e6edf3 } .Faint { color: #9aa4af }
.Value { color: #6cbcf5 } .Grad { color: #f5a742 }
}";

/// A colour, by its meaning. Each is a class in [`STYLE`].
#[derive(Clone, Copy, Debug)]
pub enum Ink {
    Plain,
    Faint,
    Value,
    Grad,
}

/// How a box is drawn: to draw the eye, as usual, or as something that is not really there.
#[derive(Clone, Copy)]
pub enum Look {
    Strong,
    Normal,
    Ghost,
}

impl Look {
    pub fn strong_if(is_strong: bool) -> Self {
        if is_strong { Self::Strong } else { Self::Normal }
    }

    pub fn ghost_if(is_ghost: bool) -> Self {
        if is_ghost { Self::Ghost } else { Self::Normal }
    }
}

/// A figure. What is drawn later lies on top.
pub struct Canvas {
    height: f32,
    elements: Vec<String>,
}

impl Canvas {
    pub fn new(height: f32) -> Self {
        Self { height, elements: Vec::new() }
    }

    pub fn to_svg(&self) -> String {
        let (height, elements) = (self.height, self.elements.join("\n"));
        // On a wide page, it is shown a little larger than it is drawn.
        let size = format!(r#"width="{:.0}" height="{:.0}""#, WIDTH * 1.2, height * 1.2);
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {WIDTH} {height}">
<style>
{STYLE}
</style>
<rect class="Paper" width="{WIDTH}" height="{height}" rx="8"/>
{elements}
</svg>
"#
        )
    }

    /// Text with its middle at a point.
    pub fn text(&mut self, at: Point, ink: Ink, text: &str) {
        self.write(at, ink, r#" text-anchor="middle""#, text);
    }

    /// Text that starts at a point.
    pub fn label(&mut self, at: Point, ink: Ink, text: &str) {
        self.write(at, ink, "", text);
    }

    /// Bold text at the left margin.
    pub fn heading(&mut self, y: f32, text: &str) {
        self.write((14.0, y), Ink::Plain, r#" style="font-weight: bold""#, text);
    }

    fn write(&mut self, (x, y): Point, ink: Ink, attributes: &str, text: &str) {
        let (baseline, text) = (y + 4.5, text.replace('&', "&amp;").replace('<', "&lt;"));
        self.elements.push(format!(
            r#"<text class="{ink:?}" x="{x:.1}" y="{baseline:.1}"{attributes}>{text}</text>"#
        ));
    }

    /// A box, from its top left corner.
    pub fn rect(&mut self, (x, y): Point, (width, height): Point, ink: Ink, look: Look) {
        let look = match look {
            Look::Strong => r#"fill-opacity=".22" stroke-width="2""#,
            Look::Normal => r#"fill-opacity=".06" stroke-width=".8""#,
            Look::Ghost => r#"fill-opacity="0" stroke-width=".6" stroke-dasharray="2 3""#,
        };
        let place = format!(r#"x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}""#);
        self.elements.push(format!(
            r#"<rect class="{ink:?}" {place} fill="currentColor" stroke="currentColor" {look}/>"#
        ));
    }

    /// A box with one text in it, from its top left corner.
    pub fn cell(&mut self, (x, y): Point, size: Point, ink: Ink, look: Look, text: &str) {
        self.rect((x, y), size, ink, look);
        let ink = match look {
            Look::Strong => Ink::Plain,
            Look::Normal => ink,
            Look::Ghost => Ink::Faint,
        };
        self.text((x + size.0 / 2.0, y + size.1 / 2.0), ink, text);
    }

    /// A box around some lines of text, from the middle of its top.
    pub fn card(&mut self, (x, y): Point, width: f32, lines: &[(Ink, &str)]) {
        let height = 17.0 * lines.len() as f32 + 8.0;
        self.rect((x - width / 2.0, y), (width, height), Ink::Faint, Look::Normal);
        for (i, &(ink, line)) in lines.iter().enumerate() {
            self.text((x, y + 12.5 + 17.0 * i as f32), ink, line);
        }
    }

    /// A matrix, from its top left corner. `look` is given each element's row and column.
    pub fn grid(
        &mut self,
        at: Point,
        ink: Ink,
        matrix: &Array,
        look: impl Fn(usize, usize) -> Look,
    ) {
        self.wide_grid(at, CELL.0, ink, matrix, look);
    }

    /// The same, with cells of this width.
    pub fn wide_grid(
        &mut self,
        at: Point,
        width: f32,
        ink: Ink,
        matrix: &Array,
        look: impl Fn(usize, usize) -> Look,
    ) {
        for (place, value) in matrix.iter().enumerate() {
            let (i, j) = (place / matrix.size(1), place % matrix.size(1));
            let corner = (at.0 + width * j as f32, at.1 + CELL.1 * i as f32);
            self.cell(corner, (width, CELL.1), ink, look(i, j), &number(value));
        }
    }

    /// A short text that hides the line on which it lies.
    pub fn tag(&mut self, (x, y): Point, ink: Ink, text: &str) {
        self.elements.push(format!(r#"<circle class="Paper" cx="{x:.1}" cy="{y:.1}" r="10"/>"#));
        self.text((x, y), ink, text);
    }

    pub fn dot(&mut self, (x, y): Point, ink: Ink) {
        self.elements.push(format!(
            r#"<circle class="{ink:?}" cx="{x:.1}" cy="{y:.1}" r="4" fill="currentColor"/>"#
        ));
    }

    pub fn line(&mut self, points: &[Point], ink: Ink) {
        let points = Vec::from_iter(points.iter().map(|(x, y)| format!("{x:.1},{y:.1}"))).join(" ");
        let stroke = r#"fill="none" stroke="currentColor" stroke-width="1.4""#;
        self.elements.push(format!(r#"<polyline class="{ink:?}" points="{points}" {stroke}/>"#));
    }

    /// A line through two or more points, with a head at the last.
    pub fn arrow(&mut self, points: &[Point], ink: Ink) {
        let (from, (x, y)) = (points[points.len() - 2], points[points.len() - 1]);
        let (dx, dy) = (x - from.0, y - from.1);
        // Unlike `hypot`, `sqrt` gives the same bits everywhere.
        let scale = 6.0 / (dx * dx + dy * dy).sqrt();
        let (dx, dy) = (dx * scale, dy * scale);
        let barb = |side: f32| (x - dx + side * dy, y - dy - side * dx);
        self.line(points, ink);
        self.line(&[barb(0.55), (x, y), barb(-0.55)], ink);
    }
}

/// To three figures, which hides the last bits, where processors differ. Zeros at the end are
/// kept only if something was rounded away: 0.5, but 2.30 for log 10.
pub fn number(value: f32) -> String {
    if value == f32::NEG_INFINITY {
        return "−∞".into();
    }
    let scientific = format!("{:.2e}", value + 0.0); // Adding 0 turns −0 into 0.
    let rounded: f32 = scientific.parse().unwrap();
    let exponent: i32 = scientific.split_once('e').map_or(0, |(_, e)| e.parse().unwrap());
    let places = (2 - exponent).max(0) as usize;
    let is_exact = (rounded - value).abs() <= 1e-5 * value.abs();
    let text = if is_exact { rounded.to_string() } else { format!("{rounded:.places$}") };
    text.replace('-', "−")
}

/// A scalar as a number, and any other array as a list of them.
pub fn numbers(array: &Array) -> String {
    let list = Vec::from_iter(array.iter().map(number)).join(", ");
    if array.ndim() == 0 { list } else { format!("[{list}]") }
}
