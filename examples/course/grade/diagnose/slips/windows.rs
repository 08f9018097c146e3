//! The commands of the stage `conv`, with their slips.

use ndgrad::prelude::*;

use super::super::super::answer::part_two::{Patches, added_along, reversed, with_back};
use super::super::super::random::layers::window_of;
use super::Model;

/// The loop over pairs serves both, and a slip may be in either or in what they share.
#[derive(Clone, Copy)]
enum Side {
    Unfold = 1,
    Fold = 2,
}

impl Model {
    /// Carries out `unfold`, `fold`, `conv2d` or `max_pool`.
    pub(super) fn window(&self, op: &str, args: &[Tensor], settings: &[f64]) -> Option<Tensor> {
        let arrays = Vec::from_iter(args.iter().map(|arg| arg.array().clone()));
        let patches = window_of(op, &arrays, settings)?;
        Some(match op {
            "unfold" => self.carry(&args[0], patches, [Side::Unfold, Side::Fold]),
            "fold" => self.carry(&args[0], patches, [Side::Fold, Side::Unfold]),
            "conv2d" => self.conv2d(args, patches),
            _ => self.max_pool(&args[0], patches),
        })
    }

    /// Each pixel, with each cell that is taken for a copy of it.
    fn pairs(&self, patches: Patches, side: Side) -> Vec<[usize; 2]> {
        let Patches { images: [n, channels, height, width], size, stride, padding, stops } =
            patches;
        let slips = |text| self.way(text, 3).is_some_and(|way| way == 0 || way == side as usize);
        let turned = slips("A window is read column by column. Read it row by row.");
        let downward = slips("The stops go down first. They should go across, in row-major order.");
        let interleaved = slips("channel-order");
        let no_stride = [
            slips("The stride is not used going down. The row is i·stride + r - padding."),
            slips("The stride is not used going across. The column is j·stride + s - padding."),
            slips(
                "The stride is not used. The row is i·stride + r - padding; likewise the column.",
            ),
        ];
        let by_size = slips("The window moves by its size. It should move by the stride.");
        let spread =
            slips("The stride spreads the window out. It multiplies only the stop's number.");
        let unshifted = [
            slips("The padding is not subtracted from the row."),
            slips("The padding is not subtracted from the column."),
            slips(
                "The padding is all below and to the right. Subtract it from the row and column.",
            ),
        ];
        let inside = slips("The padding is multiplied by the stride. Subtract it afterwards.");
        let clamps = slips("The padding copies the nearest pixel. It should be zeros.");
        let wraps = slips(
            "A column in the padding is not skipped, and runs into a neighbouring row. Check the \
             row and the column each by itself.",
        );
        let edge =
            slips("Row 0 or column 0 is taken for padding. The test is 0 <= row, not 0 < row.");
        let squared =
            slips("A row is taken to be `height` long. A pixel is at row·width + column.");
        let crossed = [
            slips("The row is checked against the width. It must be below the height."),
            slips("The column is checked against the height. It must be below the width."),
        ];
        let one_image = slips("Only the first image is used: the pixel's place leaves out b.");
        let one_channel = slips("Only the first channel is used: the pixel's place leaves out c.");
        let planes =
            slips("An image's place leaves out its channels. It is b·channels + c planes in.");

        let place = |axis: usize, stop: usize, within: usize| {
            let step = if no_stride[axis] || no_stride[2] { 1 } else { stride };
            let step = if by_size { size } else { step };
            let shift = if unshifted[axis] || unshifted[2] { 0 } else { padding };
            let shift = if inside { shift * stride } else { shift };
            let place =
                (stop * step + within * if spread { stride } else { 1 }) as i64 - shift as i64;
            let side = [height, width][axis ^ usize::from(crossed[axis])] as i64;
            let is_inside = (i64::from(edge)..side).contains(&place) || wraps && axis == 1;
            if clamps { Some(place.clamp(0, side - 1)) } else { is_inside.then_some(place) }
        };
        let pair = |(cell, [b, c, r, s, i, j]): (usize, [usize; 6])| {
            let (row, stop) = ((c * size + r) * size + s, i * stops[1] + j);
            let mixed = [row % channels, row / channels / size, row / channels % size];
            let [c, r, s] = if interleaved { mixed } else { [c, r, s] };
            let [r, s] = if turned { [s, r] } else { [r, s] };
            let [i, j] = if downward { [stop % stops[0], stop / stops[0]] } else { [i, j] };
            let [b, c] = [if one_image { 0 } else { b }, if one_channel { 0 } else { c }];
            let plane = if planes { b + c } else { b * channels + c } * height * width;
            let length = if squared { height } else { width } as i64;
            let pixel = plane as i64 + place(0, i, r)? * length + place(1, j, s)?;
            let pixel = usize::try_from(pixel).ok()?;
            (pixel < n * channels * height * width).then_some([pixel, cell])
        };
        patches.cells().enumerate().filter_map(pair).collect()
    }

    /// `unfold` or `fold`, on arrays.
    fn mover(&self, patches: Patches, side: Side) -> impl Fn(&Array) -> Array + use<> {
        let mut pairs = self.pairs(patches, side);
        let (mut shape, mut is_mean) = (patches.shape(), false);
        if let Side::Fold = side {
            if let Some(way) = self.way("fold-assigns", 2) {
                // The cell that comes last stays, and the stops may be the outer loop or the inner.
                let stops = patches.stops[0] * patches.stops[1];
                pairs.sort_by_key(|&[pixel, cell]| (pixel, ![cell, cell % stops][way]));
                pairs.dedup_by_key(|&mut [pixel, _]| pixel);
            }
            is_mean =
                self.slips("`fold` takes the mean of a pixel's cells. It should add them up.");
            (pairs, shape) = (reversed(&pairs), patches.images.to_vec());
        }
        move |x| {
            let sums = added_along(x, &pairs, &shape);
            let counts = || added_along(&x.map(|_| 1.0), &pairs, &shape).map(|n| n.max(1.0));
            if is_mean { sums / counts() } else { sums }
        }
    }

    fn carry(&self, x: &Tensor, patches: Patches, [forward, back]: [Side; 2]) -> Tensor {
        with_back(x, self.mover(patches, forward)(x.array()), self.mover(patches, back))
    }

    fn conv2d(&self, args: &[Tensor], patches: Patches) -> Tensor {
        let [x, weight, bias] = [(0, "x"), (1, "the weight"), (2, "the bias")]
            .map(|(i, what)| self.recorded(what, args[i].clone()));
        let (filters, [down, across], n) = (bias.shape()[0], patches.stops, patches.images[0]);
        let flipped = [weight.flip(2).flip(3), weight.flip(2), weight.flip(3)];
        let rows = self.or(weight.clone(), "flipped-kernel", &flipped);
        let text = "Each filter is transposed: its rows meet the window's columns.";
        let rows = self.or(rows, text, &[weight.transpose(2, 3)]);
        let orders = [[0, 2, 3, 1], [0, 3, 1, 2]].map(|axes| weight.permute(axes));
        // The first three ways of this slip are in the patches.
        let way = self.way("channel-order", 5).and_then(|way| way.checked_sub(3));
        let rows = way.map_or(rows, |way| orders[way].clone());
        let text = "The weight is read with its axes in the wrong order. It is [filters, channels, \
            size, size], so a plain reshape to [filters, -1] makes each filter a row.";
        let wrong = [weight.transpose(0, 1), weight.reshape([-1, filters as i64]).t()];
        let rows = self.or(rows, text, &wrong).reshape([filters as i64, -1]);

        let y = rows.matmul(self.carry(&x, patches, [Side::Unfold, Side::Fold]));
        let text = "The product is reshaped with its axes in the wrong order. It must be \
            [n, filters, stops] first, with the stops in row-major order.";
        let turned = y.reshape([n, filters, down, across]).transpose(2, 3);
        let wrong = [y.transpose(1, 2), y.transpose(0, 1), turned];
        let y = self.or(y, text, &wrong).reshape([n, filters, down, across]);
        let each = bias.reshape([filters, 1, 1]);
        let mut shift = self.or(each.clone(), "The bias is not added.", &[each.detach() * 0.0]);
        let text = "The bias is added more than once. Add it once, after the sum.";
        let times = [patches.images[1], patches.shape()[1], 2].map(|times| &each * times as f64);
        shift = self.or(shift, text, &times);
        shift = self.or(shift, "Every filter gets the first one's bias.", &[each.slice(0, ..1)]);
        let text = "The bias is broadcast along the wrong axis. Reshape it to [filters, 1, 1].";
        if (filters == across || across == 1 && down == filters) && self.slips(text) {
            shift = bias.reshape(if filters == across { [1, filters] } else { [filters, 1] });
        }
        y + shift
    }

    fn max_pool(&self, x: &Tensor, patches: Patches) -> Tensor {
        let ([n, channels, ..], [down, across]) = (patches.images, patches.stops);
        let (size, area) = (patches.size, patches.size * patches.size);
        let cells = self.carry(x, patches, [Side::Unfold, Side::Fold]);
        let cells = cells.reshape([n * channels, area, down * across]).transpose(1, 2);
        let order = self.way(ORDER, 3);
        let text = "The wrong element wins: the smallest, or the one furthest from 0.";
        let rank = self.or(cells.array().clone(), text, &[-cells.array(), cells.array().abs()]);
        let text = "The values are cut to whole numbers before they are compared.";
        let rank = self.or(rank, text, &[cells.array().map(f32::trunc)]);
        let ties = self.way("tie-feeds-all", 2);
        let mut shares = Vec::new();
        for window in rank.to_vec().chunks(area) {
            let largest = window.iter().copied().fold(f32::MIN, f32::max);
            let wins = Vec::from_iter((0..area).filter(|&i| window[i] == largest));
            let by_columns = wins.iter().min_by_key(|&i| (i % size, i / size));
            let winner = order.map_or(wins.first(), |way| [wins.last(), by_columns, None][way]);
            shares.extend((0..area).map(|i| match ties {
                Some(way) if wins.contains(&i) => [1.0, 1.0 / wins.len() as f32][way],
                _ => f32::from(Some(&i) == winner.or(wins.first().filter(|_| wins.len() == 1))),
            }));
        }
        let shares = Array::from_vec(shares, cells.shape().to_vec());
        let best = (cells.array() * &shares).sum_over(2) / shares.sum_over(2);
        let best = if order.is_some() { cells.array().max_over(2) } else { best };
        let text = "The gradient goes to every element of a window. Only the winner gets it.";
        let shares = self.or(shares, text, &[1.0, 1.0 / area as f32].map(Array::scalar));
        let y = ((&cells - cells.detach()) * Tensor::from(shares)).sum_over(2) + Tensor::from(best);
        let y = self.or(y.clone(), "max-from-zero", &[y.relu()]);
        let text = "Each window gives its mean or its sum. It should give its largest element.";
        self.or(y, text, &[cells.mean_over(2), cells.sum_over(2)])
            .reshape([n, channels, down, across])
    }
}

const ORDER: &str = "In a tie, the gradient does not go to the first of the largest elements. Read \
    the window row by row, and replace the best so far only on >, not on >=.";
