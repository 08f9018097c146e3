//! Where the boxes and arrows go: a layered (Sugiyama) drawing, which flows down the page.
//!
//! Each box gets a row, above all that use it. An arrow that passes a row gets a thin slot of its
//! own there, and bends only between rows, so it never runs through a box.

use std::cmp::Reverse;
use std::collections::HashMap;

const MARGIN: f64 = 8.0;
const COLUMN_GAP: f64 = 22.0;
const ROW_GAP: f64 = 52.0;

/// A box, or the place where an arrow passes a row. `x` is its middle.
#[derive(Clone, Copy, Default)]
pub struct Slot {
    pub x: f64,
    pub top: f64,
    pub width: f64,
    pub height: f64,
    pub row: usize,
}

pub struct Placement {
    /// The boxes first, in the order given.
    pub slots: Vec<Slot>,
    /// The slots that each arrow visits, from the top down.
    pub routes: Vec<Vec<usize>>,
    /// The top and bottom of each row. Row 0 is the lowest.
    pub rows: Vec<(f64, f64)>,
    pub size: (f64, f64),
}

/// Places boxes, each given by its width and height and by its birth. Of the two that an arrow
/// joins, the older stands higher.
#[inline]
pub fn place(boxes: &[((f64, f64), u64)], arrows: &[(usize, usize)]) -> Placement {
    let slot = |&((width, height), _)| Slot { width, height, ..Slot::default() };
    let mut slots = Vec::from_iter(boxes.iter().map(slot));
    // The box that stands for many tensors can close a cycle, and then an arrow points up.
    let birth = |i: usize| boxes[i].1;
    let upright = |(from, to)| if birth(from) < birth(to) { (from, to) } else { (to, from) };
    // A box's row is the length of its longest path down. Youngest first, each is known in time.
    let mut pairs = Vec::from_iter(arrows.iter().copied().map(upright));
    pairs.sort_by_key(|&(_, lower)| Reverse(birth(lower)));
    for (upper, lower) in pairs {
        slots[upper].row = slots[upper].row.max(slots[lower].row + 1);
    }
    // Arrows from one box share their slots, like branches of one trunk.
    let mut trunks = HashMap::new();
    let routes = Vec::from_iter(arrows.iter().map(|&(from, to)| {
        let (upper, lower) = upright((from, to));
        let passed = (slots[lower].row + 1..slots[upper].row).rev().map(|row| {
            *trunks.entry((from, row, upper == from)).or_insert_with(|| {
                slots.push(Slot { row, ..Slot::default() });
                slots.len() - 1
            })
        });
        Vec::from_iter([upper].into_iter().chain(passed).chain([lower]))
    }));

    let mut members = vec![Vec::new(); slots.iter().map(|slot| slot.row + 1).max().unwrap_or(0)];
    slots.iter().enumerate().for_each(|(i, slot)| members[slot.row].push(i));
    arrange(&mut slots, &mut members, &routes);

    let left = slots.iter().map(|slot| slot.x - slot.width / 2.0).fold(f64::MAX, f64::min);
    // An arrow that goes far sideways needs more room to slope.
    let mut gaps = vec![ROW_GAP; members.len()];
    for pair in routes.iter().flat_map(|route| route.windows(2)) {
        let (upper, lower) = (slots[pair[0]], slots[pair[1]]);
        let room = ((upper.x - lower.x).abs() / 10.0).round().min(200.0);
        gaps[upper.row] = gaps[upper.row].max(room);
    }
    let (mut rows, mut top) = (vec![(0.0, 0.0); members.len()], MARGIN);
    for (row, members) in members.iter().enumerate().rev() {
        let height = members.iter().map(|&i| slots[i].height).fold(0.0, f64::max);
        for &i in members {
            slots[i].x = (slots[i].x - left + MARGIN).round();
            slots[i].top = top + height - slots[i].height;
        }
        rows[row] = (top, top + height);
        top += height + gaps[row];
    }
    let right = slots.iter().map(|slot| slot.x + slot.width / 2.0).fold(0.0, f64::max);
    Placement { slots, routes, rows, size: (right + MARGIN, top - ROW_GAP + MARGIN) }
}

/// Sweeps up and down, moving each slot towards the mean of its neighbours in the row just visited
/// (the barycentre method). That untangles most crossings, and straightens the arrows.
#[inline]
fn arrange(slots: &mut [Slot], members: &mut [Vec<usize>], routes: &[Vec<usize>]) {
    let (mut above, mut below) = (vec![Vec::new(); slots.len()], vec![Vec::new(); slots.len()]);
    for pair in routes.iter().flat_map(|route| route.windows(2)) {
        below[pair[0]].push(pair[1]);
        above[pair[1]].push(pair[0]);
    }
    for neighbours in [&below, &above, &below, &above, &below] {
        for row in members.iter_mut() {
            for &i in row.iter().filter(|&&i| !neighbours[i].is_empty()) {
                let sum: f64 = neighbours[i].iter().map(|&other| slots[other].x).sum();
                slots[i].x = sum / neighbours[i].len() as f64;
            }
            row.sort_by(|&a, &b| slots[a].x.total_cmp(&slots[b].x));
            spread(slots, row);
        }
        members.reverse();
    }
    members.reverse();
}

/// Moves a row's slots apart. Those that would overlap form a group, which sits side by side at
/// the mean of where its members want it.
fn spread(slots: &mut [Slot], row: &[usize]) {
    // Each slot's x if the row were packed tight; and for each group, its total shift and its size.
    let (mut packed, mut edge, mut groups) = (Vec::new(), 0.0, Vec::<(f64, usize)>::new());
    for &i in row {
        let x = edge + slots[i].width / 2.0;
        packed.push(x);
        edge += slots[i].width + COLUMN_GAP;
        let (mut shift, mut size) = (slots[i].x - x, 1);
        while let Some(last) = groups.pop_if(|last| last.0 / last.1 as f64 > shift / size as f64) {
            (shift, size) = (shift + last.0, size + last.1);
        }
        groups.push((shift, size));
    }
    let shifts = groups.iter().flat_map(|&(shift, size)| vec![shift / size as f64; size]);
    row.iter().zip(packed).zip(shifts).for_each(|((&i, x), shift)| slots[i].x = x + shift);
}
