//! A whole autograd for single numbers, and a tiny network that it trains to draw y = x².
//! It uses nothing from the library. NOTES.md goes through it in "A scalar engine".

/// A number's place on the tape.
pub type Id = usize;

struct Node {
    value: f64,
    /// Each argument of the op that made this number, with the op's slope for that argument.
    /// A leaf has none.
    parents: Vec<(Id, f64)>,
    /// For a leaf, the sum of its gradients since it was last zeroed.
    grad: f64,
}

/// Every number so far, in the order in which they were made.
#[derive(Default)]
pub struct Tape(Vec<Node>);

#[allow(missing_docs)] // Each is a line, and says it all.
impl Tape {
    fn push(&mut self, value: f64, parents: Vec<(Id, f64)>) -> Id {
        self.0.push(Node { value, parents, grad: 0.0 });
        self.0.len() - 1
    }

    pub fn leaf(&mut self, value: f64) -> Id {
        self.push(value, vec![])
    }

    pub fn value(&self, x: Id) -> f64 {
        self.0[x].value
    }

    pub fn grad(&self, x: Id) -> f64 {
        self.0[x].grad
    }

    pub fn add(&mut self, x: Id, y: Id) -> Id {
        self.push(self.value(x) + self.value(y), vec![(x, 1.0), (y, 1.0)])
    }

    pub fn mul(&mut self, x: Id, y: Id) -> Id {
        self.push(self.value(x) * self.value(y), vec![(x, self.value(y)), (y, self.value(x))])
    }

    pub fn exp(&mut self, x: Id) -> Id {
        self.push(self.value(x).exp(), vec![(x, self.value(x).exp())])
    }

    pub fn log(&mut self, x: Id) -> Id {
        self.push(self.value(x).ln(), vec![(x, 1.0 / self.value(x))])
    }

    pub fn relu(&mut self, x: Id) -> Id {
        let (value, slope) = if self.value(x) > 0.0 { (self.value(x), 1.0) } else { (0.0, 0.0) };
        self.push(value, vec![(x, slope)])
    }

    /// Adds the slope of `end` with respect to each leaf to that leaf's gradient.
    pub fn backward(&mut self, end: Id) {
        let mut pending = vec![0.0; end + 1];
        pending[end] = 1.0;
        // A number's users all come after it on the tape, so its gradient is complete in time.
        for id in (0..=end).rev() {
            if pending[id] == 0.0 {
                continue; // `end` does not use this number, whose slopes may even be infinite.
            }
            let node = &mut self.0[id];
            if node.parents.is_empty() {
                node.grad += pending[id];
            }
            for &(parent, slope) in &node.parents {
                pending[parent] += pending[id] * slope; // The chain rule.
            }
        }
    }
}

/// The sum of height·relu(weight·x + bias) over the units: bent lines that add up to a curve.
pub fn predict(tape: &mut Tape, units: &[[Id; 3]], x: f64) -> Id {
    let (x, mut total) = (tape.leaf(x), tape.leaf(0.0));
    for &[weight, bias, height] in units {
        let scaled = tape.mul(weight, x);
        let line = tape.add(scaled, bias);
        let bent = tape.relu(line);
        let share = tape.mul(height, bent);
        total = tape.add(total, share);
    }
    total
}

/// Gradient descent on the sum of the squared errors at nine points from −1 to 1.
pub fn train(tape: &mut Tape, steps: usize) -> Vec<[Id; 3]> {
    // The units must start unlike each other, and sines are as good as random for that.
    let mut start = |n: i32| tape.leaf(f64::from(n * n).sin() / 2.0);
    let units: Vec<_> = (0..16).map(|unit| [1, 2, 3].map(|i| start(3 * unit + i))).collect();
    let kept = tape.0.len();
    for step in 0..steps {
        let mut loss = tape.leaf(0.0);
        for x in (-4..=4).map(|quarters| f64::from(quarters) / 4.0) {
            let (guess, minus_target) = (predict(tape, &units, x), tape.leaf(-x * x));
            let error = tape.add(guess, minus_target);
            let square = tape.mul(error, error);
            loss = tape.add(loss, square);
        }
        if step % 200 == 0 {
            println!("step {step:4}: loss {:.5}", tape.value(loss));
        }
        tape.backward(loss);
        for &parameter in units.as_flattened() {
            let node = &mut tape.0[parameter];
            node.value -= 0.02 * node.grad;
            node.grad = 0.0;
        }
        tape.0.truncate(kept); // This step's working is no longer needed.
    }
    units
}

fn main() {
    let mut tape = Tape::default();
    let x = tape.leaf(2.0);
    let log = tape.log(x);
    let product = tape.mul(x, log);
    let power = tape.exp(product);
    tape.backward(power);
    println!("x^x = exp(x·ln x) at 2 is {:.3}, with slope {:.3}", tape.value(power), tape.grad(x));

    let units = train(&mut tape, 1001);
    for x in [-0.9, -0.4, 0.1, 0.6] {
        let guess = predict(&mut tape, &units, x);
        println!("x = {x:4}: x² is {:.2}, and the network says {:.2}", x * x, tape.value(guess));
    }
}
