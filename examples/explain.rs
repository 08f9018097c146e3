//! The backward pass, step by step and as a picture, for a diamond graph and a tiny network.
//!
//! ```text
//! cargo run --example explain                              # both traces
//! cargo run --example explain -- page diamond              # writes diamond.html, to step through
//! cargo run --example explain -- svg network > network.svg
//! cargo run --example explain -- dot network | dot -Tsvg > network.svg
//! cargo run --example explain -- mermaid diamond
//! ```

use std::io::{self, Write};
use std::process::ExitCode;

use ndgrad::inspect::Graph;
use ndgrad::prelude::*;

const USAGE: &str = "usage: explain [trace|page|svg|dot|mermaid] [diamond|network]";

/// y = h·h + h with h = 2x. Three paths lead from h to y, and their gradients add.
fn diamond() -> Graph {
    let x = Tensor::new(3.0).requires_grad();
    let h = 2.0 * &x;
    let y = &h * &h + &h;
    Graph::new(&y).name("x", &x).name("h", &h).name("y", &y).values().grads()
}

/// One step of training on two examples. Both use each bias, so its gradient is a sum over them.
fn network() -> (Graph, String) {
    let model = Mlp::new([2, 3, 2], &mut Rng::new(1));
    let (x, labels) = (Tensor::new([[1.0, 2.0], [-1.0, 0.5]]), Array::from([0, 1]));
    let logits = model.forward(&x);
    let loss = cross_entropy(&logits, &labels).mean();
    let graph = Graph::new(&loss).parameters(&model.parameters());
    let graph = graph.name("x", &x).name("logits", &logits).name("loss", &loss);

    loss.backward();
    Sgd::new(model.parameters(), 0.5).step();
    let after = cross_entropy(&model.forward(&x), &labels).mean();
    let step =
        format!("A step against these gradients takes the loss from {loss:.4} to {after:.4}.");
    // The step has not changed the graph, which keeps the values that it was built from.
    (graph.shapes().values().grads(), step)
}

fn write_page(file: &str, graph: &Graph) -> ExitCode {
    match std::fs::write(file, graph.to_html()).and_then(|()| std::path::absolute(file)) {
        Ok(path) => print(&format!(
            "Wrote {}\nOpen that file in a browser, and step with the ← and → keys.\n",
            path.display()
        )),
        Err(error) => {
            eprintln!("explain: cannot write {file}: {error}");
            ExitCode::FAILURE
        }
    }
}

fn main() -> ExitCode {
    let (diamond, (network, step)) = (diamond(), network());
    let args = Vec::from_iter(std::env::args_os().skip(1));
    let args = Vec::from_iter(args.iter().map(|arg| arg.to_str().unwrap_or_default()));
    let text = match args[..] {
        [] | ["trace"] => format!(
            "A diamond: y = h·h + h, where h = 2x and x = 3\n\n{}\n\
             A network: 2 inputs, 3 hidden units, 2 classes\n\n{}\n{step}\n\n\
             To draw one: cargo run --example explain -- dot|mermaid diamond|network\n\
             To step through one in a browser: cargo run --example explain -- page diamond|network\n",
            diamond.trace(),
            network.trace()
        ),
        ["trace", "diamond"] => diamond.trace(),
        ["trace", "network"] => network.trace(),
        ["page"] | ["page", "diamond"] => return write_page("diamond.html", &diamond),
        ["page", "network"] => return write_page("network.html", &network),
        ["svg"] | ["svg", "diamond"] => diamond.to_svg(),
        ["svg", "network"] => network.to_svg(),
        ["dot"] | ["dot", "diamond"] => diamond.to_dot(),
        ["dot", "network"] => network.to_dot(),
        ["mermaid"] | ["mermaid", "diamond"] => diamond.to_mermaid(),
        ["mermaid", "network"] => network.to_mermaid(),
        ["--help" | "-h"] => format!("{USAGE}\n"),
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    print(&text)
}

fn print(text: &str) -> ExitCode {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            eprintln!("explain: {error}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}
